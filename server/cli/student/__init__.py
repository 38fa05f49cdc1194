"""Students' commands."""
