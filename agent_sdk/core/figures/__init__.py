"""Arithmetic that games and tournaments share."""
