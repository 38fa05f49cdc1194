"""A run's market: what its whole field paid or chose, with no names."""
