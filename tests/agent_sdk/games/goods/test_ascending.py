"""`lsvm`. Expected values are worked by hand from the rules."""

import random
from dataclasses import replace

import pytest

from agent_sdk import AscendingAgent, compare, simulate
from agent_sdk.games import GameError, check_game
from agent_sdk.games.goods.ascending.agent import Hand
from agent_sdk.games.goods.ascending.grid import GOODS, groups, worth_of
from agent_sdk.games.goods.ascending.state import AscendingState
from agent_sdk.games.registry import named_game
from agent_sdk.referee.record import seat_view
from agent_sdk.referee.table import Table
from sample_agents import Cautious, Straightforward

TENS = dict.fromkeys(GOODS, 10.0)


@pytest.fixture
def table():
    table = Table(named_game("lsvm"), "0")
    table.state._hands[1] = Hand("regional", "B", TENS)
    return table


def play(table, **bids):
    """Seats are s0 to s5. Gives the round as seat 0 sees it."""
    table.play({seat: bids.get(f"s{seat}", {}) for seat in range(6)})
    return table.state.observe(0).last


def warnings(table, seat):
    return " ".join(seat_view(table.game, table.record("abcdef", "abcdef"), seat).tell().warnings)


def test_groups_touch_along_an_edge_and_not_across_rows():
    assert list(groups("FGNMAH")) == [["A", "G", "H", "M", "N"], ["F"]]
    assert list(groups("AHO")) == [["A"], ["H"], ["O"]]


def test_a_set_is_worth_the_sum_of_its_groups():
    assert worth_of("ABCD", "regional", TENS) == pytest.approx(40 * 1.8)
    assert worth_of("ABCDEFGHIJ", "national", TENS) == pytest.approx(100 * 2.6)
    assert worth_of("ABCDR", "regional", TENS) == pytest.approx(72 + 10.7588, abs=1e-4)  # 1.6 / (1 + e^3) = 0.07588


def test_values_follow_the_roles():
    within_two = {"A": "ABCGHM", "I": "BCDGHIJKNOP", "R": "FKLPQR"}
    hands = [Table(named_game("lsvm"), str(seed)).state._hands for seed in range(40)]
    assert all(3 <= value <= 9 for own in hands for value in own[0].values.values())
    regional = [hand for own in hands for hand in own[1:]]
    assert {hand.home for hand in regional} == set(GOODS)
    for hand in (each for each in regional if each.home in within_two):
        assert "".join(good for good, value in hand.values.items() if 3 <= value <= 20) == within_two[hand.home]
        assert sum(value == 0 for value in hand.values.values()) == 18 - len(within_two[hand.home])


def test_prices_holders_and_the_ending(table):
    seen = play(table, s0={"A": 5, "B": 2}, s1={"A": 3, "C": 0.05}, s2={"A": 1})
    assert (seen.holders, seen.prices["A"], seen.prices["B"], seen.prices["C"]) == ({"A": 0, "B": 0}, 3, 0.1, 0)
    assert table.state.observe(1).last.dropped == ("C",)
    seen = play(table, s1={"A": 3.1})  # the holder's old bid of 5 no longer counts
    assert (seen.holders, seen.prices["A"], seen.prices["B"]) == ({"A": 1, "B": 0}, 3.1, 0.1)
    assert table.state.observe(2).last.holders == {"A": 5, "B": 4}
    seen = play(table, s3={"D": 4}, s4={"D": 4})
    assert seen.holders["D"] in (3, 4) and seen.prices["D"] == 4
    play(table, s2={"A": 3.15})
    assert not table.to_move and not table.faults
    assert table.state.scores()[1] == pytest.approx(10.7588 - 3.1, abs=1e-4)
    assert "dropped in 1 of 4 rounds, first for C in round 1" in warnings(table, 1)


def test_ten_increments_make_one(table):
    price = 0.0
    for turn in range(10):
        price = play(table, **{f"s{turn % 2}": {"A": price + 0.1}}).prices["A"]
    assert price == 1
    assert table.to_move


def test_a_loss_is_told_apart_from_half_a_group(table):
    play(table, s1={"A": 20, "B": 20, "R": 30}, s2={"A": 15, "B": 25, "R": 12})
    play(table)
    assert "won part of a set at a loss: it paid 15.00 for A, worth 10.76 without B" in warnings(table, 1)
    assert "paid more than a set was worth: it paid 12.00 for R" in warnings(table, 1)


def test_an_endless_war_stops_at_the_hidden_round():
    class Endless(AscendingAgent):
        def get_bids(self):
            return {"A": len(self.get_history()) + 1}

    lengths = [len(each.actions) for each in simulate("lsvm", [Endless] * 6, games=3, seed=1, fixed_seats=True).records]
    assert len(set(lengths)) == 3
    assert all(1000 <= length <= 2000 for length in lengths)


def test_prices_never_fall_and_nobody_pays_above_their_bid(table):
    rng, before, standing = random.Random(1), dict.fromkeys(GOODS, 0.0), {}
    for _ in range(300):
        bids = {
            f"s{seat}": {good: max(0, before[good] + rng.randrange(-1, 4) / 10) for good in rng.sample(GOODS, 5)}
            for seat in range(6)
        }
        seen = play(table, **bids)
        for good, price in seen.prices.items():
            if price != before[good]:
                assert price >= before[good] + 0.1 - 1e-9
                standing[good] = seen.holders[good], bids[f"s{seen.holders[good]}"][good]
        assert {good: holder for good, (holder, _) in standing.items()} == seen.holders
        assert all(seen.prices[good] <= bid + 1e-9 for good, (_, bid) in standing.items())
        before = seen.prices


@pytest.mark.slow
def test_minding_the_risk_wins_by_more_than_the_margin():
    result = compare(
        "lsvm", Straightforward, Cautious, [Straightforward] * 5, games=180, seed=1, settings={"increment": 1}
    )
    assert result.verdict == "the second is better"


def test_the_check_finds_another_bidder_s_values(monkeypatch):
    honest = AscendingState.observe

    def leaky(self, seat):
        seen = honest(self, seat)
        return replace(seen, hand=seen.hand and replace(seen.hand, values=self._hands[seat - 1].values))

    monkeypatch.setattr(AscendingState, "observe", leaky)
    with pytest.raises(GameError, match="no observation holds another seat's secret"):
        check_game("lsvm", settings={"increment": 5})


def test_an_agent_reads_its_role_home_and_groups():
    told = []

    class Reader(AscendingAgent):
        def get_bids(self):
            told.append((self.get_role(), self.get_home(), self.get_values(), self.get_groups("ABR")))
            return {}

    simulate("lsvm", [Reader] * 6, games=1, seed=1, dealing="independent")
    assert sorted(role for role, *_ in told) == ["national"] + ["regional"] * 5
    for role, home, values, touching in told:
        assert home is None if role == "national" else values[home] >= 3
        assert touching == [["A", "B"], ["R"]]
