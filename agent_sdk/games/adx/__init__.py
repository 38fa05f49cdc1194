"""The AdX ad-auction games."""
