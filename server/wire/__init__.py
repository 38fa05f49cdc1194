"""The bodies of requests and replies. Commands import them too, so they need no database or web framework."""
