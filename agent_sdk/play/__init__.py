"""The referee, and everything that turns games into standings."""
