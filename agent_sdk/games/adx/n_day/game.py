"""`adx-n-day`: campaign auctions and reputation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agent_sdk.core.chance import Chance
from agent_sdk.core.documents.story import Cell
from agent_sdk.core.protocol.rules import State
from agent_sdk.games.adx.engine.auction import Order
from agent_sdk.games.adx.explain import user_type_rows
from agent_sdk.games.adx.game import AdxGame
from agent_sdk.games.adx.n_day import actions, explain
from agent_sdk.games.adx.n_day.agent import NDayAction, NDayObservation, NDaysNCampaignsAgent
from agent_sdk.games.adx.n_day.encoding import NDayEncoding
from agent_sdk.games.adx.n_day.outcomes import Day, Outcomes, View, seat_day
from agent_sdk.games.adx.n_day.state import NDayState, day_reports, observe
from agent_sdk.games.adx.outbid import beaten_in
from agent_sdk.games.adx.settings import NDaySettings
from agent_sdk.games.adx.standing_bids import Orders


class NDayGame(AdxGame):
    """Ten days of bidding for campaigns as well as impressions, with a reputation to keep."""

    id = "adx-n-day"
    bots = ("sample_agents:Plain", "sample_agents:NDayRandomBidder", "sample_agents:Careful")
    starter = "sample_agents.adx.starters.n_day"
    agent_type = NDaysNCampaignsAgent
    observation_type = NDayObservation
    action_type = actions.PlainNDayAction
    Settings = NDaySettings
    encoding = NDayEncoding()
    market_by_day = False
    why_no_hindsight = (
        "a review plays a day again with only your bids changed, and here those would also change your later "
        "campaigns, and what your rivals do about them"
    )

    check = staticmethod(actions.check_action)
    parse_action = staticmethod(actions.parse_action)
    tell = tell_with_actions = staticmethod(explain.tell_n_days)
    draw = staticmethod(explain.draw_n_days)

    def start(self, chance: Chance) -> State:
        return NDayState(self.settings, chance)

    @staticmethod
    def inform(agent: NDaysNCampaignsAgent, observation: NDayObservation) -> None:
        agent._arena_observation = observation
        agent._arena_reports = (*agent._arena_reports, *observation.reports) if observation.day > 1 else ()

    @staticmethod
    def ask(agent: NDaysNCampaignsAgent, observation: NDayObservation) -> NDayAction:
        bundles: Any = agent.get_ad_bids()
        if isinstance(bundles, Iterable) and not isinstance(bundles, Mapping | str):
            bundles = list(bundles)  # here, so that an exception in a generator is the agent's
        bids: Any = agent.get_campaign_bids(observation.offers)
        return NDayAction(bundles, dict(bids) if isinstance(bids, Mapping) else bids)

    def view(self, outcomes: Outcomes, seat: int) -> View:
        return {"days": [seat_day(day, seat) for day in outcomes["days"]], "outbid": self._outbid(outcomes, seat)}

    @staticmethod
    def recall(view: View) -> Iterator[NDayObservation]:
        days = view["days"]
        for yesterday, today in zip([None, *days], days, strict=False):
            yield observe(len(days), yesterday, [own["campaign"] for own in today["campaigns"]], today["offers"])

    @staticmethod
    def rows(view: View) -> Iterator[dict[str, Cell]]:
        beaten = beaten_in(view)
        return (row for day in view["days"] for report in day_reports(day) for row in user_type_rows(report, beaten))

    @staticmethod
    def _orders(day: Day) -> Orders:
        return [(seat, order) for seat, side in enumerate(day["seats"]) for order in side["campaigns"]]

    @staticmethod
    def _as_handed_in(day: Day, actions: Sequence[Any]) -> list[Order]:
        bundles = {each["campaign_id"]: each for action in actions if action for each in action["ad_bids"]}
        held = [(seat, each["campaign"]) for seat, side in enumerate(day["seats"]) for each in side["campaigns"]]
        return [Order(seat, campaign["market_segment"], bundles.get(campaign["id"])) for seat, campaign in held]

    def columns(self, outcomes: Outcomes, seat: int) -> dict[str, Cell]:
        sides = [day["seats"][seat] for day in outcomes["days"]]
        results = [result for side in sides for result in side["campaigns"]]
        return {
            "campaigns": sum(result["quality"] is not None for result in results),
            "revenue": sum(result["revenue"] for result in results),
            "cost": sum(result["cost"] for result in results),
            "final_quality": sides[-1]["quality"],
        }
