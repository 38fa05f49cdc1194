"""How often a Monopoly token rests on each field. It is a study with no agents, so it is no `Game`."""
