"""The names that a write-up may have in an upload."""

MEDIA_TYPES = {"writeup.md": "text/markdown", "writeup.pdf": "application/pdf"}


def is_writeup(filename: str) -> bool:
    return filename.lower() in MEDIA_TYPES
