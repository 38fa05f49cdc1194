"""`arena test`: games against bots, and a forecast of what an upload would do."""
