"""Agents for the N-day game."""

from agent_sdk import Campaign, NDaysNCampaignsAgent, OneDayBidBundle, SimpleBidEntry


class Plain(NDaysNCampaignsAgent):
    """Bids at random for campaigns. For impressions it bids its remaining budget divided by its remaining reach."""

    name = "plain"

    def get_campaign_bids(self, campaigns: tuple[Campaign, ...]) -> dict[Campaign, float]:
        return {campaign: self.rng.uniform(0.1, 1) * campaign.reach for campaign in campaigns}

    def get_ad_bids(self) -> list[OneDayBidBundle]:
        bundles = []
        for campaign in self.get_active_campaigns():
            reach_left = campaign.reach - self.get_cumulative_reach(campaign)
            budget_left = campaign.budget - self.get_cumulative_cost(campaign)
            if reach_left > 0 and budget_left > 0:
                entry = SimpleBidEntry(campaign.market_segment, budget_left / reach_left, budget_left)
                bundles.append(OneDayBidBundle(campaign.id, budget_left, [entry]))
        return bundles


class NDayRandomBidder(Plain):
    """Bids at random for campaigns, and a random share of an impression's worth for impressions."""

    name = "random"

    def get_ad_bids(self) -> list[OneDayBidBundle]:
        bundles = []
        for campaign in self.get_active_campaigns():
            limit = campaign.budget / (campaign.end_day - campaign.start_day + 1)
            entry = SimpleBidEntry(campaign.market_segment, self.rng.random() * campaign.budget / campaign.reach, limit)
            bundles.append(OneDayBidBundle(campaign.id, limit, [entry]))
        return bundles


class Careful(NDaysNCampaignsAgent):
    """Avoids crowded segments and guards its quality.

    Quality brings free campaigns at full price, so it is worth more than most campaigns on offer. This agent asks a
    high price for a campaign whose users others will want too, and pays a little over its budget to finish
    those that it holds.
    """

    name = "careful"

    def __init__(self) -> None:
        self.seen: list[Campaign] = []  # every offer goes to someone, who will then bid for its users

    def crowding(self, campaign: Campaign) -> float:
        """The share of the campaign's users that it and the other known campaigns need."""
        own_types = set(campaign.market_segment.user_types)
        needed = 0.0
        for other in {each.id: each for each in (*self.seen, *self.get_active_campaigns())}.values():
            shared_days = min(campaign.end_day, other.end_day) - max(campaign.start_day, other.start_day) + 1
            shared_users = sum(kind.average_size for kind in other.market_segment.user_types if kind in own_types)
            daily_share = other.reach / (other.end_day - other.start_day + 1) / other.market_segment.average_size
            needed += max(0, shared_days) * shared_users * daily_share
        return needed / (campaign.market_segment.average_size * (campaign.end_day - campaign.start_day + 1))

    def get_campaign_bids(self, campaigns: tuple[Campaign, ...]) -> dict[Campaign, float]:
        self.seen += campaigns
        return {
            campaign: self.clip_campaign_bid(campaign, (0.1 + 0.3 * self.crowding(campaign)) * campaign.reach)
            for campaign in campaigns
        }

    def get_ad_bids(self) -> list[OneDayBidBundle]:
        bundles = []
        for campaign in self.get_active_campaigns():
            wanted = 1.1 * campaign.reach - self.get_cumulative_reach(campaign)  # going past the reach raises quality
            if wanted > 0:
                bid = max(0.05, campaign.budget - self.get_cumulative_cost(campaign)) / wanted
                if self.get_current_day() == campaign.end_day:
                    bid *= 1.15  # a shortfall now would cost quality as well as revenue
                bid = min(bid, 1.5)
                entry = SimpleBidEntry(campaign.market_segment, bid, bid * wanted)
                bundles.append(OneDayBidBundle(campaign.id, bid * wanted, [entry]))
        return bundles
