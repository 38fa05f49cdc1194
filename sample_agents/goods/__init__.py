"""Agents for the auctions of goods."""
