"""Readers of game files."""
