"""The staff's forms, with good input and bad."""

import csv
import html
import re

import pytest

from agent_sdk.games.registry import catalogue
from tests.server.web.visitors import text
from tests.support.uploads import create, enter, needs_sandbox

NEW = {"name": "c", "game": "adx-two-day", "entry": "upload"}
MANAGE = "/staff/competitions/c"


def refused(response, words):
    assert 400 <= response.status_code < 500, text(response)
    assert words in text(response).partition("That didn't work")[2][:400]


def shown_settings(response):
    """What a browser would send from the settings form."""
    form = re.search(r'<form[^>]*/edit".*?</form>', response.text, re.DOTALL)[0]
    fields = re.findall(r'name="(\w+)" value="([^"]*)"', form) + re.findall(r'<textarea name="(\w+)".*?>([^<]*)', form)
    return {name: html.unescape(value) for name, value in fields}


def test_saving_an_untouched_form_changes_nothing_in_any_game(course, staff):
    for game in catalogue():
        fields = {"name": game, "game": game, "timezone": "Asia/Tokyo", "deadline": "2090-01-02T09:00"}
        page = staff.send_form("/staff/competitions", **NEW | fields)
        before = course.get(f"/competitions/{game}")
        assert before["deadline"] == "2090-01-02T00:00:00Z"
        saved = staff.send_form(f"/staff/competitions/{game}/edit", **shown_settings(page))
        assert saved.is_success, text(saved)
        assert course.get(f"/competitions/{game}") == before


def test_create_from_a_game_file(course, staff):
    refused(staff.send_form("/staff/competitions", {"game_file": ("g.txt", b"2 2\n1 2 3")}, **NEW), "g.txt:2")
    refused(staff.send_form("/staff/competitions", {"game_file": ("g.txt", b"\xff\x00\x81")}, **NEW), "g.txt")
    file = {"game_file": ("g.txt", b"2 2  0 0 9 9  0 9 0 9")}
    assert staff.send_form("/staff/competitions", file, **NEW, settings="rounds=5\r\n\r\n").url.path == MANAGE
    assert course.get("/competitions/c")["game"]["settings"]["rounds"] == 5
    refused(staff.send_form("/staff/competitions", **NEW), "already a competition")


def test_bad_fields_are_named_and_nothing_changes(course, staff):
    for name, value, words in (("name", "a/b", "a/b"), ("game", "chess", "chess"), ("entry", "post", "entry")):
        refused(staff.send_form("/staff/competitions", **NEW | {name: value}), words)
    before = course.create("other")
    for name, value, words in (
        ("schedule", "often", "often"),
        ("timezone", "Mars/Base", "Mars/Base"),
        ("games", "0", "games"),
        ("games", "1.5", "games"),
        ("deadline", "soon", "deadline"),
        ("deadline", "0001-01-01T00:00", "deadline"),
        ("settings", "players", "players"),
        ("settings", "colour=red", "colour"),
        ("settings", "players=-1", "players"),
    ):
        for path in ("/staff/competitions", "/staff/competitions/other/edit"):
            response = staff.send_form(path, **NEW | {name: value})
            refused(response, words)
            assert re.search(f'[">]{value}["<]', response.text)  # what was typed is still there
    refused(staff.send_form("/staff/competitions/other/edit", turn_seconds="nan"), "turn_seconds")
    assert course.get("/competitions") == [before]
    assert staff.send_form(f"{MANAGE}/edit").status_code == 404


def test_edit_close_and_reopen(course, staff):
    course.create(entry="upload")
    fields = shown_settings(staff.get(MANAGE)) | {"schedule": "0 0 1 1 *", "cpu_seconds": "2.5"}
    staff.send_form(f"{MANAGE}/edit", **fields, closed="on")
    closed = course.get("/competitions/c")
    assert (closed["closed"], closed["next_run"], closed["limits"]["cpu_seconds"]) == (True, None, 2.5)
    staff.send_form(f"{MANAGE}/edit", **fields)
    assert course.get("/competitions/c")["next_run"].endswith("-01-01T00:00:00Z")


def test_roster_and_people(course, staff, visit):
    refused(staff.send_form("/staff/roster", pasted=""), "the list")
    page = staff.send_form("/staff/roster", {"roster": ("class.csv", b"login,team\nann,\nbo,\n")})
    tokens = dict(re.findall(r"(\w+),(arena_\w+)", page.text))
    assert list(tokens) == ["ann", "bo"]
    assert "Added 1; 1 were there already" in text(staff.send_form("/staff/roster", pasted="bo\r\ncy"))

    ann, bo = visit(tokens["ann"]), visit(tokens["bo"])
    fresh = re.search(r"arena_\w{48}", staff.send_form("/staff/people/reset", login="ann").text)[0]
    assert "no token" in text(staff.send_form("/staff/people/revoke", login="bo"))
    assert [each.get("/me").url.path for each in (ann, bo, visit(fresh))] == ["/sign-in", "/sign-in", "/me"]
    for action, withdrawn in (("withdraw", ["cy"]), ("reinstate", [])):
        assert staff.send_form(f"/staff/people/{action}", login="cy").is_success
        assert [each["login"] for each in course.get("/people") if each["withdrawn"]] == withdrawn
    for action in ("reset", "revoke", "withdraw", "reinstate"):
        refused(staff.send_form(f"/staff/people/{action}", login="nobody"), "nobody")


@needs_sandbox
def test_run_cancel_freeze_final_and_export(course, staff):
    create(course, games=3)
    enter(course, "ann", name="=1+1")
    enter(course, "bo")
    course.entrant("cy")
    refused(staff.send_form(f"{MANAGE}/cancel"), "no run going on")
    refused(staff.send_form(f"{MANAGE}/freeze"), "no finished run")
    refused(staff.send_form(f"{MANAGE}/run", games="-1"), "games")
    refused(staff.send_form(f"{MANAGE}/run", final="yes", without="nobody"), "nobody")
    assert 400 <= staff.get(f"{MANAGE}/gradebook.csv").status_code < 500

    assert "Cancel the run" in text(staff.send_form(f"{MANAGE}/run", games="3000"))
    staff.send_form(f"{MANAGE}/cancel")
    assert course.ended(1)["status"] == "cancelled"
    staff.send_form(f"{MANAGE}/run")
    assert course.ended(2)["status"] == "finished"
    assert "No accepted submission cy" in text(staff.get(MANAGE))
    for action, frozen in (("freeze", True), ("unfreeze", False)):
        assert ("Unfreeze" in text(staff.send_form(f"{MANAGE}/{action}"))) == frozen
        assert course.get("/runs/2")["frozen"] == frozen

    staff.send_form(f"{MANAGE}/run", final="yes", games="6", without="bo, cy")
    final = course.ended(3)
    (row,) = (row for row in final["standings"] if not row["bot"])
    assert (final["final"], final["frozen"], row["name"], row["games"]) == (True, True, "=1+1", 6)
    sheet = staff.get(f"{MANAGE}/gradebook.csv").content.decode("utf-8-sig")
    grades = {each["login"]: each for each in csv.DictReader(sheet.splitlines())}
    assert [grades[login]["agent"] for login in ("ann", "bo", "cy")] == ["'=1+1", "", ""]
    assert float(grades["ann"]["mean"]) == pytest.approx(row["mean"])
