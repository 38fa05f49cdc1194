"""Commands that talk to a course's server."""
