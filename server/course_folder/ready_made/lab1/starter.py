"""The Kota game. This agent tosses a coin, and learns nothing from its rival."""

from agent_sdk import MatrixAgent


class MyAgent(MatrixAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_action(self):
        # self.history holds the rounds so far. In each, opponent_action is 0 for home and 1 for coaching.
        return self.rng.choice(["home", "coaching"])
