"""Luck is not shown as skill, and skill is not hidden by rounding."""

import numpy as np
import pytest
from scipy.stats import binom

from agent_sdk.core.documents.story import shown_rows
from agent_sdk.core.figures.digits import clear_gap, decimals_apart
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.ranges import Spread, ranges_from
from agent_sdk.tournament.standings import KEPT_DEALS, Identity, Tally
from benchmarks.rankings.luck import count_parted
from server.cli.terminal.output import interval, standings_section
from server.results.pooling import PooledScores
from server.web.results.board import has_medal


def pooled(deals):
    """`deals` has a row of the agents' scores for each."""
    field = [Identity(str(at), str(at)) for at in range(len(deals[0]))]
    tally = Tally(Plan(len(field), len(field), len(deals), "duplicate", "", fixed_seats=True), field)
    for deal in deals:
        tally.add(range(len(field)), deal, [0] * len(field))
    scores = PooledScores.empty(len(field))
    scores.add(tally)
    return scores, scores.standings(field)


@pytest.mark.parametrize("size", [2, 3, 10])
@pytest.mark.parametrize("batches", [0, 3])
def test_identical_agents_are_parted_in_at_most_one_table_of_twenty(size, batches):
    found = count_parted(size, tables=200, batches=batches, seed=2)
    assert max(vars(found).values()) <= binom.ppf(0.95, 200, 0.05)


def test_extra_deals_stop_for_want_of_chance_and_never_on_the_result():
    assert pooled([(1, -1)] * KEPT_DEALS)[0].is_settled()
    assert not pooled([(1, -1)] * 5)[0].is_settled()
    scores, rows = pooled([(100, 0), (101, 0)] * KEPT_DEALS + [(100, 0)])
    assert ([row.ranks for row in rows], scores.is_settled()) == (["1", "2"], False)


def test_a_pair_that_is_parted_leaves_its_share_to_the_rest():
    # With 10 degrees of freedom, t is 2.23 at 5%, 2.36 at 4%, and 3.00 at a third of 4%.
    spread = Spread(np.ones(3), np.full((3, 3), 2.228), np.full(3, 11))
    assert ranges_from(spread.beats(np.array([2.5, 1, 0]))) == [(1, 3)] * 3
    assert ranges_from(spread.beats(np.array([50, 2.5, 0]))) == [(1, 1), (2, 2), (3, 3)]


def test_two_who_are_too_close_get_no_gold_and_silver_for_beating_a_third():
    _, rows = pooled([(11, 10, 0), (10, 11, 0)] * 10 + [(11, 10, 0)])
    assert [(row.rank, row.rank_high, has_medal(row, rows)) for row in rows[:2]] == [(1, 2, False), (2, 2, False)]


def test_figures_have_the_digits_that_the_verdict_needs():
    _, rows = pooled([(2.7124, 2.7112)] * 2)
    assert [row[3:5] for row in shown_rows(standings_section("", rows))] == [["2.712", "0.001"], ["2.711", "-0.001"]]
    assert interval(-0.0004, 0.0001, decimals_apart(clear_gap(-0.0004, 0.0001))) == (
        "-0.0004 (95% interval -0.0005 to -0.0003)"
    )
    assert decimals_apart(clear_gap(0.0004, 0.001)) == decimals_apart(clear_gap(40, 25)) == 2
