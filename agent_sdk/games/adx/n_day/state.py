"""One game of `adx-n-day` in progress."""

import statistics
from collections.abc import Mapping, Sequence
from random import Random

from agent_sdk.core.chance import Chance
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.adx.engine.auction import Order, play_day
from agent_sdk.games.adx.engine.campaigns import draw_campaign, load_campaign, quality_score
from agent_sdk.games.adx.engine.outcomes import OrderResult, PlainCampaign
from agent_sdk.games.adx.engine.reports import DayReport, load_report
from agent_sdk.games.adx.n_day.actions import PlainNDayAction
from agent_sdk.games.adx.n_day.agent import NDayObservation
from agent_sdk.games.adx.n_day.campaign_auction import award, in_range
from agent_sdk.games.adx.n_day.outcomes import CampaignBid, Day, Outcomes, Result, SeatDay, Side, seat_day
from agent_sdk.games.adx.settings import NDaySettings

OFFERS_A_DAY = 5
LENGTHS = (1, 2, 3)

_Bought = list[tuple[PlainCampaign, OrderResult]]


def day_reports(day: SeatDay) -> tuple[DayReport, ...]:
    return tuple(
        [load_report(day["day"], load_campaign(own["campaign"]), day["users"], own) for own in day["campaigns"]]
    )


def observe(
    days: int, yesterday: SeatDay | None, campaigns: Sequence[PlainCampaign], offers: Sequence[PlainCampaign]
) -> NDayObservation:
    """`yesterday` is the seat's side of the day before, or None on day 1."""
    today = tuple(map(load_campaign, campaigns)), tuple(map(load_campaign, offers))
    if yesterday is None:
        return NDayObservation(1, days, 1.0, 0.0, *today, ())
    return NDayObservation(
        yesterday["day"] + 1, days, yesterday["quality"], yesterday["profit"], *today, day_reports(yesterday)
    )


class NDayState(State):
    def __init__(self, settings: NDaySettings, chance: Chance) -> None:
        self._settings = settings
        self._chance = chance
        self._seats = range(settings.players)
        self._days: list[Day] = []
        self._qualities = [1.0] * settings.players
        self._profits = [0.0] * settings.players
        self._impressions: dict[int, int] = {}
        self._active = chance.private(self._first_campaigns, "campaigns", 1)
        self._offers = self._draw_offers(1)

    def _id(self, start_day: int, place: int) -> int:
        """By day and place, so that an id says nothing about how many campaigns others hold."""
        return start_day * 1000 + place + 1

    def _first_campaigns(self, rng: Random, seat: int) -> list[PlainCampaign]:
        return [draw_campaign(rng, self._settings, self._id(1, seat), 1, min(rng.choice(LENGTHS), self._settings.days))]

    def _draw_offers(self, day: int) -> list[PlainCampaign]:
        chance, players = self._chance.stream("offers", day), self._settings.players
        drawn = [
            draw_campaign(chance, self._settings, self._id(day + 1, players + place), day + 1, chance.choice(LENGTHS))
            for place in range(OFFERS_A_DAY)
        ]
        return [campaign for campaign in drawn if campaign["end_day"] <= self._settings.days]

    def to_move(self) -> range:
        return self._seats if len(self._days) < self._settings.days else range(0)

    def observe(self, seat: int) -> NDayObservation:
        yesterday = seat_day(self._days[-1], seat) if self._days else None
        return observe(self._settings.days, yesterday, self._active[seat], self._offers)

    def play(self, given: Mapping[int, PlainNDayAction | None]) -> None:
        day = len(self._days) + 1
        actions = [given[seat] or PlainNDayAction(ad_bids=[], campaign_bids=[]) for seat in self._seats]
        users, bought = self._buy_impressions(day, actions)
        # Before settling, which changes the qualities that the agents knew when they bid.
        won, bids = self._award_campaigns(day, actions)
        sides = [self._settle(day, seat, bought[seat], bids[seat]) for seat in self._seats]
        self._days.append({"day": day, "users": users, "offers": self._offers, "seats": sides})
        free = self._free_campaigns(day + 1) if self.to_move() else [[] for _ in self._seats]
        for seat in self._seats:
            self._active[seat] = [c for c in self._active[seat] if c["end_day"] > day] + free[seat] + won[seat]
        self._offers = self._draw_offers(day + 1)

    def _buy_impressions(self, day: int, actions: Sequence[PlainNDayAction]) -> tuple[list[int], list[_Bought]]:
        bundles = [{bundle["campaign_id"]: bundle for bundle in action["ad_bids"]} for action in actions]
        held = [(seat, campaign) for seat in self._seats for campaign in self._active[seat]]
        orders = [Order(seat, c["market_segment"], bundles[seat].get(c["id"])) for seat, c in held]
        users, results = play_day(orders, self._settings, self._chance.seed, day)
        in_order = iter(results)
        return users, [[(campaign, next(in_order)) for campaign in own] for own in self._active]

    def _award_campaigns(
        self, day: int, actions: Sequence[PlainNDayAction]
    ) -> tuple[list[list[PlainCampaign]], list[list[CampaignBid]]]:
        chance = self._chance.stream("campaign ties", day)
        given = [{bid["campaign_id"]: bid["bid"] for bid in action["campaign_bids"]} for action in actions]
        won: list[list[PlainCampaign]] = [[] for _ in self._seats]
        told: list[list[CampaignBid]] = [[] for _ in self._seats]
        for offer in self._offers:
            bids = {seat: own[offer["id"]] for seat, own in enumerate(given) if offer["id"] in own}
            winner, budget = award(offer["reach"], bids, self._qualities, chance.random()) or (None, 0.0)
            for seat, bid in bids.items():
                own: CampaignBid = {"campaign_id": offer["id"], "bid": bid, "result": "lost", "budget": None}
                if seat == winner:
                    own["result"], own["budget"] = "won", budget
                    won[seat].append({**offer, "budget": budget})
                elif not in_range(bid, offer["reach"]):
                    own["result"] = "dropped"
                told[seat].append(own)
        return won, told

    def _settle(self, day: int, seat: int, bought: _Bought, bids: list[CampaignBid]) -> Side:
        results: list[Result] = []
        for campaign, own in bought:
            total = self._impressions[campaign["id"]] = self._impressions.get(campaign["id"], 0) + own["impressions"]
            score = quality_score(total, campaign["reach"]) if campaign["end_day"] == day else None
            pay = 0.0 if score is None else score * campaign["budget"]
            results.append({**own, "campaign": campaign, "total_impressions": total, "quality": score, "revenue": pay})
            self._profits[seat] += pay - own["cost"]
        if scores := [result["quality"] for result in results if result["quality"] is not None]:
            self._qualities[seat] = (self._qualities[seat] + statistics.fmean(scores)) / 2
        quality, profit = self._qualities[seat], self._profits[seat]
        return {"campaigns": results, "campaign_bids": bids, "quality": quality, "profit": profit}

    def _free_campaigns(self, day: int) -> list[list[PlainCampaign]]:
        """One is drawn for every seat, so that whether one seat gets its own never shifts another's."""

        def draw(rng: Random, seat: int) -> list[PlainCampaign]:
            campaign = draw_campaign(rng, self._settings, self._id(day, seat), day)
            return [campaign] if rng.random() < self._qualities[seat] else []

        return self._chance.private(draw, "campaigns", day)

    def scores(self) -> list[float]:
        return list(self._profits)

    def outcomes(self) -> Outcomes:
        return {"days": self._days}
