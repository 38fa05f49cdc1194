"""`sealed-bid` and `gsvm`."""
