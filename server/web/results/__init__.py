"""The pages of what runs leave: standings, agents, games and the market."""
