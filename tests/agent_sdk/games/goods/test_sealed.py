"""`sealed-bid` and `gsvm`. Expected values are worked by hand from the rules."""

import math
import random
from collections import Counter
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from agent_sdk import SealedBidAgent, simulate
from agent_sdk.agents.player import Move
from agent_sdk.games import GameError, check_game
from agent_sdk.games.goods.sealed.agent import worth_of
from agent_sdk.games.goods.sealed.state import SealedState
from agent_sdk.games.registry import named_game
from agent_sdk.referee.record import seat_view
from agent_sdk.referee.table import Table
from sample_agents import MarginalValue, SealedEquilibrium, SealedTruthful

VALUES = {"A": 10.0, "B": 20.0, "C": 40.0}


def one_round(*bids, seed="0", **settings):
    table = Table(named_game("sealed-bid", {"players": len(bids), "rounds": 1} | settings), seed)
    table.state._values = [VALUES] * len(bids)
    table.play(dict(enumerate(bids)))
    return table


def warnings(table):
    return " ".join(seat_view(table.game, table.record("abc", "abc"), 0).tell().warnings)


@pytest.mark.parametrize(
    ("price", "prices", "scores"),
    [("first", {"A": 8, "B": 15, "C": 0}, [5, 2, 0]), ("second", {"A": 6, "B": 0, "C": 0}, [20, 4, 0])],
)
def test_a_contested_good_a_lone_bidder_and_an_unsold_good(price, prices, scores):
    table = one_round({"A": 6, "B": 15}, {"A": np.float32(8), "C": 0}, {"A": 3}, price=price)
    last = table.last_observation(1).last
    assert (last.won, last.prices, table.state.scores()) == (("A",), prices, scores)
    assert last.opponent_bids == ({"A": 3}, {"A": 6, "B": 15})


def test_a_tie_goes_by_lot_at_the_tied_bid():
    tables = [one_round({"A": 7}, {"A": 7}, {"A": 6}, seed=str(seed)) for seed in range(400)]
    scores = Counter(tuple(table.state.scores()) for table in tables)
    assert scores.keys() == {(3, 0, 0), (0, 3, 0)}
    assert 170 < scores[3, 0, 0] < 230


@pytest.mark.parametrize(
    ("kind", "worths"),
    [
        ("additive", [0, 10, 30, 70]),
        ("complements", [0, 10, 31.5, 77]),
        ("substitutes", [0, 10, 28.5, 63]),
        ("gsvm", [0, 10, 36, 98]),
        ("pairwise", [0, 10, 15, 10 * 0.5 * 1.5 + 20 * 0.5 * 1.2 + 40 * 1.5 * 1.2]),
    ],
)
def test_each_kind_of_worth(kind, worths):
    factors = {"AB": 0.5, "AC": 1.5, "BC": 1.2}
    assert [worth_of(goods, kind, VALUES, factors) for goods in ("", "A", "BA", "CAB")] == pytest.approx(worths)


@pytest.mark.parametrize(
    ("bids", "said"),
    [
        (None, "must return a dict"),
        ({"D": 1}, "the goods are A, B, C"),
        *(({"A": 5, "B": bad}, "the bid for B") for bad in (-1, math.nan, math.inf, 1_000_001, True, "3")),
    ],
)
def test_an_invalid_action_bids_nothing(bids, said):
    table = one_round(bids, {"A": 1})
    assert said in table.faults[0].message
    assert table.state.scores() == [0, 10]


def test_prices_alone_hide_the_bids():
    assert one_round({"A": 5}, {"A": 3}, information="prices").last_observation(1).last.opponent_bids is None


def test_the_field_s_own_mistakes_are_named():
    assert "paid more than a set was worth, and lost 2.00" in warnings(one_round({"A": 50}, {"A": 12}, {}))
    part = one_round({"A": 11, "B": 20.4}, {"B": 30}, {}, values="complements", price="first")
    assert "won part of a set at a loss, and lost 1.00" in warnings(part)
    assert "left 5.00 on the table" in warnings(one_round({"A": 8}, {"A": 3}, {}, price="first"))
    assert not warnings(one_round({"A": 8}, {"A": 3}, {}))


@pytest.mark.parametrize("game", ["sealed-bid", "gsvm"])
@pytest.mark.parametrize("price", ["first", "second"])
def test_a_good_has_one_winner_who_bid_most_and_pays_no_more(game, price):
    rng, table = random.Random(1), Table(named_game(game, {"rounds": 200, "price": price}), "1")
    while table.to_move:
        bids = [{good: rng.randrange(4) for good in seen.values} for seen in table.to_move.values()]
        table.play({seat: Move(own) for seat, own in enumerate(bids)})
        rounds = [table.state.observe(seat).last for seat in range(4)]
        for good, paid in rounds[0].prices.items():
            winners, highest = (
                [own[good] for own, it in zip(bids, rounds, strict=True) if good in it.won],
                max(own[good] for own in bids),
            )
            assert winners == ([highest] if highest else [])
            assert paid <= highest


@pytest.mark.parametrize(("price", "agent"), [("second", SealedTruthful), ("first", SealedEquilibrium)])
@pytest.mark.parametrize("bidders", [2, 4])
def test_revenue_equivalence(price, agent, bidders):
    settings = {"goods": 1, "rounds": 4000, "price": price, "players": bidders}
    record = simulate("sealed-bid", [agent] * bidders, games=1, seed=1, settings=settings, fixed_seats=True).records[0]
    prices = [sale["prices"]["A"] for sale in record.outcomes["rounds"]]
    assert fmean(prices) == pytest.approx(100 * (bidders - 1) / (bidders + 1), abs=1.2)  # three standard errors
    assert fmean(record.scores) == pytest.approx(100 / (bidders * (bidders + 1)), abs=0.6)


class Scaled(SealedBidAgent):
    def __init__(self, share):
        self.share = share

    def get_bids(self):
        return {good: self.share * value for good, value in self.get_values().items()}


@pytest.mark.parametrize(("price", "best"), [("second", 1), ("first", 0.75)])
def test_no_other_share_does_better_against_the_equilibrium(price, best):
    def score(share):
        field = [lambda: Scaled(share), *[lambda: Scaled(best)] * 3]
        settings = {"goods": 10, "rounds": 400, "price": price}
        return simulate("sealed-bid", field, games=1, seed=1, settings=settings, fixed_seats=True).records[0].scores[0]

    assert score(0.85 * best) < score(best) > score(1.15 * best)


def test_gsvm_s_roles_have_their_caps_and_go_round():
    results = simulate("gsvm", [SealedTruthful] * 4, games=4, seed=1, settings={"rounds": 150})
    assert len({(row["id"], row["role"]) for row in results.rows()}) == 16
    rounds = results.records[0].outcomes["rounds"]
    most = [
        [math.ceil(max(sale["values"][seat][good] for sale in rounds) / 5) * 5 for good in "ABCDEFGHI"]
        for seat in range(4)
    ]
    assert most == [
        [15, 15, 30, 30, 15, 15, 0, 0, 0],
        [20, 20, 40, 40, 20, 0, 20, 0, 0],
        [0, 40, 40, 20, 20, 0, 0, 20, 0],
        [20, 20, 0, 20, 20, 20, 0, 0, 20],
    ]


def test_the_marginal_value_of_an_additive_good_is_its_value():
    record = simulate("sealed-bid", [MarginalValue] * 4, games=1, seed=1, settings={"rounds": 5}).records[0]
    assert all(row["bid"] == pytest.approx(row["value"]) for row in record.rows())


@pytest.mark.parametrize("game", ["sealed-bid", "gsvm"])
@pytest.mark.slow
def test_the_check_finds_another_bidder_s_values(game, monkeypatch):
    honest = SealedState.observe

    def leaky(self, seat):
        return replace(honest(self, seat), factors=self._values[seat - 1])

    monkeypatch.setattr(SealedState, "observe", leaky)
    with pytest.raises(GameError, match="no observation holds another seat's secret"):
        check_game(game, settings={"rounds": 3})


def test_an_agent_reads_its_role_and_the_factors():
    told = []

    class Reader(SealedBidAgent):
        def get_bids(self):
            told.append((self.get_role(), self.get_factors(), self.get_values(), self.get_worth("AB")))
            return {}

    options = {"games": 1, "seed": 1, "dealing": "independent"}
    simulate("gsvm", [Reader] * 4, settings={"rounds": 1}, **options)
    assert sorted(role for role, *_ in told) == ["national", "regional 1", "regional 2", "regional 3"]
    told.clear()
    simulate("sealed-bid", [Reader] * 2, settings={"players": 2, "goods": 2, "values": "pairwise"}, **options)
    assert told
    for role, factors, values, worth in told:
        assert (role, worth) == ("bidder", pytest.approx((values["A"] + values["B"]) * factors["AB"]))
