"""Grades: the draft, marks and releases, and what staff take away to grade with."""
