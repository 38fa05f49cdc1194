"""For a file in a folder that tests both databases, whose own subject doesn't depend on the database."""

import pytest


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'arena.db'}"
