from tests.support.databases import course

__all__ = ["course"]
