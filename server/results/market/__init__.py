"""The market: what a whole field paid or chose, with no names."""
