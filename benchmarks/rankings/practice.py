"""How often a practice's margins hold the truth: `python -m benchmarks.rankings.practice`. Exits 1 on a missed target.

The games are played in process, and their dealing and the answers come from the server's own code. Practices are drawn
at random from one large stock of sets, so the stock's means are their truth.
"""

import argparse
import multiprocessing
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import SimpleNamespace

import numpy as np

from agent_sdk.agents.player import Player
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from agent_sdk.referee.turns import play_out
from agent_sdk.tournament.ranges import spread_of
from agent_sdk.tournament.standings import Identity
from benchmarks.rankings.fairness import BIDDERS, Tuned, verdict
from sample_agents.adx.two_day import QualitySeeker, Shading
from server.play.practice.answer import answer_from
from server.play.practice.sampling import BATCH_GAMES, OWN, dealer_for

GAME = named_game("adx-two-day")
TARGET = 0.92
TABLE_GAMES = 2500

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


def scores_of(own, fixture):
    agents, table = [own, *OTHERS], Table(GAME, fixture.seed)
    seats = zip(fixture.positions, fixture.agent_seeds(), strict=True)
    play_out(table, [Player.at(GAME, agents[at], seed) for at, seed in seats])
    record = table.record([str(at) for at in fixture.positions], fixture.agent_seeds())
    assert not record.faults, record.faults
    return record.scores


def play(dealt):
    """One set's sample for each candidate, and under None for the version."""

    def scores(own, batches):
        return {game.number: scores_of(own, game) for batch in batches for game in batch}

    others, agents = scores(None, dealt.others), {None: VERSION} | CANDIDATES
    return {name: dealt.samples(others | scores(own, dealt.own))[0] for name, own in agents.items()}


def rows_of(sets, name):
    return np.array([each[name].means for each in sets])


def drawn(stock, sets, chance):
    return [stock[at] for at in chance.integers(len(stock), size=sets)]


def overall_table(stock, chance):
    """The classmates' leads and margins, as if each had played `TABLE_GAMES` games with the version."""
    rows = rows_of(drawn(stock, TABLE_GAMES * len(FIELD) // (GAME.players * BATCH_GAMES), chance), None)
    means, margins = np.nanmean(rows, axis=0), spread_of(rows, np.ones(len(rows))).margins
    leads = means - np.median(means[:BASELINE])
    return {at: SimpleNamespace(lead=leads[at], margin=margins[at]) for at in range(1, BASELINE)}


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


def report(stock, games, practices, *, with_table):
    chance, results = np.random.default_rng(games), defaultdict(list)
    truths = {name: np.nanmean(rows_of(stock, name), axis=0) for name in stock[0]}
    for name in CANDIDATES:
        for _ in range(practices):
            sets, known = drawn(stock, games // BATCH_GAMES, chance), overall_table(stock, chance) if with_table else {}
            found = answer_from(FIELD, [each[name] for each in sets], [each[None] for each in sets], known)
            for figure, result in judged(found, truths[name], truths[None]).items():
                results[figure].append(result)
    table = f"an overall table of {TABLE_GAMES:,} games each" if with_table else "no overall table"
    print(f"{games} games and {table}. Coverage and mean margin (or ranks), and then for: {', '.join(CANDIDATES)}")
    met = []
    for figure, rows in results.items():
        held, widths = np.array(rows, dtype=float).reshape(len(CANDIDATES), practices, 2).T
        each = ", ".join(f"{a:.1%} ±{b:.1f}" for a, b in zip(held.mean(axis=0), widths.mean(axis=0), strict=True))
        met.append(held.mean() >= TARGET)
        print(f"  {figure}: {held.mean():.1%} ±{widths.mean():.1f} {verdict(met[-1])}; {each}")
    return all(met)


def play_stock(sets):
    dealer = dealer_for(GAME, FIELD, "0")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(play, [dealer.deal(BATCH_GAMES) for _ in range(sets)], chunksize=10))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=480, help="in the stock")
    parser.add_argument("--games", type=int, nargs="+", default=[100, 500], help="for the candidate in a practice")
    parser.add_argument("--practices", type=int, default=200, help="of each candidate")
    options = parser.parse_args()
    if not all(2 * BATCH_GAMES <= games <= options.sets * BATCH_GAMES / 4 for games in options.games):
        parser.error(f"a practice takes at least {2 * BATCH_GAMES} games, and at most a quarter of the stock")
    stock = play_stock(options.sets)
    met = [
        report(stock, games, options.practices, with_table=with_table)
        for games in options.games
        for with_table in (False, True)
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
