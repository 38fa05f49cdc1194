"""What a request meets before its route: limits on connections and on bodies."""
