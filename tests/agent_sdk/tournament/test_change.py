"""The change in lead."""

import pickle
from functools import partial

import numpy as np
import pytest
from scipy import stats

from agent_sdk import compare, simulate, sweep
from agent_sdk.tournament.change import change_between
from sample_agents import RandomPlayer, TitForTat
from tests.agent_sdk.tournament.test_compare import COOPERATE, DEFECT, SMALL, Always, Bidder


def test_by_hand():
    # Against these two, cooperating gives the means 1.5, 1.5 and 5, and defecting 3, 0 and 3.
    field = [COOPERATE, DEFECT]
    result = compare("prisoners-dilemma", COOPERATE, DEFECT, field, games=2)
    assert (result.difference, result.leads, result.lead_change, result.lead_change_margin) == (1.5, (0, 0), 0, 0)
    # Against two who cooperate, all get 3, or the defector gets 5 and they get 1.5.
    swept = sweep("prisoners-dilemma", Always, {"option": [0, 1]}, [COOPERATE] * 2, games=2, workers=1)
    assert [(row.behind, row.field_lead, row.lead_change) for row in swept.standings] == [(0, 3.5, 0), (2, 0, -3.5)]
    assert (swept.confirmation.ahead, swept.confirmation.lead_change) == (2, 3.5)
    assert "-3.50 ± 0.00" in swept._repr_html_()


@pytest.mark.parametrize(
    ("game", "pair", "field", "options"),
    [
        ("adx-one-day", (Bidder, partial(Bidder, 0.7)), [Bidder] * 5, SMALL),
        ("prisoners-dilemma", (RandomPlayer, DEFECT), [RandomPlayer, TitForTat, COOPERATE], {"games": 2, "seed": 1}),
    ],
)
def test_leads_are_those_of_a_whole_tournament(game, pair, field, options):
    leads = []
    for agent in pair:
        agents = {str(at): each for at, each in enumerate([agent, *field])}
        means = {row.name: row.mean for row in simulate(game, agents, **options).standings}
        leads.append(means["0"] - np.median(list(means.values())))
    result = compare(game, *pair, field, **options)
    assert (*result.leads, result.lead_change) == pytest.approx((*leads, leads[1] - leads[0]))
    same = compare(game, pair[0], pair[0], field, **options)
    assert (same.lead_change, same.lead_change_margin) == (0, 0)


@pytest.mark.parametrize("deals", [5, 20, 450])
def test_with_a_clear_median_the_margin_is_students(deals):
    first, second = np.random.default_rng(1).normal([50, 0, -50], 1, (2, deals, 3))
    changes = (second[:, 0] - second[:, 1]) - (first[:, 0] - first[:, 1])
    expected = stats.t.ppf(0.975, deals - 1) * stats.sem(changes)
    assert change_between(first, second).lead_change_margin == pytest.approx(expected, rel=0.12)
    assert change_between(first[:1], second[:1]).lead_change_margin is None


def test_the_margin_covers_the_truth_among_opponents_that_are_alike():
    chance, covered = np.random.default_rng(1), 0
    for _ in range(200):
        first = chance.normal(0, 3, (20, 10))
        change = change_between(first, first + chance.normal([1] + [-2] * 9, 2, (20, 10)))
        covered += abs(change.lead_change - 3) <= change.lead_change_margin
    assert 184 <= covered < 200


def test_results_that_were_pickled_without_leads_still_show():
    compared = compare("prisoners-dilemma", COOPERATE, DEFECT, [COOPERATE], games=2)
    swept = sweep("prisoners-dilemma", Always, {"option": [0, 1]}, [COOPERATE], games=2, workers=1)
    assert "Change in lead: +2.50 ± 0.00" in compared._repr_html_()
    for each in (compared, swept.confirmation, *swept.standings):
        for name in ("leads", "field_lead", "lead_change", "lead_change_margin"):
            vars(each).pop(name, None)
    compared, swept = pickle.loads(pickle.dumps((compared, swept)))
    assert compared.lead_change is swept.standings[0].lead_change is None
    assert "+2.00" in compared._repr_html_()
    assert "option=1" in swept._repr_html_()
