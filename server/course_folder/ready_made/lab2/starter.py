"""The prisoner's dilemma. This agent plays every round as if it were the last."""

from agent_sdk import MatrixAgent


class MyAgent(MatrixAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_action(self):
        # self.history holds the rounds so far. In each, opponent_action is 0 for cooperate and 1 for defect.
        return "defect"
