from agent_sdk import MatrixAgent


class TitForTat(MatrixAgent):
    def get_action(self):
        return self.history[-1].opponent_action if self.history else 0
