"""SDK values as students pickle them into a submission. It uses public names only, so any release can run it.

`python pickled.py FOLDER` writes them there, as `values.pickle.gz` and as a submission that reads such a table.
"""

import gzip
import pickle
import sys
import zipfile
from pathlib import Path

import agent_sdk as sdk
import sample_agents

AGENT = """\
import pickle
from agent_sdk import *
BIDS = pickle.loads(open("bids.pickle", "rb").read())
class Trained(OneDayAgent):
    def get_bid_bundle(self):
        campaign = self.get_campaign()
        entry = SimpleBidEntry(campaign.market_segment, BIDS[campaign.market_segment], campaign.budget)
        return OneDayBidBundle(campaign.id, campaign.budget, [entry])
"""


def trained(game, agent, **settings):
    """An agent object at the end of a game, with all that it was shown."""
    made = []
    sdk.simulate(game, {"a": lambda: made.append(agent()) or made[-1], "b": agent}, games=1, seed=1, settings=settings)
    return made[-1]


def values():
    segment = sdk.MarketSegment.FEMALE_OLD
    campaign, entry = sdk.Campaign(1, segment, 100, 100.0), sdk.SimpleBidEntry(segment, 0.5, 40)
    bundle, pair = sdk.OneDayBidBundle(1, 50, [entry]), [sample_agents.TitForTat, sample_agents.RandomPlayer]
    bidders, two = [sample_agents.Truthful, sample_agents.Shading], {"players": 2}
    learner = trained("kota", sample_agents.Proportional, rounds=5)
    return {
        "table": {each: place / 26 for place, each in enumerate(sdk.MarketSegment)},
        "bundles": [bundle, sdk.TwoDaysBidBundle(2, 1, 50, [entry])],
        "reports": sdk.simulate_day([campaign], [bundle], seed=1),
        "q-values": {sdk.Round(0, 3.0, 0.0, (1,)): [0.5, 0.25]},
        "view": learner.game,
        "fault": sdk.Fault("invalid", "no"),
        "comparison": sdk.compare("rps", *pair, pair, games=2, seed=1, settings={"rounds": 3}),
        "study": sdk.simulate_monopoly("dice", games=2, rounds=2, seed=1),
        "classes": [getattr(sample_agents, name) for name in ("Planner", "Careful", "OneDayShading", "Grim")],
        "results": [
            sdk.simulate("rps", pair, games=2, seed=1, settings={"rounds": 3}),
            sdk.simulate("adx-two-day", bidders, games=1, seed=1, settings=two),
            sdk.simulate("adx-n-day", [sample_agents.Plain] * 3, games=1, seed=1, settings={"players": 3, "days": 2}),
        ],
        "agents": [
            learner,
            trained("adx-two-day", sample_agents.Shading, **two),
            trained("adx-n-day", sample_agents.Careful, days=2, **two),
        ],
    }


def store(folder):
    found = values()
    (folder / "values.pickle.gz").write_bytes(gzip.compress(pickle.dumps(found), mtime=0))
    with zipfile.ZipFile(folder / "pickled-adx-one-day.zip", "w") as archive:
        archive.writestr("agent.py", AGENT)
        archive.writestr("bids.pickle", pickle.dumps(found["table"]))


if __name__ == "__main__":
    store(Path(sys.argv[1]))
