import pytest

from tests.server.games.written import KUHN, pick_game
from tests.support.servers import server_process


@pytest.fixture(scope="session")
def lab(tmp_path_factory, sandbox):
    """A server with two listed games, an installed one, and a listed file that fails. `.folder` holds the files."""
    folder = tmp_path_factory.mktemp("lab")
    (folder / "pick.py").write_text(pick_game("pick"))
    (folder / "broken.py").write_text("import math\nmath.sqrt(-1)\n")
    info = folder / "site" / "packaged-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: packaged\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[adx_arena.games]\npackaged = packaged:Pick\n")
    (info.parent / "packaged.py").write_text(pick_game("packaged"))
    listed = f"{folder / 'broken.py'},{KUHN},{folder / 'pick.py'}"
    with server_process(folder / "data", ARENA_GAMES=listed, PYTHONPATH=str(info.parent)) as course:
        course.folder = folder
        yield course
