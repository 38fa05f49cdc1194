"""Runs of agents that connect over HTTP."""
