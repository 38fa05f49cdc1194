"""Routes that need a staff token."""
