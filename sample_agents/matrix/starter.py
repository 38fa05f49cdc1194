"""An agent for a repeated matrix game. Try it with `arena test FILE --game GAME`, then make it better."""

from agent_sdk import MatrixAgent, Round


class MyAgent(MatrixAgent):
    name = "my-agent"  # what the leaderboard calls you

    def __init__(self) -> None:
        # Every match gets a new agent. `self.game` has your options and costs, and the table unless it is hidden.
        self.best: Round | None = None

    def get_action(self) -> int:
        """Mostly repeat the move of the best round so far. Return an option's number, from 0, or its name."""
        if self.best is None or self.rng.random() < 0.1:
            return self.rng.randrange(len(self.game.options))
        return self.best.action

    def update(self, round: Round) -> None:
        """A round has action, payoff, cost, net_gain and opponent_action. `self.history` holds them all."""
        if self.best is None or round.net_gain > self.best.net_gain:
            self.best = round
