"""Rounds late in an `lsvm` auction, and its sample agents.

Run it as `python -m benchmarks.laptop.lsvm`. Exits 1 on a missed target.
"""

import sys
import time
from statistics import median

from agent_sdk import AscendingAgent, compare
from agent_sdk.agents.player import Move, Player
from agent_sdk.core.plain import through_json
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from sample_agents import Cautious, Straightforward

GROWTH_TARGET = 1.1


class Endless(AscendingAgent):
    def get_bids(self):
        return self.get_min_bids()


def round_seconds(seed):
    """With observations and bids going through JSON, as they do on a server."""
    game = named_game("lsvm")
    table, players = Table(game, seed), [Player.at(game, Endless, seed) for _ in range(game.players)]
    while table.to_move:
        start = time.process_time()
        answers = {seat: players[seat].answer(through_json(table.plain(seen))) for seat, seen in table.to_move.items()}
        table.play({seat: Move(through_json(answer.action)) for seat, answer in answers.items()})
        yield time.process_time() - start


def main():
    auctions = [list(round_seconds(str(seed))) for seed in range(5)]
    early, late = (median(sum(each[part]) / 100 for each in auctions) for part in (slice(10, 110), slice(-100, None)))
    print(f"A round early: {early * 1e3:.2f} ms. Late: {late * 1e3:.2f} ms. Ratio {late / early:.2f}")
    result = compare("lsvm", Straightforward, Cautious, [Straightforward] * 5, games=240, seed=1, workers=-1)
    print(f"cautious less straightforward: {result.difference:.1f} +/- {result.margin:.1f}; {result.verdict}")
    return 0 if late / early <= GROWTH_TARGET and result.difference > result.margin else 1


if __name__ == "__main__":
    sys.exit(main())
