"""A competition's dates: its opening, its slots, its deadlines and its final."""
