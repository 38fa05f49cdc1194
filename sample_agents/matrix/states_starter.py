"""An agent for a matrix game with states. Try it with `arena test`, then make it better."""

from agent_sdk import MatrixAgent


class MyAgent(MatrixAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_action(self) -> int:
        # You play both roles. get_state() names this round's state, or is None if you aren't told it.
        # Each round in self.history has its `state`, and self.game.tables has the game in each.
        if self.get_state() is None and self.history:
            return self.history[-1].action
        return self.rng.randrange(len(self.game.options))
