"""Where jobs are played: local processes, or a cluster."""
