"""Reviews of entrants' agents: what would have gained them most in their recent runs."""
