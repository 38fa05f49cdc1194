import math
from collections import Counter
from itertools import combinations, permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_sdk.games.registry import open_game
from agent_sdk.tournament.dealing import Plan

any_run = given(players=st.sampled_from([1, 2, 3, 4, 7, 10]), extra=st.integers(0, 40), games=st.integers(1, 25))
quickly = settings(derandomize=True, deadline=None, database=None)


def deal(field, players, games, dealing, format="tables"):
    plan = Plan(field, players, games, dealing, "seed", format)
    fixtures = list(plan)
    assert fixtures == list(plan)
    assert [fixture.number for fixture in fixtures] == list(range(len(plan)))
    assert all(len(set(fixture.positions)) == len(fixture.positions) == players for fixture in fixtures)
    return fixtures


@quickly
@any_run
def test_independent_dealing_gives_everyone_exactly_the_games(players, extra, games):
    field = players + extra
    fixtures = deal(field, players, games, "independent")
    seats = [position for fixture in fixtures for position in fixture.positions]
    assert Counter(position for position in seats if position < field) == dict.fromkeys(range(field), games)
    assert len(seats) - field * games < players
    assert len({fixture.seed for fixture in fixtures}) == len(fixtures)


@quickly
@any_run
def test_duplicate_dealing_gives_everyone_every_hand_once(players, extra, games):
    fixtures = deal(players + extra, players, games, "duplicate")
    deals = {fixture.seed for fixture in fixtures}
    hands = [(fixture.seed, seat, position) for fixture in fixtures for seat, position in enumerate(fixture.positions)]
    assert len(deals) == math.ceil(games / players)
    assert sorted(hands) == sorted(product(deals, range(players), range(players + extra)))


@pytest.mark.parametrize("dealing", ["duplicate", "independent"])
@pytest.mark.parametrize("field", [2, 3, 8])
def test_a_pass_plays_every_ordered_pair(field, dealing):
    pairs = Counter(fixture.positions for fixture in deal(field, 2, 3, dealing, "round-robin"))
    assert pairs == dict.fromkeys(permutations(range(field), 2), 3)


@pytest.mark.parametrize("dealing", ["duplicate", "independent"])
def test_opponents_are_drawn_evenly(dealing):
    met = Counter(pair for each in deal(7, 3, 1800, dealing) for pair in combinations(sorted(each.positions), 2))
    assert list(met.values()) == pytest.approx([1800 * 2 / 6] * 21, rel=0.15)


def test_the_order_of_a_round_robin_does_not_name_the_opponents():
    def opponents(seed):
        plan = Plan(12, 2, 1, "independent", seed, "round-robin")
        return tuple(each.positions[1] for each in plan if each.positions[0] == 0)

    assert len({opponents(seed) for seed in "abc"}) == 3


@pytest.mark.parametrize(("format", "games_each"), [("tables", 4), ("round-robin", 4 * 2 * 5)])
def test_a_game_of_two_is_a_round_robin_only_if_it_says_so(format, games_each):
    game = open_game("rps")
    game.format = format
    seats = Counter(position for each in Plan.of(game, 6, 4, "duplicate", "seed") for position in each.positions)
    assert seats == dict.fromkeys(range(6), games_each)


@pytest.mark.parametrize(
    ("field", "wanted", "met"), [(12, 4, 4), (12, 3, 3), (12, 1, 1), (11, 3, 4), (5, 9, 4), (2, 1, 1)]
)
def test_each_meets_so_many_others_in_both_roles(field, wanted, met):
    plan = Plan(field, 2, 1, "duplicate", "seed", "round-robin", wanted)
    pairs = [fixture.positions for fixture in plan]
    assert len(set(pairs)) == len(pairs) == len(plan) == field * met
    assert {pair[::-1] for pair in pairs} == set(pairs)
    assert Counter(first for first, _ in pairs) == dict.fromkeys(range(field), met)
