"""The auctions and the moods go wherever any other game does."""

import pytest

from agent_sdk.agents.samples import house_bots, starter
from agent_sdk.games.registry import named_game
from server.web.visitor import SESSION
from tests.compatibility.store_release import small
from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import session_of
from tests.support.live_agents import faults_by_name, playing
from tests.support.uploads import needs_sandbox, send

GAMES = ["sealed-bid", "gsvm", "lsvm", "battle-of-the-moods"]


@needs_sandbox
@pytest.mark.parametrize("name", GAMES)
def test_an_upload_a_live_agent_and_the_game_s_page(course, name):
    game, token = named_game(name), course.entrant("ann")
    created = course.create("up", name, entry="upload", games=1, settings=small(name))
    assert created["limits"].items() >= game.limits.items()
    assert send(course, token, starter(game), "up").json()["verdict"] == "accepted"
    run = course.run("up")
    assert faults_by_name(run) == {}
    course.http.cookies.set(SESSION, session_of(course.url, token))
    first = course.get(f"/runs/{run['id']}/games", token)[0]
    assert "<table" in course.http.get(f"{course.url}/games/{first['id']}").raise_for_status().text

    course.create("c", name, games=1, settings=small(name))
    with playing(course.url, token, house_bots(game, 2)[1]):
        assert faults_by_name(course.run()) == {}


@pytest.mark.parametrize("name", ["gsvm", "lsvm"])
def test_a_student_s_commands(course, tmp_path, name):
    course.create("c", name, entry="upload", settings=small(name))
    with Terminal(tmp_path / "student", course.url) as terminal:
        terminal.run("new --competition c")
        terminal.run("test my_agent.py --competition c --games 1 --save games")
        told = terminal.run("replay games/game-0001.json --verify --agent my_agent.py --plot game.svg --json").json
        assert told["verified"] and told["agent"]["same"]
        assert (
            terminal.run("simulate my_agent.py --competition c --games 1 --plot all.svg --json").json["mean_price"] > 0
        )
