"""A baseline: lets two defections pass, and never cooperates after the third."""

from agent_sdk import MatrixAgent


class Patient(MatrixAgent):
    name = "patient"

    def __init__(self):
        self.defections = 0

    def update(self, round):
        self.defections += round.opponent_action

    def get_action(self):
        return "cooperate" if self.defections < 3 else "defect"
