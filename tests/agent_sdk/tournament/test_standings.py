import math

import pytest

from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.standings import Identity, Tally

T_1, T_2 = 12.7062047, 4.3026527  # the 97.5% points of Student's t, from tables


def standings(dealing, scores):
    """`scores` is by game and then by entrant, of whom there are three. The second faults once a game."""
    plan = Plan(3, 3, len(scores), dealing, "seed")
    tally = Tally(plan, [Identity(name, name) for name in "abc"])
    for fixture, game in zip(plan, scores, strict=True):
        seated = fixture.positions
        tally.add(seated, [game[position] for position in seated], [position == 1 for position in seated])
    return tally.standings()


def test_shared_deals_are_compared_deal_by_deal():
    # The deals' means are (10, 4, 1) and (106, 100, 102), so the leads are (6, 0, -3) and (4, -2, 0).
    rows = standings("duplicate", [(30, 0, 0), (0, 12, 0), (0, 0, 3), *[(106, 100, 102)] * 3])
    assert [(row.name, row.rank, row.mean, row.lead, row.games, row.faults) for row in rows] == [
        ("a", 1, 58, 5, 6, 0),
        ("b", 2, 52, -1, 6, 6),
        ("c", 3, 51.5, -1.5, 6, 0),
    ]
    assert [row.margin for row in rows] == pytest.approx([T_1, T_1, 1.5 * T_1])
    assert [row.too_close for row in rows] == [False, True, False]  # a beats b by 6 in both deals


def test_independent_games_are_compared_with_the_median_mean():
    rows = standings("independent", [(1, 100, -900), (2, 102, -900), (3, 104, -900)])
    assert [(row.name, row.mean, row.lead) for row in rows] == [("b", 102, 100), ("a", 2, 0), ("c", -900, -902)]
    assert [row.margin for row in rows] == pytest.approx([2 * T_2 / math.sqrt(3), T_2 / math.sqrt(3), 0])


@pytest.mark.parametrize(("dealing", "games"), [("duplicate", 3), ("independent", 1)])
def test_equal_means_share_a_rank_and_one_deal_has_no_margin(dealing, games):
    rows = standings(dealing, [(0.1 + 0.2, 0.3, 0)] * games)
    assert [(row.rank, row.margin) for row in rows] == [(1, None), (1, None), (3, None)]
