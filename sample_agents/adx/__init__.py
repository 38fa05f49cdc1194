"""Sample agents for the AdX games."""
