"""Matrix agents that follow a fixed rule."""

from agent_sdk import MatrixAgent, Round


class RandomPlayer(MatrixAgent):
    """Picks each of its options equally often."""

    name = "random"

    def get_action(self) -> int:
        return self.rng.randrange(len(self.game.options))


class Constant(MatrixAgent):
    """Always picks the same option: the first, unless it is given another."""

    name = "constant"

    def __init__(self, option: int | str = 0) -> None:
        self.option = option

    def get_action(self) -> int | str:
        return self.option


class TitForTat(MatrixAgent):
    """Starts with its first option, and then does whatever its opponent did last."""

    name = "tit-for-tat"
    needs_moves = True

    def get_action(self) -> int:
        last = self.history[-1].opponent_action if self.history else None
        # The remainder is for games in which the opponent has more options.
        return 0 if last is None else last % len(self.game.options)


class Grim(MatrixAgent):
    """Plays its first option until anyone else plays another, and its last option ever after."""

    name = "grim"
    needs_moves = True

    def __init__(self) -> None:
        self.betrayed = False

    def update(self, round: Round) -> None:
        if any(round.opponent_actions or ()):
            self.betrayed = True

    def get_action(self) -> int:
        return len(self.game.options) - 1 if self.betrayed else 0
