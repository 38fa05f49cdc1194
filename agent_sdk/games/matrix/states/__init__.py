"""Matrix games with several states, of which only some players are told before they move."""
