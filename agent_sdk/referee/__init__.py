"""The Table, its turn loop, records and replay."""
