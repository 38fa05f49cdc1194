"""Checks rank ranges and the overall table: `python -m benchmarks.rankings.ranking`. Exits 1 on a missed target.

Games are played in process, and pooled by the server's own code. One long run of a class's last field is cut into
parts. Each part is ranked as if the server had played only that, and is checked against the ranking of all the rest.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
from scipy.stats import kendalltau

from agent_sdk import MatrixAgent
from agent_sdk.games.registry import named_game
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import as_contenders
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.standings import Identity, Tally
from benchmarks.rankings.fairness import BIDDERS, Tuned, verdict
from sample_agents import RandomBidder
from server.course.auth.tokens import Caller
from server.course.competition_steps import create_competition
from server.play.recorder import publish
from server.results.overall import add_games, pooled_standings
from server.results.pooling import PooledScores
from server.schedule.queue import queue_run
from server.store.database import Database
from server.store.models import Archive, Entrant, OverallTable, Participant, Submission
from server.wire.competitions import NewCompetition
from server.wire.runs import RunRequest

MORE = [(0.5, 0.5, 1.3), (0.7, 0.7, 1.1), (0.7, 0.7, 1.3), (0.7, 0.9, 1), (0.75, 0.6, 1.2), (0.85, 0.85, 1.1)]
MORE += [(0.9, 0.9, 1.3), (1, 0.8, 1.1), (0.65, 0.8, 1.4), (1.1, 0.7, 1)]
LAST_FIELD = [*BIDDERS, *(partial(Tuned, *each) for each in MORE)]
HOURS = 12


class Coin(MatrixAgent):
    def __init__(self, defects):
        self.defects = defects

    def get_action(self):
        return int(self.rng.random() < self.defects)


def first_draft(position):
    """What a student had before their last version: a bidder that is far too timid, or far too eager."""
    return partial(Tuned, *[(0.2, 0.3), (1.8, 1.6)][position % 2])


def classes():
    """For each hour, who still has their first draft."""
    order = random.Random(0).sample(range(len(LAST_FIELD)), len(LAST_FIELD))
    hours_left = range(HOURS - 1, -1, -1)
    return {
        "unchanged for 12 hours": [[] for _ in hours_left],
        "two new versions an hour": [order[: 2 * left] for left in hours_left],
        "most improve in the last 3 hours": [order[: 10 * min(left, 3)] for left in hours_left],
    }


def play(game_id, agents, plan):
    game = named_game(game_id, {"rounds": 10} if game_id == "prisoners-dilemma" else {})
    tally = Tally(plan, [Identity(str(at), "") for at in range(plan.field)])
    for fixture, record in LocalRun(game, as_contenders(agents, game)).play(plan):
        tally.add(fixture.positions, record.scores, [0] * plan.players)
    return tally


def means(tallies):
    rows = [sorted(each.standings(), key=lambda row: int(row.id)) for each in tallies]
    return np.mean([[row.mean for row in each] for each in rows], axis=0)


def judge(rows, truth):
    """The share of ranges that cover the true rank, their mean width, and Kendall's tau."""
    rows, ranks = sorted(rows, key=lambda row: int(row.id)), (-truth).argsort().argsort() + 1
    covered = np.mean([row.rank_low <= rank <= row.rank_high for row, rank in zip(rows, ranks, strict=True)])
    width = np.mean([row.rank_high - row.rank_low + 1 for row in rows])
    return covered, width, kendalltau([row.mean for row in rows], truth).statistic


def overall_after(game, hours):
    """`hours` has each run's first drafts, its tally, and the batches that its extra deals may take."""
    with tempfile.TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/db")) as database:
        database.migrate()
        with database.write() as session:
            new = NewCompetition(name="c", game=game.id, entry="upload")
            competition, versions = create_competition(session, Caller("ta", True), new, game), {}
            session.add_all([Archive(digest="", content=b""), Entrant(id=1, competition_id=competition.id, key="")])
            session.flush()
            for drafts, tally, batches in hours:
                run = queue_run(session, competition, RunRequest())
                run.status = "finished"
                for at in range(len(tally.faults)):
                    if (main := f"{at} {at in drafts}") not in versions:
                        sent = {"version": len(versions), "digest": "", "main": main, "verdict": "accepted"}
                        versions[main] = Submission(competition_id=competition.id, entrant_id=1, **sent)
                        session.add(versions[main])
                    session.flush()
                    who = {"key": str(at), "name": "", "bot": False, "submission_id": versions[main].id}
                    session.add(Participant(run_id=run.id, position=at, **who))
                publish(session, run.id, game, tally)
                table = session.get(OverallTable, competition.id)
                for batch in batches:
                    if PooledScores.unpack(table.scores).is_settled():
                        break
                    add_games(table, batch)
            return pooled_standings(session, table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extra", type=int, default=4500, help="each agent's games in 15 minutes of extra deals")
    parser.add_argument("--truth", type=int, default=46_000, help="each agent's games in the long run")
    options, met, seeds = parser.parse_args(), [], map(str, count())

    def report(what, judged, *, sharp=False):
        covered, width, tau = np.mean(judged, axis=0)
        met.append(covered >= 0.92 and (not sharp or (tau >= 0.97 and width <= 5)))
        print(f"{what}: cover {covered:.1%}, {width:.1f} wide, tau {tau:.3f} {verdict(met[-1])}", flush=True)

    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:

        def runs(game_id, agents, number, games=100, **changes):
            plan = replace(Plan.of(named_game(game_id), len(agents), games, "duplicate", ""), **changes)
            plans = [replace(plan, seed=next(seeds)) for _ in range(number)]
            return list(pool.map(partial(play, game_id, agents), plans))

        adx = named_game("adx-two-day")
        bank = runs(adx.id, LAST_FIELD, options.truth // 100)
        truth = means(bank)
        report("One run, duplicate", [judge(each.standings(), truth) for each in bank])
        live = runs(adx.id, LAST_FIELD, 20, dealing="independent")
        report("One run, independent", [judge(each.standings(), truth) for each in live])
        alone = np.mean([each.standings()[0].rank_high == 1 for each in runs(adx.id, [RandomBidder] * 40, 50, 20)])
        met.append(alone <= 0.1)
        print(f"Among identical bidders, the first row is 1 alone in {alone:.0%} of runs {verdict(met[-1])}")

        an_hour = 1 + options.extra // 100
        for name, history in classes().items():
            earlier = [
                (
                    drafts,
                    *runs(adx.id, [first_draft(at) if at in drafts else it for at, it in enumerate(LAST_FIELD)], 1),
                    [],
                )
                for drafts in history
                if drafts
            ]
            share, judged = min(an_hour * (HOURS - len(earlier)), 100 + HOURS), []
            for start in range(0, len(bank) - share + 1, share):
                own, others = bank[start : start + share], bank[:start] + bank[start + share :]
                later = [([], own[at], own[at + 1 : at + an_hour]) for at in range(0, share, an_hour)]
                judged.append(judge(overall_after(adx, earlier + later), means(others)))
            report(f"Overall, {name}", judged, sharp=True)

        # Each defects with a chance of its own, and the more it does, the more it scores.
        dilemma, chances = named_game("prisoners-dilemma"), np.linspace(0.3, 0.7, 12)
        for opponents in (None, 4):
            passes = runs(dilemma.id, [partial(Coin, each) for each in chances], 400, 1, opponents=opponents)
            for size in (2, 20):
                tables = [
                    overall_after(dilemma, [([], passes[at], passes[at + 1 : at + size])]) for at in range(0, 400, 20)
                ]
                report(f"Round robin, {size} passes, opponents {opponents}", [judge(rows, chances) for rows in tables])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
