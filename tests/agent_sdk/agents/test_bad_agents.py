"""A bad agent among good ones: its owner learns the cause and the line, and nobody else is faulted."""

import runpy

import pytest

from agent_sdk import Fault, UsageError, simulate
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.player import Move
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from sample_agents import OneDayTruthful, Shading, Truthful

SOURCE = """\
import math, sys
from agent_sdk import *
class Bad(TwoDaysTwoCampaignsAgent):
    {method}:
        c = self.get_second_campaign() or self.get_first_campaign()
        segment, bid, limit, day_limit, id, count = MarketSegment.OLD, 1, 9, 9, c.id, 1
        {line}
        entries = [SimpleBidEntry(segment, bid, limit)] * count
        return TwoDaysBidBundle(day, id, day_limit, entries)
"""


@pytest.fixture
def write(tmp_path):
    def write(line="pass", method="def get_bid_bundle(self, day)"):
        (tmp_path / "bad.py").write_text(SOURCE.format(line=line, method=method))
        return tmp_path / "bad.py"

    return write


def play(agent):
    agents = {"bad": agent, "truthful": Truthful, "shading": Shading}
    return simulate("adx-two-day", agents, games=3, seed=1, settings={"players": 3, "users": 500})


def assert_alone_faulted(results, kind, cause, line):
    turns = [1, 2] if kind == "invalid" else [1]
    assert {row.name: row.faults for row in results.standings} == {"bad": 3 * len(turns), "truthful": 0, "shading": 0}
    for record in results.records:
        seat = record.agents.index("bad")
        assert [(f.seat, f.turn, f.kind, f.where) for f in record.faults] == [
            (seat, turn, kind, f"bad.py:{line}") for turn in turns
        ]
        assert cause in record.faults[0].message
        assert "agent_sdk/" not in (record.faults[0].traceback or "")
        assert record.scores[seat] == 0
        assert [[action is None for action in turn] for turn in record.actions] == [[s == seat for s in range(3)]] * 2


@pytest.mark.parametrize(
    ("code", "kind", "cause", "line"),
    [
        ("1 / 0", "exception", "ZeroDivisionError: division by zero", 7),
        ("import statistics; statistics.mean([])", "exception", "StatisticsError", 7),
        ("raise GeneratorExit", "exception", "GeneratorExit", 7),
        ("raise MemoryError", "limit", "out of memory", 7),
        ("sys.exit(3)", "exit", "sys.exit(3)", 7),
        ("c.budget = 1e9", "exception", "cannot assign to field 'budget'", 7),
        ("return None", "invalid", "returned None; it must return a TwoDaysBidBundle", 4),
        ("return {'day': day}", "invalid", "returned {'day': 1}", 4),
        ("bid = math.nan", "invalid", "the bid for OLD is nan", 8),
        ("bid = math.inf", "invalid", "the bid for OLD is inf", 8),
        ("bid = 10**400", "invalid", "the bid for OLD is inf", 8),
        ("bid = -1", "invalid", "the bid for OLD is -1", 8),
        ("bid = 1_000_001", "invalid", "at most 1,000,000", 8),
        ("bid = '1'", "invalid", "the bid for OLD is '1'", 8),
        ("segment = 'OLD'", "invalid", "must be a MarketSegment", 8),
        ("limit = math.nan", "invalid", "the spending limit for OLD is nan", 8),
        ("limit = -1", "invalid", "the spending limit for OLD is -1", 8),
        ("day_limit = None", "invalid", "the day limit is None", 9),
        ("day += 1", "invalid", "for day 2, but today is day 1", 9),
        ("id = 999", "invalid", "for campaign 999", 9),
        ("count = 257", "invalid", "257 entries", 9),
        ("return TwoDaysBidBundle(day, id, 9, [1])", "invalid", "each entry must be a SimpleBidEntry", 7),
        ("return TwoDaysBidBundle(day, id, 9, None)", "invalid", "bid_entries is None", 7),
    ],
)
def test_a_bad_turn(write, code, kind, cause, line):
    assert_alone_faulted(play(AgentFile(write(code))), kind, cause, line)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("def get_bid_bundel(self, day)", "has no method get_bid_bundle, but it has get_bid_bundel"),
        ("def get_bid_bundle(self)", "wrong parameters; write `def get_bid_bundle(self, day)`"),
        ("async def get_bid_bundle(self, day)", "can't be async"),
    ],
)
def test_a_bad_method(write, method, cause):
    assert_alone_faulted(play(runpy.run_path(str(write(method=method)))["Bad"]), "exception", cause, 4)


SUBCLASSED = """\
from agent_sdk import *
class Entry(SimpleBidEntry):
    def __init__(self, *values): {init}
    {member}
class Bad(TwoDaysTwoCampaignsAgent):
    def get_bid_bundle(self, day):
        c = self.get_second_campaign() or self.get_first_campaign()
        return TwoDaysBidBundle(day, c.id, 9, [Entry(MarketSegment.OLD, 1, 9)])
"""
SOUND = "super().__init__(*values)"


@pytest.mark.parametrize(
    ("init", "member", "cause", "line"),
    [
        ("pass", "", "AttributeError", 6),
        (SOUND, "bid = property(lambda self: 1 / 0, lambda self, value: None)", "ZeroDivisionError", 4),
        (SOUND, "bid = property(lambda self: self.bid, lambda self, value: None)", "RecursionError", 4),
        (SOUND, "bid = property(lambda self: __import__('sys').exit(3), lambda self, value: None)", "sys.exit(3)", 4),
        (SOUND, "bid = property(lambda self: 'high', lambda self, value: None)", "the bid for OLD is 'high'", 3),
        (SOUND, "def __getattribute__(self, name): raise KeyError(name)", "KeyError", 4),
    ],
)
def test_a_badly_subclassed_entry_is_an_invalid_action(tmp_path, init, member, cause, line):
    (tmp_path / "bad.py").write_text(SUBCLASSED.format(init=init, member=member))
    assert_alone_faulted(play(AgentFile(tmp_path / "bad.py")), "invalid", cause, line)


def test_a_syntax_error(write):
    assert_alone_faulted(play(AgentFile(write("bid = = 1"))), "exception", "SyntaxError", 7)


@pytest.mark.parametrize(
    "code", ["bid = 0", "bid = 1_000_000", "limit = day_limit = math.inf", "count = 0", "count = 256"]
)
def test_the_edges_of_the_rules_are_no_fault(write, code):
    assert [row.faults for row in play(AgentFile(write(code))).standings] == [0, 0, 0]


def test_an_invalid_bundle_loses_only_its_day(write):
    for record in play(AgentFile(write("bid = -1 if day == 1 else 1"))).records:
        assert [fault.turn for fault in record.faults] == [1]
        assert record.actions[1][record.agents.index("bad")]["bid_entries"]


def test_forcing_a_write_to_a_campaign_changes_nothing():
    class Forger(Truthful):
        def get_bid_bundle(self, day):
            bundle = super().get_bid_bundle(day)
            for field in ("budget", "reach"):
                object.__setattr__(self.get_second_campaign() or self.get_first_campaign(), field, 1)
            return bundle

    assert play(Forger).records == play(Truthful).records


def test_agents_with_equal_names_are_never_merged():
    rows = simulate("adx-two-day", [Truthful] * 4, games=3, seed=1, settings={"players": 3}).standings
    assert len({row.id for row in rows}) == 4
    assert [(row.name, row.games) for row in rows] == [("truthful", 3)] * 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"game": "adx-two-days"}, "did you mean adx-two-day"),
        ({"agents": [Truthful()] * 10}, "not an instance"),
        ({"agents": [dict] * 10}, "dict is not an agent"),
        ({"agents": [OneDayTruthful] * 10}, "needs a subclass of TwoDaysTwoCampaignsAgent"),
        ({"agents": Truthful}, "must be a list of classes"),
        ({"agents": [Truthful]}, "10 seats, but the field has only 1"),
        ({"games": 0}, "games is 0"),
        ({"seed": "x"}, "the seed is 'x'"),
        ({"dealing": "fair"}, "dealing is 'fair'"),
    ],
)
def test_wrong_usage_names_its_cause(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        simulate(**{"game": "adx-two-day", "agents": [Truthful] * 10, **arguments})


def test_retrying_forever_inside_an_except_block(write):
    retry = "try: {}['missing']\n        except KeyError: return self.get_bid_bundle(day)"
    results = play(AgentFile(write(retry)))
    assert {(fault.kind, fault.message[:14]) for record in results.records for fault in record.faults} == {
        ("exception", "RecursionError")
    }


def test_returning_a_fault_is_only_an_invalid_action(write):
    results = play(AgentFile(write("return Fault('timeout', None)")))
    assert_alone_faulted(results, "invalid", "it must return a TwoDaysBidBundle", 4)


def test_faults_in_every_round_are_all_counted_but_add_little_text():
    table = Table(named_game("kota", {"rounds": 50}), "0")
    for number in range(50):
        table.play({0: Move(0, Fault("invalid", f"cause {number}", traceback="long " * 1000)), 1: Move(0)})
    assert len(table.faults) == 50
    assert len({fault.message for fault in table.faults}) == 21
    assert not any(fault.traceback for fault in table.faults)
