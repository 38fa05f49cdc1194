"""The suite that every game must pass. It plays games, so unlike its neighbours it stands above the referee."""
