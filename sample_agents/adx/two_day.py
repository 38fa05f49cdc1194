"""Simple agents for the two-day game, from the least to the most thoughtful."""

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent


class RandomBidder(TwoDaysTwoCampaignsAgent):
    """Bids a random share of what an impression is worth, in each user type of its campaign."""

    name = "random"

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        worth = campaign.budget / campaign.reach
        entries = [
            SimpleBidEntry(user_type, self.rng.random() * worth, campaign.budget)
            for user_type in campaign.market_segment.user_types
        ]
        return TwoDaysBidBundle(day, campaign.id, campaign.budget, entries)


class Truthful(TwoDaysTwoCampaignsAgent):
    """Bids what an impression is worth, budget / reach, until the whole budget is spent.

    That is the best bid in a single second-price auction. Here it wins often, but goes on buying after its reach.
    """

    name = "truthful"

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        entry = SimpleBidEntry(campaign.market_segment, campaign.budget / campaign.reach, campaign.budget)
        return TwoDaysBidBundle(day, campaign.id, campaign.budget, [entry])


class Shading(TwoDaysTwoCampaignsAgent):
    """Bids a share of what an impression is worth, and spends at most that share of its budget.

    It loses the dearest users, but keeps a margin whenever it meets its reach.
    """

    name = "shading"

    def __init__(self, share: float = 0.7) -> None:
        self.share = share

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        limit = self.share * campaign.budget
        entry = SimpleBidEntry(campaign.market_segment, limit / campaign.reach, limit)
        return TwoDaysBidBundle(day, campaign.id, limit, [entry])


class QualitySeeker(TwoDaysTwoCampaignsAgent):
    """Overdelivers on day 1, even at a loss, because the quality score multiplies the budget of day 2.

    Quality is worth nothing after that, so on day 2 it bids for profit alone.
    """

    name = "quality-seeker"

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign = self.get_second_campaign() or self.get_first_campaign()
        worth = campaign.budget / campaign.reach
        if day == 1:
            bid, limit = 1.05 * worth, 1.2 * campaign.budget
        else:
            bid, limit = 0.8 * worth, 0.7 * campaign.budget
        return TwoDaysBidBundle(day, campaign.id, limit, [SimpleBidEntry(campaign.market_segment, bid, limit)])
