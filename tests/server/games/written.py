"""Games and agents as a TA and students would write them."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tests.server.web.support.visitors import Visitor
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import send

KUHN = Path(__file__).parents[3] / "examples" / "kuhn_poker.py"

POKER_AGENT = """\
from agent_sdk.games import GameAgent
class Mine(GameAgent):
    name = {name!r}
    def get_action(self, observation):
        return "bet" if observation.card in {cards!r} else "pass"
    def game_over(self, observation):
        print("over after", len(observation.moves), "moves", flush=True)
"""

_GAME = """\
from pydantic import Field
from agent_sdk import games

class Picker(games.GameAgent):
    def get_action(self, observation):
        return self.pick()

class One(Picker):
    name = "one"
    def pick(self):
        return 1

class Picking(games.State):
    def __init__(self, settings):
        self.settings, self.picks = settings, {}
    def to_move(self):
        return [] if self.picks else [0, 1]
    def observe(self, seat):
        return len(self.picks)
    def play(self, actions):
        assert self.settings.fails != "play", "in play"
        self.picks = dict(actions)
    def scores(self):
        assert self.settings.fails != "scores", "in scores"
        return [(self.picks[seat] or 0) * (2 if self.settings.double else 1) for seat in (0, 1)]

class Pick(games.Game):
    'Score what you pick.\\n\\n# Picking\\n\\n- **More** is better, <b>always</b>.'
    id = "ID"
    players = 2
    observation_type = action_type = int
    agent_type = Picker
    bots = (One,)
    limits = {"cpu_seconds": 3}
    class Settings(games.Settings):
        double: bool = Field(False, description="whether picks count twice")
        fails: str = "never"
    def start(self, chance):
        return Picking(self.settings)
    @classmethod
    def tell(cls, view):
        raise KeyError("in tell")
"""


def pick_game(game_id):
    """Its `tell` always fails, and so does the method that the setting `fails` names."""
    return _GAME.replace("ID", game_id)


def line_of(method):
    return next(number for number, line in enumerate(_GAME.splitlines(), 1) if f'"in {method}"' in line)


def picker(module):
    return f"from {module} import Picker\nclass Mine(Picker):\n    name = 'three'\n    def pick(self): return 3\n"


def submit(course, competition, login, code):
    """A new entrant's token, and the accepted submission."""
    token = course.entrant(login)
    answer = send(course, token, code, competition).json()
    assert answer.get("verdict") == "accepted", answer
    return token, answer


def page(course, path, token=ADMIN_TOKEN):
    with Visitor(course.url) as visitor:
        assert visitor.sign_in(token).is_success
        return visitor.get(path)


def store(data, statement):
    with closing(sqlite3.connect(data / "arena.db", timeout=30)) as database, database:
        database.execute(statement)


def install_game(folder, name):
    """Returns the folder for PYTHONPATH."""
    info = folder / "site" / f"{name}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[adx_arena.games]\n{name} = {name}:Pick\n")
    (info.parent / f"{name}.py").write_text(pick_game(name))
    return info.parent
