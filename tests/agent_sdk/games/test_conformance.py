"""Each check of the suite rejects a game that has the mistake it is for."""

import json
import re

import pytest

from agent_sdk import simulate
from agent_sdk.games import GameError, check_game
from agent_sdk.games.conformance.suite import run_checks
from agent_sdk.games.registry import open_game
from tests.support.games import KUHN
from tests.support.servers import arena

AUCTION = """\
import random
from dataclasses import dataclass
from agent_sdk.games import *

@dataclass(frozen=True)
class Seen:
    value: float
    won: bool | None
    extra: tuple[float, ...] = ()

class Auction(State):
    def __init__(self, chance):
        self.values = chance.private(lambda rng, seat: rng.randint(1, 20))
        self.bids, self.winner, self.chance = None, None, chance
    def to_move(self):
        return [] if self.bids else [0, 1, 2]
    def observe(self, seat):
        return Seen(self.values[seat], self.bids and seat == self.winner)
    def play(self, actions):
        self.bids = [actions[seat] or 0.0 for seat in range(3)]
        self.winner = self.bids.index(max(self.bids))
    def scores(self):
        return [self.values[s] - self.bids[s] if s == self.winner else 0 for s in range(3)]
    def outcomes(self):
        return {"values": self.values, "bids": self.bids}

class Half(GameAgent):
    def get_action(self, seen):
        return seen.value / 2

class FirstPrice(Game):
    id = "first-price"
    players = 3
    observation_type = Seen
    action_type = float
    bots = (Half,)
    starter = "from agent_sdk.games import *\\nclass Mine(GameAgent):\\n  def get_action(self, seen): return 1"
    def start(self, chance):
        return Auction(chance)
    def view(self, outcomes, seat):
        return {"value": outcomes["values"][seat]}
    @staticmethod
    def recall(view):
        yield Seen(view["value"], None)
    @staticmethod
    def tell(view):
        return Story(Section("Auction", ["Value"], [[view["value"]]]))
"""
OWN_VALUE = '{"value": outcomes["values"][seat]'
ALL_VALUES = {OWN_VALUE: f'{OWN_VALUE}, "all": outcomes["values"]'}
UNMARKED = {"chance.private(lambda rng, seat: rng.randint(1, 20))": "chance.stream().choices(range(1, 21), k=3)"}
PEEK = {"seat == self.winner)": "seat == self.winner, tuple(self.values))"}


def changed(folder, source, changes):
    for old, new in changes.items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    (folder / "a_game.py").write_text(source)
    return folder / "a_game.py"


def failures(file):
    return "\n".join(f"{check.name}: {check.detail}" for check in run_checks(open_game(file)) if not check.ok)


def test_sound_games_pass(tmp_path):
    check_game(KUHN)
    check_game(changed(tmp_path, AUCTION, {}))


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({"seen.value / 2": "seen.value / 0"}, "its bots play without a fault: the bot Half faulted.*ZeroDivision"),
        ({"seen.value / 2": "'high'"}, "its bots play without a fault: .*valid number"),
        ({"return 1": "return seen.card"}, "its starter plays without a fault: .*starter.py:3: AttributeError"),
        ({"rng.randint": "random.randint"}, "the same seed and actions give the same game"),
        ({"actions[seat] or 0.0": "actions[seat]"}, "never stops the game: a_game.py:21: .*TypeError"),
        ({"    players = 3": "    players = 3; plain_actions = True"}, "never stops the game"),
        ({"@staticmethod\n    def tell(": "def tell(self, "}, "told and drawn: `tell` takes `self`.*@staticmethod"),
        ({"def view(": "def unused("}, "a game with its own `outcomes` must write `view`"),
        ({"[] if self.bids else [0, 1, 2]": "[] if self.bids else [0, 1, 3]"}, "to_move gave 3"),
        ({"[] if self.bids else": "", "    players = 3": "    players = 3; max_turns = 9"}, "still going after 9"),
        ({"else 0 for": "else float('nan') for"}, "must give 3 finite numbers"),
        ({"seat == self.winner)": "seat == self.winner, [1.0])"}, "a_game.py.*tuple"),
        ({"Seen(self.values[seat],": "Seen(float('nan'),"}, "a_game.py"),
        ({'"bids": self.bids}': '"bids": tuple(self.bids)}'}, "its record opens.*plain data"),
        ({'Seen(view["value"], None)': "Seen(0, None)"}, "`recall` doesn't give"),
        ({'["Value"]': '["Value", "Bid"]'}, "can be told and drawn: a row"),
        ({'[[view["value"]]]': '[[view["bid"]]]'}, "can be told and drawn: a_game.py:47: .*KeyError"),
        ({'"bids": self.bids}': '"s": self.chance.seed}', OWN_VALUE: f'{OWN_VALUE}, "s": outcomes["s"]'}, "a seed"),
        (PEEK, r"another seat's secret: the observation of seat 0 in turn 1 .*extra\[\d\]"),
        (ALL_VALUES, "a view holds only what its seat was shown: .*all"),
        (ALL_VALUES | UNMARKED, "a view holds only what its seat was shown"),
        ({OWN_VALUE: f'{OWN_VALUE}, "bids": outcomes["bids"]'}, "a view holds only what its seat was shown"),
    ],
)
def test_a_mistake_is_found(tmp_path, changes, found):
    assert re.search(found, failures(changed(tmp_path, AUCTION, changes)))


CAPPED = """\
    class Settings(Settings):
        cap: float = 10
    def check(self, seen, bid):
        if bid > self.settings.cap:
            raise InvalidAction("over the cap")
        return bid
    def start("""

PLAIN = """\
    plain_actions = True
    @staticmethod
    def check(seen, bid):
        if not isinstance(bid, float | int):
            raise InvalidAction("no number")
        return {"cents": round(100 * bid)}
    def parse_action(self, data):
        return data["cents"] / 100
    def start("""


def test_a_check_may_take_self_and_read_the_settings(tmp_path):
    file = changed(tmp_path, AUCTION, {"    def start(": CAPPED})
    check_game(file)
    record = simulate(file, open_game(file).bots * 3, games=1, seed=1, settings={"cap": 0.1}).records[0]
    assert [fault.message for fault in record.faults] == ["over the cap"] * 3


def test_a_game_may_read_actions_in_its_own_way(tmp_path):
    halves = "    read_action = staticmethod(lambda returned: 0.5)\n    def start("
    file = changed(tmp_path, AUCTION, {"    def start(": halves})
    assert simulate(file, open_game(file).bots * 3, games=1, seed=1).records[0].actions == [[0.5] * 3]


def test_plain_actions_are_not_converted(tmp_path):
    in_cents = {"actions[seat] or 0.0": 'actions[seat]["cents"] / 100 if actions[seat] else 0.0'}
    check_game(changed(tmp_path, AUCTION, {"    def start(": PLAIN} | in_cents))


@pytest.mark.parametrize("method", ["inform", "ask"])
def test_a_binding_that_takes_self_is_the_game_s_error(tmp_path, method):
    file = changed(tmp_path, AUCTION, {"    def start(": f"    def {method}(self, agent, seen): pass\n    def start("})
    with pytest.raises(GameError, match=f"`{method}` takes `self`"):
        open_game(file)


def test_a_game_may_say_that_it_reveals_more(tmp_path):
    assert not failures(
        changed(tmp_path, AUCTION, ALL_VALUES | {"    players = 3": "    players = 3; reveals = ['all']"})
    )


def test_a_dealt_card_shown_to_the_second_player_is_found(tmp_path):
    peek = {"if self.moves in SHOWDOWNS else None": "if self.moves else None"}
    with pytest.raises(GameError, match=r"seat 1 in turn 2 changed.*other_card"):
        check_game(changed(tmp_path, KUHN.read_text(), peek))


def test_the_command(tmp_path):
    assert arena("game", "check", KUHN, cwd=tmp_path).returncode == 0
    result = arena("game", "check", changed(tmp_path, AUCTION, ALL_VALUES), cwd=tmp_path)
    assert result.returncode == 1
    assert re.search("FAILED +a view holds only", result.stdout)


def test_a_view_may_be_a_list(tmp_path):
    as_list = {
        OWN_VALUE + "}": '[outcomes["values"][seat]]',
        'Seen(view["value"]': "Seen(view[0]",
        '[view["value"]]': "view",
    }
    changed(tmp_path, AUCTION, as_list)
    arena("new", "a_game.py", "mine.py", cwd=tmp_path)
    tested = arena("test", "mine.py", "--game", "a_game.py", "--games", "1", "--json", cwd=tmp_path)
    (game,) = json.loads(tested.stdout)["games"]
    assert game.keys() == {"score", "view"}
    assert game["view"][0] in range(1, 21)
