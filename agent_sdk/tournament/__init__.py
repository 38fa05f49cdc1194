"""From a field of agents to standings."""
