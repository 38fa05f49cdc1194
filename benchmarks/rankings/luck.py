"""How often luck parts identical agents: `python -m benchmarks.rankings.luck`. Exits 1 on a missed target.

The scores are drawn, not played: each match is `rps` between agents that throw at random. The server's own code tallies
them, pools them, says when extra deals stop, and makes the ranges, medals and arrows.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np

from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.ranges import ROUNDING, ranges_from, spread_of
from agent_sdk.tournament.standings import Identity, Standing, Tally
from server.results.overall import moved
from server.results.pooling import PooledScores
from server.web.results.board import has_medal

ROUNDS = 100


@dataclass
class Parted:
    """In how many tables luck alone did each thing."""

    first_pair: int = 0
    any_pair: int = 0
    medal: int = 0
    arrow: int = 0


def random_passes(field: list[Identity], passes: int, chance: np.random.Generator) -> Tally:
    plan = Plan(len(field), 2, passes, "duplicate", "", "round-robin")
    tally = Tally(plan, field)
    pairs = [(one, other) for one in range(len(field)) for other in range(len(field)) if one != other]
    scores = chance.multinomial(ROUNDS, [1 / 3] * 3, len(plan)) @ [1, 0, -1] / ROUNDS
    for pair, score in zip(pairs * passes, scores.tolist(), strict=True):
        tally.add(pair, (score, -score), (0, 0))
    return tally


def _ranks(row: Standing) -> tuple[int, int | None, int | None]:
    return row.rank, row.rank_low, row.rank_high


def count_parted(size: int, tables: int, batches: int, seed: int) -> Parted:
    """Each table is a run of two passes, and then as many more batches of two as its time allows."""
    chance, found = np.random.default_rng([seed, size]), Parted()
    field = [Identity(str(at), "") for at in range(size)]
    before: dict[str, tuple[int, int | None, int | None]] = {}
    for _ in range(tables):
        scores = PooledScores.empty(size)
        for _ in range(1 + batches):
            if not scores.is_settled():
                scores.add(random_passes(field, 2, chance))
        rows = scores.standings(field)
        beats = scores.spread(field).beats(scores.totals.sum(axis=0) / scores.games.sum())
        found.first_pair += bool(beats[0, 1] or beats[1, 0])
        found.any_pair += any((row.rank_low, row.rank_high) != (1, size) for row in rows)
        found.medal += any(has_medal(row, rows) for row in rows)
        found.arrow += any(moved(_ranks(row), before.get(row.id)) for row in rows)
        before = {row.id: _ranks(row) for row in rows}
    return found


def widths(size: int, deals: int, step: float) -> tuple[float, float]:
    """Ranks in a range, on a ladder whose rungs are `step` times a deal's luck apart: pair by pair, and as shown."""
    chance, found = np.random.default_rng([size, deals]), []
    for _ in range(50):
        scores = chance.normal(step * np.arange(size), 1, (deals, size))
        spread, means = spread_of(scores, np.ones(deals)), scores.mean(axis=0)
        plain = np.subtract.outer(means, means) > spread.gaps + ROUNDING
        found.append([1 + np.diff(ranges_from(each)).mean() for each in (plain, spread.beats(means))])
    alone, shown = np.mean(found, axis=0)
    return alone, shown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=1000)
    tables, missed = parser.parse_args().tables, False
    for size in (2, 3, 10):
        for batches in (0, 9):
            found = count_parted(size, tables, batches, seed=1)
            shares = ", ".join(f"{what} {times / tables:.2%}" for what, times in vars(found).items())
            miss = found.any_pair > tables / 20
            missed |= miss
            print(f"{size} agents, {2 + 2 * batches} passes: {shares}{' MISSED' if miss else ''}", flush=True)
    for size, deals, step in ((10, 10, 1.0), (10, 60, 1.0), (40, 10, 0.25), (40, 60, 0.25), (120, 60, 0.25)):
        alone, shown = widths(size, deals, step)
        print(f"A ladder of {size}, {deals} deals, step {step}: {shown:.1f} ranks wide, or {alone:.1f} pair by pair")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
