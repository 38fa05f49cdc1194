"""`adx-n-day`: campaign auctions and reputation."""

from collections.abc import Iterator

from agent_sdk.core.game import Plain, State
from agent_sdk.core.seeding import Seed
from agent_sdk.core.story import Cell
from agent_sdk.games.adx.game import AdxGame
from agent_sdk.games.adx.n_day import actions as n_day_actions
from agent_sdk.games.adx.n_day import explain as n_day_explain
from agent_sdk.games.adx.n_day.agent import NDayObservation, NDaysNCampaignsAgent
from agent_sdk.games.adx.n_day.state import NDayState, observe, seat_side
from agent_sdk.games.adx.settings import NDaySettings


class NDayGame(AdxGame):
    kind = "adx-n-day"
    about = "Ten days of bidding for campaigns as well as impressions, with a reputation to keep"
    rules = (
        "Each day, five campaigns go to a reverse auction: the lowest bid divided by the bidder's quality wins.",
        "A campaign pays its quality score times its budget when it ends, and moves the agent's quality halfway there.",
        "Each day an agent gets a free one-day campaign, with its quality as the chance.",
    )
    rules_version = 1
    agent_type = NDaysNCampaignsAgent
    observation_type = NDayObservation
    action_type = n_day_actions.PlainNDayAction
    settings_type = NDaySettings

    settings: NDaySettings

    check = staticmethod(n_day_actions.check_action)
    parse_action = staticmethod(n_day_actions.parse_action)
    tell = staticmethod(n_day_explain.tell_n_days)
    draw = staticmethod(n_day_explain.draw_n_days)

    def start(self, seed: Seed) -> State:
        return NDayState(self.settings, seed)

    def view(self, outcomes: Plain, seat: int) -> Plain:
        return {"days": [seat_side(day, seat) for day in outcomes["days"]]}

    @staticmethod
    def recall(view: Plain) -> Iterator[NDayObservation]:
        days = view["days"]
        for yesterday, today in zip([None, *days], days, strict=False):
            yield observe(len(days), yesterday, [own["campaign"] for own in today["campaigns"]], today["offers"])

    def columns(self, outcomes: Plain, seat: int) -> dict[str, Cell]:
        sides = [day["seats"][seat] for day in outcomes["days"]]
        results = [result for side in sides for result in side["campaigns"]]
        return {
            "campaigns": sum(result["quality"] is not None for result in results),
            "revenue": sum(result["revenue"] for result in results),
            "cost": sum(result["cost"] for result in results),
            "final_quality": sides[-1]["quality"],
        }
