"""Simple agents for the one-day game."""

from agent_sdk import OneDayAgent, OneDayBidBundle, SimpleBidEntry


class OneDayRandomBidder(OneDayAgent):
    """Bids a random share of what an impression is worth, in each user type of its campaign."""

    name = "random"

    def get_bid_bundle(self) -> OneDayBidBundle:
        campaign = self.get_campaign()
        worth = campaign.budget / campaign.reach
        user_types = campaign.market_segment.user_types
        entries = [SimpleBidEntry(user_type, self.rng.random() * worth, campaign.budget) for user_type in user_types]
        return OneDayBidBundle(campaign.id, campaign.budget, entries)


class OneDayTruthful(OneDayAgent):
    """Bids what an impression is worth, budget / reach, until the whole budget is spent."""

    name = "truthful"

    def get_bid_bundle(self) -> OneDayBidBundle:
        campaign = self.get_campaign()
        entry = SimpleBidEntry(campaign.market_segment, campaign.budget / campaign.reach, campaign.budget)
        return OneDayBidBundle(campaign.id, campaign.budget, [entry])


class OneDayShading(OneDayAgent):
    """Bids a share of what an impression is worth, and spends at most that share of its budget."""

    name = "shading"

    def __init__(self, share: float = 0.7) -> None:
        self.share = share

    def get_bid_bundle(self) -> OneDayBidBundle:
        campaign = self.get_campaign()
        limit = self.share * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, limit / campaign.reach, limit)
        return OneDayBidBundle(campaign.id, limit, [entry])
