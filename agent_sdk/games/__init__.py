"""The rules, one folder a game family."""
