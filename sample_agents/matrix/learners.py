"""Matrix agents that learn. All but fictitious play need only their own payoffs."""

import math
from collections import defaultdict

from agent_sdk import MatrixAgent, Round


class Proportional(MatrixAgent):
    """Picks options in proportion to their weights, and adds each round's net gain to the weight of what it played."""

    name = "proportional"

    def __init__(self) -> None:
        self.weights = [10.0] * len(self.game.options)

    def get_action(self) -> int:
        return self.rng.choices(range(len(self.weights)), self.weights)[0]

    def update(self, round: Round) -> None:
        # Losses lower a weight, and one of 0 or less couldn't be a chance.
        self.weights[round.action] = max(0.01, self.weights[round.action] + round.net_gain)


class Satisficing(MatrixAgent):
    """Stays with an option that earns what it aspires to, and tends to leave one that doesn't.

    It explores briefly and then aspires to a little more than the best it saw. The aspiration drifts toward what it
    earns, so two of them keep searching until they meet an outcome that is good enough for both.
    """

    name = "satisficing"

    def __init__(self, exploring: int = 12, drift: float = 0.05, restlessness: float = 0.7) -> None:
        self.exploring = exploring
        self.drift = drift
        self.restlessness = restlessness
        self.aspiration = math.inf

    def get_action(self) -> int:
        count = len(self.game.options)
        if len(self.history) < self.exploring or count == 1:
            return self.rng.randrange(count)
        last = self.history[-1]
        if last.net_gain < self.aspiration and self.rng.random() < self.restlessness:
            return (last.action + self.rng.randrange(1, count)) % count
        return last.action

    def update(self, round: Round) -> None:
        if len(self.history) == self.exploring:
            gains = [each.net_gain for each in self.history]
            self.aspiration = max(gains) + 0.1 * (max(gains) - min(gains))
        elif len(self.history) > self.exploring:
            self.aspiration += self.drift * (round.net_gain - self.aspiration)


class FictitiousPlay(MatrixAgent):
    """Picks the option that would have earned the most against all that the others have played so far."""

    name = "fictitious-play"
    needs_moves = True

    def __init__(self) -> None:
        self.would_have_earned = [0.0] * len(self.game.options)

    def get_action(self) -> int:
        best = max(self.would_have_earned)
        return self.rng.choice([option for option, total in enumerate(self.would_have_earned) if total == best])

    def update(self, round: Round) -> None:
        for option, cost in enumerate(self.game.costs):
            self.would_have_earned[option] += self.game.payoff(option, *(round.opponent_actions or ())) - cost


class Exp3(MatrixAgent):
    """Favours options exponentially in their estimated gains, and always explores a little.

    It sees the gain only of the option that it played, so it divides that by the chance it had of playing it. Gains
    are scaled to the range from 0 to 1 by the least and the most that it has seen.
    """

    name = "exp3"

    def __init__(self, exploration: float = 0.1) -> None:
        self.exploration = exploration
        self.estimates = [0.0] * len(self.game.options)
        self.chances: list[float] = []
        self.least, self.most = math.inf, -math.inf

    def get_action(self) -> int:
        count, best = len(self.estimates), max(self.estimates)
        weights = [math.exp(self.exploration / count * (estimate - best)) for estimate in self.estimates]
        total = sum(weights)
        self.chances = [(1 - self.exploration) * weight / total + self.exploration / count for weight in weights]
        return self.rng.choices(range(count), self.chances)[0]

    def update(self, round: Round) -> None:
        self.least, self.most = min(self.least, round.net_gain), max(self.most, round.net_gain)
        if self.most > self.least:
            scaled = (round.net_gain - self.least) / (self.most - self.least)
            self.estimates[round.action] += scaled / self.chances[round.action]


class QLearner(MatrixAgent):
    """Learns what each option is worth after each kind of round, counting the rounds that follow too.

    Its state is the last round as it saw it, so it can learn that an opponent answers like with like.
    """

    name = "q-learner"

    def __init__(self, rate: float = 0.2, discount: float = 0.9) -> None:
        self.rate = rate
        self.discount = discount
        self.values: dict[Round | None, list[float]] = defaultdict(lambda: [0.0] * len(self.game.options))
        self.state: Round | None = None

    def get_action(self) -> int:
        values = self.values[self.state]
        if self.rng.random() < 20 / (20 + len(self.history)):  # explore less and less
            return self.rng.randrange(len(values))
        return values.index(max(values))

    def update(self, round: Round) -> None:
        values = self.values[self.state]
        target = round.net_gain + self.discount * max(self.values[round])
        values[round.action] += self.rate * (target - values[round.action])
        self.state = round
