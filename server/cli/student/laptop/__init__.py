"""Commands that need no course."""
