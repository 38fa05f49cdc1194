"""Removing a person or a competition for good."""
