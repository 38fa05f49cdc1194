"""Checks rank ranges and the overall table: `python -m benchmarks.rankings.ranking`. Exits 1 on a missed target.

Runs are played in process, and stored and pooled by the server's own code.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict
from functools import partial
from uuid import uuid4

import numpy as np
from sqlalchemy import select

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.field import as_contenders
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.simulate import Simulation
from benchmarks.rankings.fairness import BIDDERS, Tuned, verdict
from sample_agents import RandomBidder, RandomPlayer
from server.play.publishing import publish
from server.results.overall import POOLED_RUNS
from server.store.database import Database
from server.store.models import Archive, Competition, Entrant, Place, Run, Submission

MORE = [(0.5, 0.5, 1.3), (0.7, 0.7, 1.1), (0.7, 0.7, 1.3), (0.7, 0.9, 1), (0.75, 0.6, 1.2), (0.85, 0.85, 1.1)]
MORE += [(0.9, 0.9, 1.3), (1, 0.8, 1.1), (0.65, 0.8, 1.4), (1.1, 0.7, 1)]
FIELDS = {
    "bidders": ("adx-two-day", [*BIDDERS, *(partial(Tuned, *each) for each in MORE)]),
    "identical bidders": ("adx-two-day", [RandomBidder] * 40),
    "six coin-flippers": ("rps", [RandomPlayer] * 6),
}


def play(field, dealing, games, seed):
    game_id, agents = FIELDS[field]
    game = named_game(game_id)
    simulation = Simulation(LocalRun(game, as_contenders(agents, game)), games, dealing, seed, None)
    for _ in simulation.play(1):
        pass
    return simulation.tally


def by_position(tally):
    rows = {row.id: row for row in tally.standings()}
    return [rows[each.id] for each in tally._field]


def leads(tallies):
    return np.array([[row.lead for row in by_position(tally)] for tally in tallies])


def pooled(tallies, new_versions):
    """Each bidder's overall lead and range after each run, once the window is full. A new version plays as the old."""
    chance, found, size = random.Random(0), [], len(tallies[0]._field)
    shared = {"terms": asdict(named_game("adx-two-day").terms), "dealing": "duplicate", "games": 100, "limits": {}}
    with tempfile.TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/db")) as database:
        database.migrate()
        with database.write() as session:
            competition = Competition(name="c", entry="upload", timezone="UTC", secret_key="", **shared)
            session.add_all([competition, Archive(digest="", content=b""), Entrant(id=1, key="")])
            session.flush()
            versions, count = {}, 0
            for tally in tallies:
                for position in chance.sample(range(size), new_versions if versions else size):
                    versions[position] = count = count + 1
                    own = {"id": count, "version": count, "digest": "", "main": "", "verdict": "accepted"}
                    session.add(Submission(competition_id=competition.id, entrant_id=1, **own))
                run = Run(competition=competition, status="finished", seed=uuid4().hex, rules_version=1, **shared)
                session.add(run)
                session.flush()
                for at, each in enumerate(tally._field):
                    session.add(
                        Place(run_id=run.id, position=at, submission_id=versions[at], key=each.id, name="", bot=False)
                    )
                publish(session, run.id, tally)
                places = session.scalars(select(Place).where(Place.run_id == run.id).order_by(Place.position))
                found.append([(place.pooled_lead, *place.pooled_ranks[1:]) for place in places])
    return np.moveaxis(np.array(found[POOLED_RUNS - 1 :]), -1, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="of 100 games each, with each dealing")
    parser.add_argument("--truth", type=int, default=20_000, help="games each in the long run")
    options, met = parser.parse_args(), []

    def report(line, passed):
        met.append(passed)
        print(f"{line} {verdict(passed)}", flush=True)

    def coverage(what, low, high):
        share = ((low <= true_ranks) & (true_ranks <= high)).mean()
        report(f"{what}: ranges of {(high - low + 1).mean():.1f} ranks cover {share:.1%}; at least 92%", share >= 0.92)

    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:

        def runs(field, dealing, games, count, first):
            return list(pool.map(partial(play, field, dealing, games), range(first, first + count)))

        truth = leads(runs("bidders", "duplicate", options.truth // 2, 2, 10**6)).mean(axis=0)
        true_ranks = (-truth).argsort().argsort() + 1
        for dealing in ("independent", "duplicate"):
            tallies = runs("bidders", dealing, 100, options.runs, 0)
            ends = np.array([[(row.rank_low, row.rank_high) for row in by_position(each)] for each in tallies])
            coverage(f"One run, {dealing}", ends[..., 0], ends[..., 1])
        for field, games in (("identical bidders", 20), ("six coin-flippers", 1)):
            firsts = [each.standings()[0].rank_high for each in runs(field, "duplicate", games, options.runs, 0)]
            share = firsts.count(1) / len(firsts)
            report(f"Among {field}, the first row is 1 alone in {share:.0%} of runs; at most 10%", share <= 0.1)
    single = ((leads(tallies) - truth) ** 2).mean()
    for new_versions, target in ((0, 0.1), (2, 0.4)):
        overall, low, high = pooled(tallies, new_versions)
        ratio, what = ((overall - truth) ** 2).mean() / single, f"Overall, {new_versions} new versions an hour"
        report(f"{what}: {ratio:.3f} of one run's error variance; at most {target}", ratio <= target)
        coverage(what, low, high)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
