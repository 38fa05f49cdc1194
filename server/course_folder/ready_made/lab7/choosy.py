"""A baseline: asks a good price for campaigns, and pays what it takes to finish those that it holds."""

from agent_sdk import NDaysNCampaignsAgent, OneDayBidBundle, SimpleBidEntry


class Choosy(NDaysNCampaignsAgent):
    name = "choosy"

    def get_campaign_bids(self, campaigns):
        return {each: self.clip_campaign_bid(each, 0.6 * each.reach) for each in campaigns}

    def get_ad_bids(self):
        bundles = []
        for campaign in self.get_active_campaigns():
            missing = campaign.reach - self.get_cumulative_reach(campaign)
            if missing > 0:
                bid = 0.9 * campaign.budget / campaign.reach
                entry = SimpleBidEntry(campaign.market_segment, bid=bid, spending_limit=bid * missing)
                bundles.append(OneDayBidBundle(campaign.id, day_limit=bid * missing, bid_entries=[entry]))
        return bundles
