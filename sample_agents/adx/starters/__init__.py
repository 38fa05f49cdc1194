"""The files that `arena new` writes, one for each kind of game."""
