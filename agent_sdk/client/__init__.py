"""Talking to a server: the wire models, the HTTP client and the live-play loop."""
