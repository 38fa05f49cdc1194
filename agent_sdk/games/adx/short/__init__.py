"""The one-day and two-day games."""
