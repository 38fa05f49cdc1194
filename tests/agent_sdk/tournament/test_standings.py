import math
import random

import pytest

from agent_sdk import simulate
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.standings import Identity, Tally, range_note
from sample_agents import RandomPlayer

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
    # The deals' means are (10, 4, 1) and (106, 100, 102), which is (6, 0, -3) and (4, -2, 0) from their medians.
    rows = standings("duplicate", [(30, 0, 0), (0, 12, 0), (0, 0, 3), *[(106, 100, 102)] * 3])
    assert [(row.name, row.rank, row.mean, row.lead, row.games, row.faults) for row in rows] == [
        ("a", 1, 58, 6, 6, 0),
        ("b", 2, 52, 0, 6, 6),
        ("c", 3, 51.5, -0.5, 6, 0),
    ]
    assert [row.margin for row in rows] == pytest.approx([T_1, T_1, 1.5 * T_1])
    assert [row.too_close for row in rows] == [True, True, False]  # 6 and 6 again may be a coincidence


def test_independent_games_are_compared_with_the_median_mean():
    rows = standings("independent", [(1, 100, -900), (2, 102, -900), (3, 104, -900)])
    assert [(row.name, row.mean, row.lead) for row in rows] == [("b", 102, 100), ("a", 2, 0), ("c", -900, -902)]
    assert [row.margin for row in rows] == pytest.approx([2 * T_2 / math.sqrt(3), T_2 / math.sqrt(3), 0])


@pytest.mark.parametrize(("dealing", "games"), [("duplicate", 3), ("independent", 1)])
def test_equal_means_share_a_rank_and_one_deal_has_no_margin(dealing, games):
    rows = standings(dealing, [(0.1 + 0.2, 0.3, 0)] * games)
    assert [(row.rank, row.margin) for row in rows] == [(1, None), (1, None), (3, None)]


def ranges(rows):
    return [row.ranks.replace("\N{EN DASH}", "-") for row in rows]


def test_a_range_counts_off_those_who_are_clearly_better_or_worse():
    rows = standings("duplicate", [(30, 0, 0), (0, 12, 0), (0, 0, 3), *[(106, 100, 102)] * 3] * 3)
    # Three times over, a beats b by 6 and 6, and c by 9 and 4. b beats c by 3 and -2, which isn't clear.
    assert ranges(rows) == ["1", "2-3", "2-3"]
    assert [row.too_close for row in rows] == [False, True, False]
    assert range_note(rows) is None


def test_one_deal_says_nothing():
    rows = standings("duplicate", [(9, 5, 1)] * 3)
    assert ranges(rows) == ["1-3"] * 3
    assert [row.too_close for row in rows] == [True] * 3
    assert "too few games to tell" in range_note(rows)


def test_the_median_entrant_is_measured_against_the_others():
    rows = standings("duplicate", [*[(100, 50, 0)] * 3, *[(100, 54, 0)] * 3])
    assert (rows[1].lead, rows[1].margin) == (0, pytest.approx(2 * T_1))  # 0 and 4 above the mean of the other two


@pytest.mark.parametrize(
    ("players", "games", "dealing", "format", "opponents"),
    [
        (4, 8, "duplicate", "tables", None),
        (4, 40, "duplicate", "tables", None),
        (4, 20, "independent", "tables", None),
        (2, 2, "duplicate", "round-robin", None),
        (2, 3, "independent", "round-robin", None),
        (2, 4, "duplicate", "round-robin", 7),
    ],
)
@pytest.mark.parametrize("step", [0, 0.3], ids=["identical", "a ladder"])
def test_ranges_cover_the_true_rank(players, games, dealing, format, opponents, step):
    chance, size, covered, alone, widths = random.Random(1), 12, 0, 0, 0
    for run in range(60):
        plan = Plan(size, players, games, dealing, str(run), format, opponents)
        tally = Tally(plan, [Identity(str(rank), "") for rank in range(1, size + 1)])
        for fixture in plan:
            table = sum(fixture.positions)  # opponents matter, and so does the hand
            hands = random.Random(fixture.seed)
            scores = [step * (table / 4 - at) + hands.gauss() + chance.gauss() for at in fixture.positions]
            tally.add(fixture.positions, scores, [0] * players)
        rows = tally.standings()
        covered += sum(row.rank_low <= int(row.id) <= row.rank_high for row in rows)
        alone += rows[0].rank_high == 1
        widths += sum(row.rank_high - row.rank_low for row in rows)
        leads, weights = tally.leads_by_deal()
        assert weights @ leads / weights.sum() == pytest.approx(
            [row.lead for row in sorted(rows, key=lambda r: int(r.id))]
        )
    assert covered / (60 * size) >= 0.92
    if not step:
        assert alone <= 3
    elif games > 3 and len(weights) > 2:  # two or three deals part hardly any of 66 pairs
        assert widths / (60 * size) < 10


def test_coin_flippers_get_no_margin_from_one_pass_and_wide_ranges_from_more():
    rows = simulate("rps", [RandomPlayer] * 6, seed=1).standings
    assert ({row.margin for row in rows}, "two passes" in range_note(rows)) == ({None}, True)
    rows = simulate("rps", [RandomPlayer] * 6, seed=1, games=3).standings
    assert all(row.margin > 0 and row.rank_high - row.rank_low >= 3 for row in rows)
