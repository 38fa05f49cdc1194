"""People, tokens, competitions and submissions."""
