"""Running uploaded code. Only confining it needs Linux."""
