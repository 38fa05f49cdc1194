"""What the AdX games share: users, campaigns, bids and a day of auctions."""
