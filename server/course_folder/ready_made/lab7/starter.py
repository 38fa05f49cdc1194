"""N days of AdX. This agent asks for every campaign, and bids too little to serve them."""

from agent_sdk import NDaysNCampaignsAgent, OneDayBidBundle, SimpleBidEntry


class MyAgent(NDaysNCampaignsAgent):
    name = "my-agent"  # what the leaderboard calls you

    def get_campaign_bids(self, campaigns):
        # The lowest bid, divided by its bidder's quality, wins. Leave out the campaigns that you don't want.
        return {each: self.clip_campaign_bid(each, 0.3 * each.reach) for each in campaigns}

    def get_ad_bids(self):
        bundles = []
        for campaign in self.get_active_campaigns():
            missing = campaign.reach - self.get_cumulative_reach(campaign)
            if missing > 0:
                # Falling short of the reach lowers your quality, and with it your chance of new campaigns.
                bid = 0.3 * campaign.budget / campaign.reach
                entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=bid * missing)
                bundles.append(OneDayBidBundle(campaign.id, day_limit=bid * missing, bid_entries=[entry]))
        return bundles
