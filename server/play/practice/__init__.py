"""Practices: a candidate and the playing version in the same hands, against the class."""
