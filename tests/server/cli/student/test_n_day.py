"""The N-day game through the student's commands, the sandbox and the pages."""

import json

import httpx

from tests.server.web.support.visitors import session_of
from tests.support.servers import ADMIN_TOKEN, arena
from tests.support.uploads import needs_sandbox

SMALL = ["--set", "players=3", "--set", "days=5", "--games", "3", "--seed", "1", "--json"]


def document(*arguments, cwd, code=0, **variables):
    result = arena(*arguments, cwd=cwd, **variables)
    assert result.returncode == code, result.stderr
    return json.loads(result.stdout)


def test_new_test_simulate_compare_and_replay(tmp_path):
    assert arena("new", "adx-n-day", cwd=tmp_path).returncode == 0
    # One bad bundle a day, so that the part of an action that still counts has to cross the wire too.
    source = tmp_path / "my_agent.py"
    source.write_text(source.read_text().replace("bundles = []", "bundles = [OneDayBidBundle(7, 1, [])]"))
    live = document("test", "my_agent.py", *SMALL, "--save", "games", cwd=tmp_path, code=1)
    local = document("simulate", "my_agent.py", *SMALL, "--dealing", "independent", cwd=tmp_path, code=1)
    results = [[(row["name"], row["mean"], row["faults"]) for row in each["standings"]] for each in (live, local)]
    assert results[0] == results[1]
    assert next(row for row in results[0] if row[0] == "my-agent")[1:] != (0, 15)
    assert document("compare", "careful", "careful", *SMALL, cwd=tmp_path)["difference"] == 0
    options = ["--verify", "--agent", "my_agent.py", "--plot", "game.svg", "--json"]
    replayed = document("replay", "games/game-0001.json", *options, cwd=tmp_path, code=1)
    assert replayed["verified"]
    assert replayed["agent"]["same"]
    assert "<svg" in (tmp_path / "game.svg").read_text()


@needs_sandbox
def test_an_uploaded_agent_plays_in_duplicate_and_gets_a_game_page(course, tmp_path):
    course.create(game="adx-n-day", entry="upload", games=3, settings={"players": 3, "days": 5})
    token = course.entrant("ann")
    submitted = document("submit", "careful", "--json", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=token)
    assert submitted["verdict"] == "accepted"
    run = course.run()
    assert run["dealing"] == "duplicate"
    assert [(row["games"], row["faults"]) for row in run["standings"]] == [(3, 0)] * 3
    game = course.get(f"/runs/{run['id']}/games", ADMIN_TOKEN)[0]["id"]
    with httpx.Client(
        base_url=course.url, timeout=60, cookies={"arena_session": session_of(course.url, token)}, trust_env=False
    ) as browser:
        page, chart = browser.get(f"/games/{game}"), browser.get(f"/games/{game}/chart.svg")
    assert "Bids for campaigns" in page.text
    assert "At the end of each day" in page.text
    assert chart.headers["content-type"] == "image/svg+xml"
