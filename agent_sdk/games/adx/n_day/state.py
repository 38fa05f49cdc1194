"""One game of `adx-n-day` in progress."""

import statistics
from collections.abc import Mapping, Sequence
from random import Random

from agent_sdk.core.chance import Chance
from agent_sdk.core.game import State
from agent_sdk.core.plain import Plain
from agent_sdk.games.adx.market.auction import Order, play_day
from agent_sdk.games.adx.market.campaigns import PlainCampaign, draw_campaign, load_campaign, quality_score
from agent_sdk.games.adx.market.reports import DayReport, load_report
from agent_sdk.games.adx.n_day.agent import NDayObservation
from agent_sdk.games.adx.n_day.campaign_auction import award, in_range
from agent_sdk.games.adx.settings import NDaySettings

OFFERS_A_DAY = 5
LENGTHS = (1, 2, 3)


def day_reports(day: Plain) -> tuple[DayReport, ...]:
    """From one seat's side of a day."""
    return tuple(
        [load_report(day["day"], load_campaign(own["campaign"]), day["users"], own) for own in day["campaigns"]]
    )


def observe(
    days: int, yesterday: Plain, campaigns: Sequence[PlainCampaign], offers: Sequence[PlainCampaign]
) -> NDayObservation:
    """`yesterday` is the seat's side of the day before, or None on day 1."""
    today = tuple(map(load_campaign, campaigns)), tuple(map(load_campaign, offers))
    if yesterday is None:
        return NDayObservation(1, days, 1.0, 0.0, *today, ())
    return NDayObservation(
        yesterday["day"] + 1, days, yesterday["quality"], yesterday["profit"], *today, day_reports(yesterday)
    )


def seat_side(day: Plain, seat: int) -> Plain:
    return {"day": day["day"], "users": day["users"], "offers": day["offers"], **day["seats"][seat]}


class NDayState(State):
    def __init__(self, settings: NDaySettings, chance: Chance) -> None:
        self._settings = settings
        self._chance = chance
        self._seats = range(settings.players)
        self._days: list[Plain] = []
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
        yesterday = seat_side(self._days[-1], seat) if self._days else None
        return observe(self._settings.days, yesterday, self._active[seat], self._offers)

    def play(self, given: Mapping[int, Plain]) -> None:
        day = len(self._days) + 1
        actions = [given[seat] or {"ad_bids": [], "campaign_bids": []} for seat in self._seats]
        users, sides = self._buy_impressions(day, actions)
        # Before settling, which changes the qualities that the agents knew when they bid.
        won = self._award_campaigns(day, actions, sides)
        for seat, side in enumerate(sides):
            self._settle(day, seat, side)
        self._days.append({"day": day, "users": users, "offers": self._offers, "seats": sides})
        free = self._free_campaigns(day + 1) if self.to_move() else [[] for _ in self._seats]
        for seat in self._seats:
            self._active[seat] = [c for c in self._active[seat] if c["end_day"] > day] + free[seat] + won[seat]
        self._offers = self._draw_offers(day + 1)

    def _buy_impressions(self, day: int, actions: Sequence[Plain]) -> tuple[list[int], list[Plain]]:
        bundles = [{bundle["campaign_id"]: bundle for bundle in action["ad_bids"]} for action in actions]
        held = [(seat, campaign) for seat in self._seats for campaign in self._active[seat]]
        orders = [Order(seat, c["market_segment"], bundles[seat].get(c["id"])) for seat, c in held]
        users, results = play_day(orders, self._settings, self._chance.seed, day)
        sides: list[Plain] = [{"campaigns": [], "campaign_bids": []} for _ in self._seats]
        for (seat, campaign), result in zip(held, results, strict=True):
            result["campaign"] = campaign
            sides[seat]["campaigns"].append(result)
        return users, sides

    def _award_campaigns(self, day: int, actions: Sequence[Plain], sides: Sequence[Plain]) -> list[list[PlainCampaign]]:
        chance = self._chance.stream("campaign ties", day)
        given = [{bid["campaign_id"]: bid["bid"] for bid in action["campaign_bids"]} for action in actions]
        won: list[list[PlainCampaign]] = [[] for _ in self._seats]
        for offer in self._offers:
            bids = {seat: own[offer["id"]] for seat, own in enumerate(given) if offer["id"] in own}
            winner, budget = award(offer["reach"], bids, self._qualities, chance.random()) or (None, 0.0)
            for seat, bid in bids.items():
                result = "won" if seat == winner else "lost" if in_range(bid, offer["reach"]) else "dropped"
                own = {"campaign_id": offer["id"], "bid": bid, "result": result}
                sides[seat]["campaign_bids"].append(own | {"budget": budget if seat == winner else None})
            if winner is not None:
                won[winner].append(offer | {"budget": budget})
        return won

    def _settle(self, day: int, seat: int, side: Plain) -> None:
        scores = []
        for result in side["campaigns"]:
            campaign = result["campaign"]
            total = self._impressions[campaign["id"]] = self._impressions.get(campaign["id"], 0) + result["impressions"]
            result["total_impressions"], result["quality"], result["revenue"] = total, None, 0.0
            if campaign["end_day"] == day:
                scores.append(quality_score(total, campaign["reach"]))
                result["quality"], result["revenue"] = scores[-1], scores[-1] * campaign["budget"]
            self._profits[seat] += result["revenue"] - result["cost"]
        if scores:
            self._qualities[seat] = (self._qualities[seat] + statistics.fmean(scores)) / 2
        side["quality"], side["profit"] = self._qualities[seat], self._profits[seat]

    def _free_campaigns(self, day: int) -> list[list[PlainCampaign]]:
        """One is drawn for every seat, so that whether one seat gets its own never shifts another's."""

        def draw(rng: Random, seat: int) -> list[PlainCampaign]:
            campaign = draw_campaign(rng, self._settings, self._id(day, seat), day)
            return [campaign] if rng.random() < self._qualities[seat] else []

        return self._chance.private(draw, "campaigns", day)

    def scores(self) -> list[float]:
        return list(self._profits)

    def outcomes(self) -> Plain:
        return {"days": self._days}
