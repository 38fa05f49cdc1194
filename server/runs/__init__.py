"""The schedule, playing a run, and what runs leave behind."""
