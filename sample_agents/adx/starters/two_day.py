"""An agent for the two-day AdX game. Try it with `arena test`, then make it better."""

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent


class MyAgent(TwoDaysTwoCampaignsAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        # There is no second campaign on day 1. Its budget depends on how well you served the first.
        campaign = self.get_second_campaign() or self.get_first_campaign()

        # You pay the next highest bid, not your own, and you go on buying until a limit stops you.
        bid = 0.8 * campaign.budget / campaign.reach
        limit = 0.8 * campaign.budget

        entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=limit)
        return TwoDaysBidBundle(day, campaign.id, day_limit=limit, bid_entries=[entry])
