"""LTI 1.3: the campus's LMS as a way to sign in, a source of the roster, and a place that releases go."""
