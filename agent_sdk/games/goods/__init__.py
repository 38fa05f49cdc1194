"""Auctions of goods. They use only the public game protocol, as a course's own game would."""
