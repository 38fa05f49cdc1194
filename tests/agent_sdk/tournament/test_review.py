"""Reviews: gains against agents that are really changed, and the statistics on gains that are known."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import stats

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent, simulate
from agent_sdk.core.errors import UsageError
from agent_sdk.games import Hindsight, PastGame, Tweak
from agent_sdk.games.registry import named_game
from agent_sdk.tournament.explain_review import tell_verdict
from agent_sdk.tournament.review import review_games
from sample_agents import QualitySeeker, RandomBidder, Shading, Truthful


class Bidder(TwoDaysTwoCampaignsAgent):
    def __init__(self, changed_day=None, bid_factor=1, limit_factor=1, limit=0.7):
        self.changed_day, self.factors, self.limit = changed_day, (bid_factor, limit_factor), limit

    def get_bid_bundle(self, day):
        campaign = self.get_second_campaign() or self.get_first_campaign()
        bids, limits = self.factors if day == self.changed_day else (1, 1)
        bid, limit = campaign.budget / campaign.reach * bids, self.limit * campaign.budget * limits
        return TwoDaysBidBundle(day, campaign.id, limit, [SimpleBidEntry(campaign.market_segment, bid, limit / 2)])


def played(agent, games=8, **settings):
    field = [agent, Truthful, Truthful, Shading, QualitySeeker, RandomBidder]
    settings = {"players": len(field)} | settings
    records = simulate("adx-two-day", field, games=games, seed=3, settings=settings, fixed_seats=True).records
    return named_game("adx-two-day", settings), [PastGame(it.seed, it.actions, it.outcomes, 0) for it in records]


def own(games, day, key):
    return np.array([each.outcomes["days"][day - 1]["seats"][0][key] for each in games])


@pytest.mark.parametrize("settings", [{}, {"revenue": "sigmoid", "limit_scope": "user-type", "reserve": 0.6}])
def test_on_the_last_day_each_gain_is_what_the_changed_agent_gains(settings):
    game, games = played(Bidder, **settings)
    _, last = game.hindsight(games)
    assert (len(last.tweaks), last.estimate) == (23, None)
    assert np.abs(last.gains).max() > 100
    for tweak, gains in zip(last.tweaks, np.transpose(last.gains), strict=True):
        _, changed = played(partial(Bidder, 2, **tweak.values), **settings)
        assert gains == pytest.approx(own(changed, 2, "profit") - own(games, 2, "profit"), abs=1e-6), tweak.words


def test_day_one_adds_the_change_in_quality_at_one_price():
    game, games = played(Bidder, 60)
    first, _ = game.hindsight(games)
    tweak = [each.words for each in first.tweaks].index("bid 50% more, with 50% more limit")
    _, changed = played(partial(Bidder, 1, 1.5, 1.5), 60)
    rest = np.transpose(first.gains)[tweak] - (own(changed, 1, "profit") - own(games, 1, "profit"))
    quality = own(changed, 1, "quality") - own(games, 1, "quality")
    worth = rest.sum() / quality.sum()
    assert rest == pytest.approx(worth * quality, abs=1e-6)
    assert worth == pytest.approx(own(games, 2, "profit").sum() / own(games, 1, "quality").sum(), rel=0.3)
    assert f"0.1 of quality as {worth / 10:.0f} " in first.estimate


def test_an_agent_that_only_faults_has_nothing_to_gain():
    game, games = played(partial(Bidder, limit=math.nan), 10)
    review = review_games(game, enumerate(games))
    assert (review.suggestions, review.hidden_gain) == ([], 0)


def test_without_a_limit_its_factor_is_left_alone():
    game, games = played(partial(Bidder, limit=math.inf), 40)
    suggestions = review_games(game, enumerate(games)).suggestions
    assert {each["limit_factor"] for each in suggestions} == {1}
    assert all(each["bid_factor"] < 1 for each in suggestions)


def review_of(gains, games_a_deal=1, **circumstances):
    """Of a game whose gains are given."""
    game = named_game("adx-one-day")
    tweaks = [Tweak(f"change {number}", {"number": number}) for number in range(len(gains[0]))]
    game.hindsight = lambda games: [Hindsight(1, tweaks, [gains[each] for each in games], circumstances)]
    return review_games(game, ((number // games_a_deal, number) for number in range(len(gains))))


def test_one_half_chooses_and_the_other_measures_by_deals():
    """Change 0 is best on the even deals, which choose. Change 1 gains only on the odd ones, and so is never seen."""
    measured = [10, 12, 9, 15, 11, 13]
    gains = [row for each in measured for row in ([90, -1], [110, -1], [each - 5, 500], [each + 5, 500])]
    (best,) = review_of(gains, games_a_deal=2).suggestions
    low, high = stats.ttest_1samp(measured, 0).confidence_interval()
    assert (best["number"], best["gain"], best["margin"]) == pytest.approx((0, np.mean(measured), (high - low) / 2))


def test_a_small_sure_gain_is_not_crowded_out_by_large_noisy_ones():
    gains = [
        [*noisy, 10 + number % 3]
        for number, noisy in enumerate([(900, 800), (-700, -800), (-700, -600), (700, 800)] * 5)
    ]
    assert [each["number"] for each in review_of(gains).suggestions] == [2]


def test_the_best_of_many_changes_that_gain_nothing_is_seldom_suggested():
    chance = np.random.default_rng(0)
    reviews = [review_of(chance.normal(0, 100, (30, 20))) for _ in range(200)]
    assert sum(bool(each.suggestions) for each in reviews) <= 10
    quiet = next(each for each in reviews if not each.suggestions)
    assert f"A gain of up to {quiet.hidden_gain:.0f} a game could still be hiding" in tell_verdict(quiet).notes[0]


def test_a_hidden_gain_is_seldom_larger_than_it_says():
    chance = np.random.default_rng(1)
    assert sum(review_of(chance.normal([-50, 15], 100, (20, 2))).hidden_gain < 15 for _ in range(200)) <= 10


def test_a_gain_is_broken_down_only_where_each_group_has_five_deals():
    sizes = [100, 100, 200, 200, 300, 300] * 5
    (best,) = review_of([[size] for size in sizes], size=sizes, rare=[0] * 28 + [1, 1]).suggestions
    found = [(each["by"], each["group"], each["gain"]) for each in best["breakdown"]]
    assert found == [("size", "up to 170", 100), ("size", "170 to 230", 200), ("size", "over 230", 300)]


def test_too_few_deals_give_no_figure():
    review = review_of([[5.0]] * 90, games_a_deal=10)
    assert (review.games, review.deals, review.suggestions, review.changes, review.hidden_gain) == (90, 9, [], [], None)


@pytest.mark.parametrize(("name", "why"), [("prisoners-dilemma", "always defecting"), ("adx-n-day", "later campaigns")])
def test_a_game_whose_rivals_react_says_why_it_has_none(name, why):
    with pytest.raises(UsageError, match=f"{name} has no review: .*{why}"):
        review_games(named_game(name), [])
