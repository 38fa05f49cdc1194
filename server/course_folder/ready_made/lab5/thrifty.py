"""A baseline: bids most of an impression's worth, but stops well short of its budget."""

from agent_sdk import OneDayAgent, OneDayBidBundle, SimpleBidEntry


class Thrifty(OneDayAgent):
    name = "thrifty"

    def get_bid_bundle(self):
        campaign = self.get_campaign()
        bid = 0.8 * campaign.budget / campaign.reach
        limit = 0.6 * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return OneDayBidBundle(campaign.id, day_limit=limit, bid_entries=[entry])
