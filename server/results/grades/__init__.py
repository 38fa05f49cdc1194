"""What staff take away to grade: a filled gradebook, and the entrants' code."""
