"""`adx-one-day` and `adx-two-day`: each seat holds one one-day campaign a day."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.hindsight import Hindsight, PastGame
from agent_sdk.core.documents.story import Cell
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.adx.engine.auction import Order, play_day
from agent_sdk.games.adx.engine.bids import PlainBundle, check_bundle, parse_bundle
from agent_sdk.games.adx.engine.campaigns import draw_campaign, load_campaign
from agent_sdk.games.adx.engine.outcomes import PlainCampaign
from agent_sdk.games.adx.explain import user_type_rows
from agent_sdk.games.adx.game import AdxGame
from agent_sdk.games.adx.outbid import beaten_in
from agent_sdk.games.adx.settings import ShortSettings
from agent_sdk.games.adx.short import explain
from agent_sdk.games.adx.short.agents import AdxObservation, OneDayAgent, TwoDaysTwoCampaignsAgent
from agent_sdk.games.adx.short.encoding import ShortEncoding
from agent_sdk.games.adx.short.hindsight import look_back
from agent_sdk.games.adx.short.outcomes import (
    Day,
    Outcomes,
    SeatDay,
    View,
    day_report,
    orders_of,
    seat_days,
    settle,
)
from agent_sdk.games.adx.standing_bids import Orders


def _observation(past: Sequence[SeatDay], today: PlainCampaign | None) -> AdxObservation:
    reports = tuple(map(day_report, past))
    campaigns = [report.campaign for report in reports] + ([load_campaign(today)] if today else [])
    return AdxObservation(len(past) + 1, tuple(campaigns), past[-1]["quality"] if past else 1.0, reports)


class ShortState(State):
    def __init__(self, settings: ShortSettings, days: int, chance: Chance) -> None:
        self._settings = settings
        self._last_day = days
        self._chance = chance
        self._days: list[Day] = []
        self._campaigns = self._draw(1)

    def _draw(self, day: int) -> list[PlainCampaign]:
        settings, first = self._settings, (day - 1) * self._settings.players + 1
        return self._chance.private(lambda rng, seat: draw_campaign(rng, settings, first + seat, day), "campaigns", day)

    def to_move(self) -> range:
        return range(self._settings.players if len(self._days) < self._last_day else 0)

    def observe(self, seat: int) -> AdxObservation:
        return _observation(seat_days(self._days, seat), self._campaigns[seat] if self.to_move() else None)

    def play(self, actions: Mapping[int, PlainBundle | None]) -> None:
        day = len(self._days) + 1
        orders = [Order(seat, c["market_segment"], actions[seat]) for seat, c in enumerate(self._campaigns)]
        users, bought = play_day(orders, self._settings, self._chance.seed, day)
        results = [settle(*each, self._settings) for each in zip(self._campaigns, bought, strict=True)]
        self._days.append({"day": day, "users": users, "seats": results})
        if day < self._last_day:
            self._campaigns = self._draw(day + 1)
            for campaign, result in zip(self._campaigns, results, strict=True):
                campaign["budget"] *= result["quality"]

    def scores(self) -> list[float]:
        return [sum([day["seats"][seat]["profit"] for day in self._days]) for seat in range(self._settings.players)]

    def outcomes(self) -> Outcomes:
        return {"days": self._days}


class _ShortGame(AdxGame):
    Settings = ShortSettings
    observation_type = AdxObservation
    action_type = PlainBundle
    encoding = ShortEncoding()
    days: ClassVar[int]

    parse_action = staticmethod(parse_bundle)
    tell = tell_with_actions = staticmethod(explain.tell_short_game)
    _as_handed_in = staticmethod(orders_of)
    draw = staticmethod(explain.draw_short_game)

    def start(self, chance: Chance) -> State:
        return ShortState(self.settings, self.days, chance)

    @staticmethod
    def inform(agent: OneDayAgent, observation: AdxObservation) -> None:
        agent._arena_observation = observation

    def view(self, outcomes: Outcomes, seat: int) -> View:
        days = seat_days(outcomes["days"], seat)
        return {"revenue": self.settings.revenue, "days": days, "outbid": self._outbid(outcomes, seat)}

    @staticmethod
    def recall(view: View) -> Iterator[AdxObservation]:
        return (_observation(view["days"][:past], today["campaign"]) for past, today in enumerate(view["days"]))

    @staticmethod
    def rows(view: View) -> Iterator[dict[str, Cell]]:
        beaten = beaten_in(view)
        return (row for day in view["days"] for row in user_type_rows(day_report(day), beaten))

    @staticmethod
    def _orders(day: Day) -> Orders:
        return enumerate(day["seats"])

    def hindsight(self, games: Iterable[PastGame]) -> list[Hindsight]:
        return look_back(games, self.settings)

    def columns(self, outcomes: Outcomes, seat: int) -> dict[str, Cell]:
        columns: dict[str, Cell] = {}
        for day in seat_days(outcomes["days"], seat):
            for key in ("market_segment", "reach", "budget"):
                columns[f"day{day['day']}_{key}"] = day["campaign"][key]
            for fact in ("impressions", "cost", "quality", "profit"):
                columns[f"day{day['day']}_{fact}"] = day[fact]
        return columns


class OneDayGame(_ShortGame):
    """Buy impressions at auction for one campaign, for one day."""

    id = "adx-one-day"
    bots = tuple(f"sample_agents:OneDay{name}" for name in ("RandomBidder", "Truthful", "Shading"))
    starter = "sample_agents.adx.starters.one_day"
    agent_type = OneDayAgent
    days = 1

    @staticmethod
    def ask(agent: OneDayAgent, observation: AdxObservation) -> Any:
        return agent.get_bid_bundle()

    @staticmethod
    def check(observation: AdxObservation, action: Any) -> PlainBundle:
        return check_bundle(action, 1, (observation.campaigns[0].id,), "OneDayBidBundle")


class TwoDayGame(_ShortGame):
    """Two days and two campaigns; the quality of day 1 sets the budget of day 2."""

    id = "adx-two-day"
    bots = tuple(f"sample_agents:{name}" for name in ("RandomBidder", "Truthful", "Shading", "QualitySeeker"))
    other_samples = ("sample_agents:Planner",)  # it thinks too long to fill seats
    starter = "sample_agents.adx.starters.two_day"
    agent_type = TwoDaysTwoCampaignsAgent
    days = 2

    @staticmethod
    def ask(agent: TwoDaysTwoCampaignsAgent, observation: AdxObservation) -> Any:
        return agent.get_bid_bundle(observation.day)

    @staticmethod
    def check(observation: AdxObservation, action: Any) -> PlainBundle:
        return check_bundle(action, observation.day, (observation.campaigns[-1].id,), "TwoDaysBidBundle")
