"""Runs and trials of uploaded agents."""
