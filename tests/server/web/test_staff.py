"""The staff's forms over plain HTTP, with good input and bad."""

import html
import json
import re

from agent_sdk.games.registry import catalogue
from server.schedule.queue import fill_due_slots
from server.store.models import now
from tests.server.web.support.visitors import text
from tests.support.clocks import YEARLY, time_agents_by_hand
from tests.support.live_agents import Steered

NEW = {"name": "c", "game": "adx-two-day", "entry": "live"}


def refused(response, words, field=None):
    assert 400 <= response.status_code < 500, text(response)
    assert words in text(response).partition("That didn't work")[2][:400]
    assert field is None or re.findall(r'name="([\w.]+)" aria-invalid', response.text) == [field]


def began(page):
    return html.unescape(re.search(r'name="began" value="([^"]*)"', page.text)[1])


def test_every_game_can_be_created_from_its_form_as_it_comes(course, staff):
    for game in catalogue():
        values = json.loads(began(staff.get("/staff/new", params={"game": game})))
        page = staff.send_form("/staff/competitions", **values | {"name": game, "game": game})
        assert page.url.path == f"/staff/competitions/{game}/settings", text(page)
        by_route = course.create(f"{game}-2", game)
        assert course.get(f"/competitions/{game}")["game"] == by_route["game"]
        assert f"arena get {game}" in text(staff.get(f"/competitions/{game}/rules"))


def test_bad_fields_are_marked_and_nothing_changes(course, staff):
    before, here = course.create("other"), "staff/competitions/other/settings"
    new = {"here": "staff/new?game=adx-two-day"} | NEW
    refused(staff.send_form("/staff/competitions", **new | {"name": "a/b"}), "a/b", "name")
    refused(staff.send_form("/staff/competitions", **new | {"name": "other"}), "already a competition", "name")
    bad_file = {"game_file": ("g.txt", b"2 2\n1 2 3")}
    refused(staff.send_form("/staff/competitions", bad_file, **NEW, here="staff/new"), "g.txt:2", "game_file")
    start = began(staff.get(f"/{here}"))
    for name, value, words in (
        ("schedule", "often", "often"),
        ("timezone", "Mars/Base", "Mars/Base"),
        ("games", "0", "1 or more"),
        ("games", "1.5", "whole number"),
        ("deadline", "soon", "not a time"),
        ("deadline", "0001-01-01T00:00", "year 1"),
        ("settings.players", "-1", "1 or more"),
        ("settings.reach_factors", "0.5,x", "a number"),
    ):
        saved = staff.send_form(f"/{here}", **json.loads(start) | {name: value}, began=start, here=here)
        for response in (saved, staff.send_form("/staff/competitions", **new | {name: value})):
            refused(response, words, name)
            assert f'value="{value}"' in response.text
    assert [each.items() <= before.items() for each in course.get("/competitions")] == [True]


def test_a_persons_page(course, staff, visit):
    tokens = {login: course.entrant(login, team="t") for login in ("ann", "bo")}
    ann = visit(tokens["ann"])
    assert "no token" in text(staff.confirm(staff.send_form("/staff/people/ann/revoke")))
    assert ann.get("/me").url.path == "/sign-in"
    question = staff.send_form("/staff/people/bo/withdraw", team="yes")
    assert "bo, ann: can't enter" in text(question)
    assert not any(each["withdrawn"] for each in course.get("/people"))
    staff.confirm(question)
    assert all(each["withdrawn"] for each in course.get("/people"))
    staff.send_form("/staff/people/bo/reinstate")
    staff.send_form("/staff/people/bo/team", team="u")
    assert [(each["team"], each["withdrawn"]) for each in course.get("/people")] == [("t", True), ("u", False)]
    refused(staff.send_form("/staff/people/nobody/reset"), "nobody")


def test_staff_who_reset_their_own_token_stay_signed_in(course, visit):
    ta = visit(course.entrant("ta", staff=True))
    page = ta.confirm(ta.send_form("/staff/people/ta/reset"))
    assert course.get("/me", re.search(r"arena_\w{48}", page.text)[0])["login"] == "ta"
    assert "Signed in as ta" in text(ta.get("/staff"))


def test_the_running_run_stays_in_sight_after_many_skipped_slots(course, staff):
    time_agents_by_hand(course)
    course.create(schedule=YEARLY)
    ann = Steered(course, "ann")
    run = course.start()
    ann.turns()
    for years in range(1, 13):
        fill_due_slots(course.arena.database, now().replace(year=now().year + years, month=6, day=1))
    assert f"Cancel run {run}" in text(staff.get("/staff/competitions/c"))


def test_a_bad_address_gets_plain_words_and_the_usual_links(staff):
    page = staff.get("/runs/abc")
    assert (page.status_code, "Input should" in page.text) == (404, False)
    assert "Staff People" in text(page)
