import copy
import dataclasses
import math
import pickle
import random

import numpy as np
import pytest

from agent_sdk import (
    Campaign,
    MarketSegment,
    OneDayBidBundle,
    SimpleBidEntry,
    TwoDaysBidBundle,
    UsageError,
    market_segment_subset,
    quality_score,
)
from agent_sdk.games.adx.engine.bids import check_bundle
from agent_sdk.games.adx.engine.campaigns import draw_campaign
from agent_sdk.games.adx.settings import AdxSettings
from agent_sdk.games.registry import open_game
from tests.agent_sdk.games.adx.plain_auction import WEIGHTS, covers

OLD = MarketSegment.OLD
ENTRY = SimpleBidEntry(OLD, 0.5, 10)
VALUES = [ENTRY, Campaign(1, OLD, 5, 5.0), OneDayBidBundle(1, 9, [ENTRY]), TwoDaysBidBundle(1, 1, math.inf, [ENTRY])]


def test_segments_are_sets_of_user_types():
    types = {segment: {name for name in WEIGHTS if covers(segment.name, name)} for segment in MarketSegment}
    assert sorted(map(len, types.values())) == [1] * 8 + [2] * 12 + [4] * 6
    assert MarketSegment.FEMALE_OLD.average_size == 2808
    for segment, names in types.items():
        assert {user_type.name for user_type in segment.user_types} == names
        assert segment.average_size == sum(WEIGHTS[name] for name in names)
        for other in MarketSegment:
            assert market_segment_subset(segment, other) == (types[other] <= names)


def draws(**options):
    chance, settings = random.Random(1), AdxSettings(**options)
    campaigns = [draw_campaign(chance, settings, 1, 1) for _ in range(2000)]
    assert all(campaign["budget"] == campaign["reach"] for campaign in campaigns)
    return {(campaign["market_segment"], campaign["reach"]) for campaign in campaigns}


@pytest.mark.parametrize("users", [1, 777, 10_000, 100_000])
def test_a_reach_is_rounded_down_exactly_and_is_at_least_one(users):
    narrow = [segment for segment in MarketSegment if len(segment.user_types) <= 2]
    reaches = {(s.name, max(1, s.average_size * users * tenths // 100_000)) for s in narrow for tenths in (3, 5, 7)}
    assert draws(users=users) == reaches


def test_a_reach_loses_nothing_to_floating_point():
    assert math.floor(19_800 * 0.57) == 11_285  # one short
    assert ("FEMALE_YOUNG_LOW_INCOME", 11_286) in draws(users=100_000, reach_factors=[0.57])


def test_the_quality_curve():
    found = [quality_score(impressions, 1000) for impressions in (0, 500, 1000, 1e12)]
    assert found == pytest.approx([0, 0.22078, 0.99996, 1.38442], abs=1e-5)
    with pytest.raises(UsageError, match="the reach is 0"):
        quality_score(1, 0)


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_values_are_immutable_hashable_and_can_be_copied(value):
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    copies = [copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value)), dataclasses.replace(value)]
    assert {value, type(value)(**fields), *copies} == {value}
    for name in fields:
        with pytest.raises(AttributeError):
            setattr(value, name, 0)


@pytest.mark.parametrize("collect", [list, tuple, set, iter, np.array, lambda entries: dict.fromkeys(entries).keys()])
def test_bundles_take_numpy_numbers_and_any_iterable(collect):
    entry = SimpleBidEntry(OLD, np.float32(0.5), np.int64(10))
    bundle = TwoDaysBidBundle(np.int8(1), np.int64(1), np.float64("inf"), collect([entry]))
    assert bundle == VALUES[-1]
    assert type(SimpleBidEntry(OLD, np.where(True, 0.5, 1), 10).bid) is float
    assert check_bundle(bundle, 1, (1,), "bundle") == {
        "day": 1,
        "campaign_id": 1,
        "day_limit": None,
        "bid_entries": [{"market_segment": "OLD", "bid": 0.5, "spending_limit": 10}],
    }


def test_a_bundle_does_not_follow_the_list_that_made_it():
    entries = [ENTRY]
    bundle = OneDayBidBundle(1, 9, entries)
    entries.clear()
    assert bundle.bid_entries == (ENTRY,)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("reserv", 1, "did you mean reserve"),
        ("players", 0, "players: .* greater than or equal to 1"),
        ("users", 2.5, "users: .* integer"),
        ("reserve", -1, "reserve: .* greater than or equal to 0"),
        ("reserve", math.nan, "reserve: .* finite"),
        ("reach_factors", [], "reach_factors: .* at least 1"),
        ("reach_factors", "0.3,0", "reach_factors.1: .* greater than 0"),
        ("limit_scope", "day", "'entry' or 'user-type'"),
        ("revenue", "cubic", "'linear' or 'sigmoid'"),
    ],
)
def test_a_bad_setting_is_named(key, value, cause):
    with pytest.raises(UsageError, match=cause):
        open_game("adx-two-day", {key: value})


def test_settings_may_be_text_as_on_the_command_line():
    settings = open_game("adx-one-day", {"players": "3", "reach_factors": "[0.2, 1]"}).settings
    assert (settings.players, settings.reach_factors) == (3, (0.2, 1))
