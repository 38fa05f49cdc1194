"""Reading the rosters that staff already have, and importing them."""
