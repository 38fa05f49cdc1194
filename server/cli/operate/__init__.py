"""Commands for the machines that run a course."""
