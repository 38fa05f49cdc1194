"""A review through the command, the route and the pages."""

import re

import pytest

from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import Visitor, text
from tests.support.servers import server_thread, until
from tests.support.uploads import create, enter, needs_sandbox, send, source

pytestmark = needs_sandbox

BID = "return OneDayBidBundle(c.id, c.budget, [SimpleBidEntry(c.market_segment, {}, c.budget)])"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Nobody but ann bids the reserve, at which she goes on buying far past her reach. So half the limit is a gain."""
    with server_thread(tmp_path_factory.mktemp("review")) as course:
        create(course, settings={"players": 3, "reserve": 0.5, "reach_factors": [0.3]})
        course.tokens = {
            login: enter(course, login, BID.format(bid))
            for login, bid in {"ann": 1, "bob": 0.123, "cyd": 0.456}.items()
        }
        course.run(games=18), course.run(games=18)
        yield course


def test_the_server_reviews_the_playing_version_over_its_runs(played, tmp_path):
    with Terminal(tmp_path, played.url, ARENA_TOKEN=played.tokens["ann"]) as terminal:
        done = terminal.run("review --json --plot map.png")
        best, budgets = done.json["suggestions"][0], []
        assert (done.json["version"], done.json["runs"], done.json["games"], done.json["deals"]) == (1, [2, 1], 36, 12)
        assert (best["day"], best["bid_factor"], best["limit_factor"]) == (1, 1, 0.5)
        # Half her budget buys her whole reach at the reserve, so she saves the other half.
        for run in (1, 2):
            for game in played.get(f"/runs/{run}/games", played.tokens["ann"]):
                budgets.append(
                    played.get(f"/games/{game['id']}", played.tokens["ann"])["outcomes"]["days"][0]["campaign"][
                        "budget"
                    ]
                )
        overall = next(it for it in done.json["changes"] if (it["bid_factor"], it["limit_factor"]) == (1, 0.5))
        assert overall["gain"] == pytest.approx(sum(budgets) / 2 / 36)
        assert not re.search(r"bob|cyd|0\.123|0\.456", done.out)
        assert (terminal.folder / "map.png").read_bytes().startswith(b"\x89PNG")
        assert "Day 1: keep the bid, with half the limit" in terminal.run("review").out
        assert "name an agent" in terminal.run("review --games 5", code=2).err


def test_the_pages_show_it_to_its_owner_and_staff_alone(played):
    with Visitor(played.url) as visitor:
        assert visitor.get("/me/c/review").url.path == "/sign-in"
        visitor.sign_in(played.tokens["bob"])
        assert "Review it" in text(visitor.get("/me/c"))
        until(lambda: "What to change" in text(visitor.get("/me/c/review")))
        assert "See the whole review" in text(visitor.get("/me/c"))
        assert "bid factor" in visitor.get("/me/c/review.svg").text
        assert visitor.get("/me/c/review", params={"login": "ann"}).status_code == 403
    assert played.get("/competitions/c/review", login="bob") == played.get(
        "/competitions/c/review", played.tokens["bob"]
    )


def test_no_review_gives_away_a_lone_rival_or_is_of_an_older_version(course):
    create(course, settings={"players": 3})
    ann = enter(course, "ann", BID.format(1))

    def refusal():
        answer = course.request("GET", "/competitions/c/review", ann)
        return answer.status_code, answer.json()["error"]["message"]

    assert refusal() == (404, "c has no finished run yet, so there is nothing to review")
    enter(course, "bob", BID.format(0.5))
    course.run()
    assert refusal()[0] == 403
    assert "just one agent" in refusal()[1]
    enter(course, "cyd", BID.format(0.6))
    course.run()
    assert course.get("/competitions/c/review", ann)["runs"] == [2]
    assert send(course, ann, source("ann-bot", BID.format(0.9))).is_success
    assert refusal() == (404, "version 2 has no stored games yet; it can be reviewed after it has played in a run")


def test_on_a_laptop_against_a_folder_of_agents(tmp_path):
    with Terminal(tmp_path, "http://127.0.0.1:9") as terminal:
        (terminal.folder / "class" / "third").mkdir(parents=True)
        terminal.write("mine", "bid = 3")
        for name in ("class/first", "class/second", "class/third/agent"):
            terminal.write(name)
        (terminal.folder / "class" / "helper.py").write_text("value = 1")
        line = "review mine.py --games 40 --seed 1 --set players=4 --json --against"
        by_folder = terminal.run(line, "class").json
        one_by_one = terminal.run(
            line, "class/first.py", "--against", "class/second.py", "--against", "class/third"
        ).json
        assert by_folder == one_by_one
        assert (by_folder["games"], by_folder["deals"], by_folder["seed"]) == (40, 10, 1)
        assert by_folder != terminal.run(line, "class/third").json
        terminal.write("broken", "if")
        assert "can't start: broken.py:7" in terminal.run("review broken.py", code=1).err
        assert "always defecting" in terminal.run("review tit-for-tat --game prisoners-dilemma", code=2).err
