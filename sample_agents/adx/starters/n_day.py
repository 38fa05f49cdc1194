"""An agent for the N-day AdX game. Try it with `arena test`, then make it better."""

from agent_sdk import Campaign, NDaysNCampaignsAgent, OneDayBidBundle, SimpleBidEntry


class MyAgent(NDaysNCampaignsAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_campaign_bids(self, campaigns: tuple[Campaign, ...]) -> dict[Campaign, float]:
        # The lowest bid, divided by its bidder's quality, wins. Leave out the campaigns that you don't want.
        return {campaign: self.clip_campaign_bid(campaign, 0.6 * campaign.reach) for campaign in campaigns}

    def get_ad_bids(self) -> list[OneDayBidBundle]:
        bundles = []
        for campaign in self.get_active_campaigns():
            # Falling short of the reach lowers your quality, and with it your chance of new campaigns.
            reach_left = campaign.reach - self.get_cumulative_reach(campaign)
            if reach_left > 0:
                bid = 0.9 * campaign.budget / campaign.reach
                entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=bid * reach_left)
                bundles.append(OneDayBidBundle(campaign.id, day_limit=bid * reach_left, bid_entries=[entry]))
        return bundles
