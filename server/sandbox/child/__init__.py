"""The confined side: the helper, and the child that it forks for each seat."""
