from agent_sdk import MatrixAgent


class Contrarian(MatrixAgent):
    """Does what its opponent didn't. Against tit for tat, the match goes round all four outcomes."""

    def get_action(self):
        return 1 - self.history[-1].opponent_action if self.history else 0
