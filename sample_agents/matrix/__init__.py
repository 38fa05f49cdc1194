"""Sample agents for matrix games."""
