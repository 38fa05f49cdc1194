"""Looking after a server: health, doctor, metrics, prune and backup."""
