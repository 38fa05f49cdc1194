"""The N-day game."""
