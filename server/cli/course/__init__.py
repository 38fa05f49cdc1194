"""`arena course`."""
