"""What the public pages and a game's page show, in a matrix game whose scores can be worked by hand."""

import csv
import re

import pytest

from server.sandbox.archive import pack
from tests.server.web.support.visitors import Visitor, table_rows, text
from tests.support.servers import ADMIN_TOKEN, server_thread
from tests.support.uploads import needs_sandbox, rows

# A player's payoff depends on its own move alone: 1111, 2222 or 7777.
GAME = "3 3  1111 1111 1111 2222 2222 2222 7777 7777 7777  1111 2222 7777 1111 2222 7777 1111 2222 7777"
AGENT = "from agent_sdk import MatrixAgent\nclass {}(MatrixAgent):\n    def get_action(self):\n        return {}\n"


def upload(visitor, name, move):
    page = visitor.send_form("/me/c/submissions", {"files": ("mine.py", AGENT.format(name, move).encode())})
    assert "is accepted" in text(page)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Bo leads run 1. Ann's second version passes him in run 2."""
    with server_thread(tmp_path_factory.mktemp("data")) as course:
        course.create("c", "g.txt", game_file=GAME, entry="upload", settings={"rounds": 3, "information": "payoff"})
        course.tokens = {login: course.entrant(login) for login in ("ann", "bo")}
        with Visitor(course.url) as ann, Visitor(course.url) as bo:
            ann.sign_in(course.tokens["ann"])
            bo.sign_in(course.tokens["bo"])
            upload(ann, "Ann", 0)
            upload(bo, "Bo", 1)
            course.run()
            upload(ann, "Ann", 2)
            course.last = rows(course.run())
        yield course


@needs_sandbox
def test_a_single_deal_earns_no_medal_and_no_arrow(visit):
    either = "1\N{EN DASH}2"
    for path in ("/runs/2", "/competitions/c", "/competitions/c/embed"):
        page = visit().get(path)
        assert [row[:3] for row in table_rows(page)[1:3]] == [["1", either, "Ann"], ["2", either, "Bo"]]
        assert "at least two deals" in text(page)
        assert 'class="medal' not in page.text


@needs_sandbox
def test_one_viewers_leaderboard_is_not_served_to_the_next(course, visit):
    ann = visit(course.tokens["ann"])
    assert "Ann you" in text(ann.get("/competitions/c"))
    assert "Ann you" not in text(ann.get("/competitions/c/embed"))
    for other in (visit(), visit(course.tokens["bo"])):
        assert "Ann you" not in text(other.get("/competitions/c"))


@needs_sandbox
def test_csv(visit):
    sheet = csv.DictReader(visit().get("/runs/2/standings.csv").content.decode("utf-8-sig").splitlines())
    assert [(row["rank"], row["name"], float(row["mean"])) for row in sheet] == [("1", "Ann", 7777), ("2", "Bo", 2222)]


@needs_sandbox
def test_an_agents_page_lists_games_only_for_its_owner_and_staff(course, visit):
    path = f"/competitions/c/agents/{course.last['Ann']['id']}"
    assert table_rows(visit().get(path))[-1] == ["Bo", "7,777.00", "2,222.00", "2"]
    assert re.findall(r"[> ](v\d)[ <]", visit().get(f"{path}/means.svg").text) == ["v2", "v1"]
    viewers = (course.tokens["ann"], ADMIN_TOKEN, course.tokens["bo"], None)
    assert [len(re.findall(r"games/\d", visit(token).get(path).text)) for token in viewers] == [2, 2, 0, 0]


@needs_sandbox
def test_a_game_with_hidden_moves_shows_only_ones_own_side(course, visit):
    bo = visit(course.tokens["bo"])
    game = course.get("/runs/1/games", course.tokens["bo"])[0]
    page = bo.get(f"/games/{game['id']}")
    assert "2,222" in text(page)
    assert not re.search("7,?777", page.text)  # nobody played it, so it could come only from the table
    assert ["1-3", "1", "hidden", "2,222.00", "2,222.00"] in table_rows(page)
    for path in (f"/games/{game['id']}", f"/games/{game['id']}/chart.svg"):
        assert visit(ADMIN_TOKEN).get(path, params={"seat": 1 - game["seat"]}).status_code == 200
        assert bo.get(path, params={"seat": 1 - game["seat"]}).status_code == 403


@needs_sandbox
def test_uploading_a_zip_or_several_files_and_going_back_a_version(course, visit):
    token = course.entrant("cy")
    cy, path = visit(token), "/me/c/submissions"
    assert "choose a Python file" in text(cy.send_form(path))
    assert 400 <= cy.send_form(path, {"files": ("a.zip", b"not a zip")}).status_code < 500
    code = {"agent.py": (AGENT.format("Cy", "__import__('move').MOVE") + AGENT.format("Other", 0)).encode()}
    code["move.py"] = b"MOVE = 1"
    for files in ({"files": ("a.zip", pack(code))}, [("files", each) for each in code.items()]):
        assert "is accepted" in text(cy.send_form(path, files, class_name="Cy"))
    assert cy.get(f"{path}/1.zip").content.startswith(b"PK")
    assert [row[0] for row in table_rows(cy.send_form(f"{path}/1/revert")) if "playing" in row] == ["1"]
    assert cy.send_form(f"{path}/9/revert").status_code == 404
