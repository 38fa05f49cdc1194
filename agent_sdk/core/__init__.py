"""What every game shares: the game protocol, Agent, errors and seeding."""
