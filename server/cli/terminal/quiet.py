"""Keeping our own libraries out of an agent's log."""

import logging


def quiet_libraries() -> None:
    """An agent's `logging.basicConfig` sets the level of every logger that has none of its own."""
    for name in ("httpx", "httpcore", "asyncio", "alembic", "uvicorn"):
        logging.getLogger(name).setLevel(logging.WARNING)
