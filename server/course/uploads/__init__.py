"""Code that is sent to the server: versions, baselines and practices."""
