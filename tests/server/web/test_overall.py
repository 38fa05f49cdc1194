"""Ranges and the overall table, as pages, commands and exports show them."""

import csv
import re

import pytest

from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import Visitor, table_rows, text
from tests.server.web.test_standings import GAME, upload
from tests.support.servers import ADMIN_TOKEN, server_thread
from tests.support.uploads import needs_sandbox, rows

pytestmark = needs_sandbox


def span(low, high):
    return f"{low}\N{EN DASH}{high}"


def medals(page):
    return re.findall(r"medal m(\d)", page.text)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Bo, Cy and Di always score 2,222. Ann scores 1,111 in run 1, and 7,777 in run 2, with new code."""
    with server_thread(tmp_path_factory.mktemp("data")) as course:
        course.create("c", "g.txt", game_file=GAME, entry="upload", games=2, settings={"rounds": 1})
        course.tokens = {login: course.entrant(login) for login in ("ann", "bo", "cy", "di")}

        def enter(login, move):
            with Visitor(course.url) as visitor:
                visitor.sign_in(course.tokens[login])
                upload(visitor, login.title(), move)

        for login in course.tokens:
            enter(login, int(login != "ann"))
        course.run()
        enter("ann", 2)
        course.last = rows(course.run())
        yield course


def test_the_page_leads_with_the_overall_table(visit):
    for path in ("/competitions/c", "/competitions/c/embed"):
        page = visit().get(path)
        ann, second = table_rows(page)[1:3]
        assert ann[:7] + ann[-2:] == ["1", "1", "▲3", "Ann", "new", "7,777.00", "+5,555.00", "12", "0"]
        assert second[:2] + second[-2:] == ["2", span(2, 4), "12", "0"]
        assert "▼" not in page.text  # the others went from 1-3 to 2-4, which overlap
        assert medals(page) == ["1"]
    assert re.search(r'runs/2">The latest run alone', visit().get("/competitions/c").text)
    assert [row[-2] for row in table_rows(visit().get("/runs/2"))[1:5]] == ["12"] * 4
    home = visit().get("/")
    assert (table_rows(home)[1], medals(home)) == (["1", "1", "Ann", "+5,555.00"], ["1"])


def test_ones_own_pages_and_the_chart(course, visit):
    bo = visit(course.tokens["bo"])
    assert f"Rank 2 of 4 overall (range {span(2, 4)})" in text(bo.get("/me"))
    for path in ("/me/c", f"/competitions/c/agents/{course.last['Bo']['id']}"):
        assert f"Overall, from 1 run Rank 2 of 4 Range {span(2, 4)}" in text(bo.get(path))
    assert "1. Ann" in bo.get("/competitions/c/history.svg").text
    assert "4. Ann" in bo.get("/runs/1/history.svg").text


def test_exports(course, visit):
    def ranges(path):
        sheet = csv.DictReader(visit().get(path).content.decode("utf-8-sig").splitlines())
        return [(row["rank_low"], row["rank_high"], row["games"]) for row in sheet]

    assert ranges("/runs/1/standings.csv") == [("1", "3", "12")] * 3 + [("4", "4", "12")]
    assert ranges("/competitions/c/overall.csv") == [("1", "1", "12")] + [("2", "4", "12")] * 3
    book = course.get("/competitions/c/gradebook", ADMIN_TOKEN)
    assert [(row["rank_low"], row["rank_high"]) for row in book["entrants"]] == [(1, 1)] + [(2, 4)] * 3


def test_commands(course, tmp_path):
    with Terminal(tmp_path, course.url, ARENA_TOKEN=course.tokens["bo"]) as terminal:
        overall, latest, status = map(terminal.start, ("leaderboard", "leaderboard --latest", "status"))
        assert re.search(rf"1 run pooled.*Ann \(new\) \(up 3\).*{span(2, 4)} +Bo [^\n]* 12 ", overall.ends().out, re.S)
        assert re.search(rf"c: run 2.*{span(2, 4)} +Bo [^\n]* 12 ", latest.ends().out, re.S)
        assert (
            f"Overall, from 1 run of today's agents: rank 2 of 4 (range {span(2, 4)}), lead +0.00, 12 games."
            in status.ends().out
        )


def test_a_frozen_leaderboard_shows_its_run_alone(course, visit):
    course.call("POST", "/competitions/c/freeze", params={"run": 1})
    try:
        page = visit().get("/competitions/c")
        assert "Overall" not in page.text
        assert table_rows(page)[4][:4] == ["4", "4", "Ann", "1,111.00"]
        assert visit().get("/competitions/c/overall.csv").status_code == 404
    finally:
        course.call("DELETE", "/competitions/c/freeze")
