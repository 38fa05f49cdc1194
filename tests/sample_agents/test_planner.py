from functools import partial
from types import SimpleNamespace

import pytest

from agent_sdk import simulate
from sample_agents import Planner, RandomBidder, Shading, Truthful
from sample_agents.adx.planner import with_limit


@pytest.mark.parametrize(
    "settings",
    [{}, {"users": 1}, {"users": 40_000}, {"reserve": 0.8}, {"revenue": "sigmoid", "limit_scope": "user-type"}],
)
def test_it_plays_without_faults(settings):
    field = [partial(Planner, tables=2), Shading, Truthful]
    results = simulate("adx-two-day", field, games=6, seed=1, settings=settings | {"players": 3})
    assert [fault for record in results.records for fault in record.faults] == []


@pytest.mark.slow
def test_it_beats_random_bidders():
    """The close rivals take hundreds of games to tell apart, which benchmarks/laptop/ladder.py plays."""
    field = {"planner": partial(Planner, tables=5)} | {f"random {number}": RandomBidder for number in range(9)}
    best = simulate("adx-two-day", field, games=60, seed=1).standings[0]
    assert best.name == "planner"
    assert best.lead > best.margin


@pytest.mark.parametrize(("limit", "expected"), [(0, (0, 0)), (25, (50, 25)), (70, (120, 70)), (999, (300, 250))])
def test_what_a_limit_would_have_done(limit, expected):
    """100 users at $0.50, then 200 at $1."""
    report = SimpleNamespace(impressions=300, prices=[(0.0, 0.25, 0.5), (0.5, 1.0, 1.0)])
    assert with_limit(report, limit) == pytest.approx(expected)
