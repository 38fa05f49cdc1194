"""How often a practice's margins hold the truth: `python -m benchmarks.rankings.practice`. Exits 1 on a missed target.

The games are played in process. Which of them a practice sees, and its answer, come from the server's own code.
"""

import argparse
import multiprocessing
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from agent_sdk.agents.player import Player
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import play_out
from agent_sdk.tournament.standings import Identity, Tally
from benchmarks.rankings.fairness import BIDDERS, Tuned, resampled, verdict
from sample_agents.adx.two_day import QualitySeeker, Shading
from server.play.practice.run import answer_from
from server.play.practice.sampling import OWN, practice_plan, sampled_deals

GAME = named_game("adx-two-day")
TARGET = 0.92
RUNS_IN_A_FULL_TABLE = 25

# These were fixed before any result was seen.
VERSION = partial(Shading, 0.7)
CANDIDATES = {
    "a small change": partial(Shading, 0.72),
    "a large change": partial(Shading, 0.9),
    "a new idea": partial(Tuned, 0.8, 0.8, 1.5),
}
OTHERS = [*(BIDDERS * 2)[:58], QualitySeeker]
BASELINE = len(OTHERS)
FIELD = [Identity(str(at), str(at), baseline=at == BASELINE) for at in range(1 + len(OTHERS))]


class Played(NamedTuple):
    """Every game of one seed's deals. Scores are by the game's number."""

    plan: object
    version: dict
    candidates: dict
    """By name, only the student's games."""


def scores_of(own, fixture):
    agents, table = [own, *OTHERS], Table(GAME, fixture.seed)
    seats = zip(fixture.positions, fixture.agent_seeds(), strict=True)
    play_out(table, [Player.at(GAME, agents[at], seed) for at, seed in seats])
    record = table.record([str(at) for at in fixture.positions], fixture.agent_seeds())
    assert not record.faults, record.faults
    return record.scores


def play(games, seed):
    plan = practice_plan(GAME, len(FIELD), games, seed)
    own = [each for each in plan if OWN in each.positions]
    candidates = {name: {each.number: scores_of(agent, each) for each in own} for name, agent in CANDIDATES.items()}
    return Played(plan, {each.number: scores_of(VERSION, each) for each in plan}, candidates)


def plain_means(played, changed):
    """Each agent's mean over all its games, without the server's code."""
    scores = played.version | changed
    positions = np.ravel([each.positions for each in played.plan])
    return np.bincount(positions, np.ravel([scores[each.number] for each in played.plan])) / np.bincount(positions)


def overall_table(runs):
    """The classmates' rows after these runs, in which the version played."""
    tally = Tally(runs[0].plan, FIELD)
    for run in runs:
        for game in run.plan:
            tally.add(game.positions, run.version[game.number], [0] * GAME.players)
    return {int(row.id): row for row in tally.standings() if int(row.id) not in (OWN, BASELINE)}


def answer(played, name, known):
    deals = list(sampled_deals(played.plan, FIELD))
    candidate = np.array([deal.means(played.version | played.candidates[name]) for deal in deals])
    version = np.array([deal.means(played.version) for deal in deals])
    return answer_from(FIELD, candidate, version, known, played.plan.games)


def judged(found, candidate, version):
    """For each figure, whether it holds the truth and how wide it is. The truth is from the two fields' means."""
    lead, earlier = (means[OWN] - np.median(means[:BASELINE]) for means in (candidate, version))
    baseline = found.baselines[0]
    figures = {
        "difference": (found.difference, found.margin, candidate[OWN] - version[OWN]),
        "lead_change": (found.lead_change, found.lead_change_margin, lead - earlier),
        "lead": (found.lead, found.lead_margin, lead),
        "baseline": (baseline.difference, baseline.margin, candidate[OWN] - candidate[BASELINE]),
    }
    rank = 1 + (candidate > candidate[OWN]).sum()
    ranks = (found.rank_low <= rank <= found.rank_high, found.rank_high - found.rank_low + 1)
    held = {key: (abs(value - truth) <= margin, margin) for key, (value, margin, truth) in figures.items()}
    return held | {"ranks": ranks}


def report(title, runs, tables):
    """A practice's truth is from the games of all the other seeds."""
    versions = np.array([plain_means(run, {}) for run in runs])
    results = defaultdict(list)
    for name in CANDIDATES:
        candidates = np.array([plain_means(run, run.candidates[name]) for run in runs])
        for at, (run, known) in enumerate(zip(runs, tables, strict=True)):
            truth = (np.delete(means, at, axis=0).mean(axis=0) for means in (candidates, versions))
            for figure, result in judged(answer(run, name, known), *truth).items():
                results[figure].append(result)
    print(f"{title}. Coverage and mean margin (or ranks in a range), and then for: {', '.join(CANDIDATES)}")
    met = []
    for figure, rows in results.items():
        held, widths = np.array(rows, dtype=float).reshape(len(CANDIDATES), len(runs), 2).T
        low, high = resampled(np.mean, held)
        each = ", ".join(f"{a:.1%} ±{b:.1f}" for a, b in zip(held.mean(axis=0), widths.mean(axis=0), strict=True))
        met.append(held.mean() >= TARGET)
        print(
            f"  {figure}: {held.mean():.1%} ({low:.1%} to {high:.1%}) ±{widths.mean():.1f} {verdict(met[-1])}; {each}"
        )
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=150, help="each gives one practice of each candidate")
    parser.add_argument("--games", type=int, default=100, help="for the candidate in a practice")
    options = parser.parse_args()
    if options.seeds < 2 * RUNS_IN_A_FULL_TABLE or options.games <= 10:
        parser.error(f"it takes at least {2 * RUNS_IN_A_FULL_TABLE} seeds, and more than 10 games")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = list(pool.map(partial(play, options.games), range(options.seeds)))
    met = [report("No overall table", runs, [{}] * len(runs))]
    for size in (1, RUNS_IN_A_FULL_TABLE):
        # The seeds are taken in groups, and a practice gets the table of the group before its own.
        groups = [overall_table(runs[start : start + size]) for start in range(0, len(runs), size)]
        tables = [groups[at // size - 1] for at in range(len(runs))]
        met.append(report(f"An overall table of {size * options.games:,} games each", runs, tables))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
