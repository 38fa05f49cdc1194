import pytest

from tests.server.games.written import KUHN, install_game, pick_game
from tests.support.servers import server_process


@pytest.fixture(scope="session")
def lab(tmp_path_factory, sandbox):
    """A server with two listed games, an installed one, and a listed file that fails. `.folder` holds the files."""
    folder = tmp_path_factory.mktemp("lab")
    (folder / "pick.py").write_text(pick_game("pick"))
    (folder / "broken.py").write_text("import math\nmath.sqrt(-1)\n")
    site = install_game(folder, "packaged")
    listed = f"{folder / 'broken.py'},{KUHN},{folder / 'pick.py'}"
    with server_process(folder / "data", ARENA_GAMES=listed, PYTHONPATH=str(site)) as course:
        course.folder = folder
        yield course
