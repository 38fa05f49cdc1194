"""A baseline: studies at home first, and then copies its rival's last move."""

from agent_sdk import MatrixAgent


class Mirror(MatrixAgent):
    name = "mirror"

    def get_action(self):
        return self.history[-1].opponent_action if self.history else "home"
