"""Playing a run, and writing it down."""
