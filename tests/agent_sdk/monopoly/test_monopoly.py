import numpy as np
import pytest

from agent_sdk import UsageError, simulate_monopoly
from agent_sdk.monopoly.board import SCENARIOS, Switches, landings
from agent_sdk.monopoly.simulation import Piles
from agent_sdk.monopoly.study import exact_shares
from tests.agent_sdk.monopoly.plain_loop import after_card, play_games

# Allowances in points of percent, for games of 2,000 rounds.
START_ON_GO = 0.005
CUT_PILES = 0.04


def column(study, name):
    return np.array([getattr(field, name) for field in study.fields])


@pytest.mark.parametrize(
    ("switches", "figures"),
    [
        (SCENARIOS["dice"], dict.fromkeys(range(1, 41), 2.5)),
        (SCENARIOS["jail"], {11: 5.000, 18: 2.797, 31: 0}),
        (SCENARIOS["doubles"], {11: 5.330, 18: 2.822}),
        (SCENARIOS["cards"], {11: 6.210, 25: 3.185, 1: 3.090, 8: 0.865}),
        (Switches(jail=True, cards=True), {11: 5.887, 25: 3.187, 1: 3.107}),
    ],
)
def test_the_exact_figures_hold_to_three_decimals(switches, figures):
    shares = 100 * exact_shares(switches)
    assert {field: round(shares[field - 1], 3) for field in figures} == figures
    assert shares.sum() == pytest.approx(100)


@pytest.mark.parametrize(
    "options",
    [
        *({"scenario": name} for name in SCENARIOS),
        {"shuffle": "full"},
        {"doubles": False},
        {"scenario": "dice", "doubles": True},
        {"jail": False},
    ],
    ids=str,
)
def test_long_games_agree_with_the_chain(options):
    study = simulate_monopoly(**options, players=1, games=1000, rounds=2000)
    errors = column(study, "margin") / 1.962
    allowance = START_ON_GO + CUT_PILES * (study.cards and "shuffle" not in options)
    assert (abs(column(study, "simulated") - column(study, "exact")) <= 4 * errors + allowance).all()
    assert errors.max() < 0.02


def test_short_games_and_their_margins_agree_with_the_plain_loop():
    visits = np.array(play_games(3000, players=3, rounds=10))
    shares = visits.sum(axis=0) / visits.sum()
    errors = 100 * (visits - np.outer(visits.sum(axis=1), shares)).std(axis=0) / visits.sum(axis=1).mean() / 3000**0.5
    study = simulate_monopoly(players=3, games=3000, rounds=10)
    assert (abs(column(study, "simulated") - 100 * shares) <= 4 * 2**0.5 * errors).all()
    assert column(study, "margin") == pytest.approx(1.96 * errors, rel=0.15)
    assert study.visits == pytest.approx(visits.sum(), rel=0.01)


@pytest.mark.parametrize(("field", "pile"), [(3, 0), (18, 0), (34, 0), (8, 1), (23, 1), (37, 1)])
def test_each_card_from_each_field_that_draws_it(field, pile):
    table = landings(SCENARIOS["cards"])
    expected = [after_card(field, card) for card in range(1, 17)]
    assert table.pile[field - 1] == pile
    assert list(table.rest[field - 1] + 1) == expected
    assert list(table.jailed[field - 1]) == [target == 11 for target in expected]


def test_just_visiting_does_not_end_a_turn():
    assert not landings(SCENARIOS["cards"]).jailed[10].any()


@pytest.mark.parametrize("shuffle", ["cut", "full"])
def test_a_pile_gives_all_sixteen_cards_before_it_repeats(shuffle):
    piles, games = Piles(200, shuffle, np.random.default_rng(1)), np.arange(200)
    drawn = np.array([piles.draw(games, games % 2) for _ in range(32)], dtype=int).T
    assert (np.sort(drawn[:, :16]) == np.arange(16)).all()
    assert (drawn[:, :16] == drawn[:, 16:]).all()
    assert len(set(drawn[:, 0])) == 16
    assert (np.diff(drawn) % 16 == 1).all() == (shuffle == "cut")


def test_the_seed_decides_and_batches_add_up():
    first, again, other = (simulate_monopoly(games=10_001, rounds=1, players=1, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert first.visits == pytest.approx(10_001 * (1 + 1 / 6 + 1 / 36), rel=0.02)
    assert simulate_monopoly(games=1).fields[0].margin is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"games": 0}, "games is 0"),
        ({"rounds": -1}, "rounds is -1"),
        ({"players": 2.5}, "whole number"),
        ({"games": 10**12}, "from 1 to 10,000,000"),
        ({"games": 10**7, "rounds": 10**5}, "the limit is"),
        ({"games": 1, "players": 100, "rounds": 10**6}, "the limit is"),
        ({"scenario": "card"}, "no scenario"),
        ({"shuffle": "riffle"}, "'cut' or 'full'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(UsageError, match=cause):
        simulate_monopoly(**options)
