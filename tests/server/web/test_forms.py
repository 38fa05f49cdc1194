"""The staff's forms in Chromium, used carelessly."""

import csv
from pathlib import Path

from playwright.sync_api import expect

from tests.server.web.support.browsing import choose, fill, mistakes, press, press_twice, says, sign_in
from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered
from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import create, enter, needs_sandbox, source


def downloaded(page, link):
    with page.expect_download() as caught:
        page.get_by_role("link", name=link).click()
    rows = csv.DictReader(Path(caught.value.path()).read_text(encoding="utf-8-sig").splitlines())
    return caught.value.suggested_filename, list(rows)


def test_an_import_says_how_the_file_was_read_and_takes_teams_from_a_column(course, ta):
    ta.goto("staff/people")
    content = "login,name,Groupes\nzoe,Zoë,Red\n".encode("cp1252")
    ta.set_input_files("[name=roster]", {"name": "class.csv", "mimeType": "text/csv", "buffer": content})
    fill(ta, {"teams_from": "Group"})
    press(ta, "Import")
    assert "'Groupes'" in mistakes(ta)["teams_from"]
    fill(ta, {"teams_from": "Groupes"})
    press(ta, "Import")
    says(ta, "Windows-1252")
    press(ta, "Import 1 student")
    assert [(each["real_name"], each["team"]) for each in course.get("/people")] == [("Zoë", "Red")]


def test_a_student_with_no_team_is_not_listed_on_a_teams_line(course, ta):
    course.create()
    course.post("/roster", {"text": "login,team\nann,Owls\nbo,\ncy,Bats\n", "competition": "c"})
    ta.goto("staff/competitions/c/entrants")
    line = {login: ta.get_by_role("link", name=login, exact=True).bounding_box()["y"] for login in ("ann", "bo", "cy")}
    assert line["ann"] == line["cy"] < line["bo"]


def test_an_import_happens_once_and_its_tokens_outlast_a_reload(course, ta):
    ta.goto("staff/people")
    choose(ta, "roster", "class.csv", "login,name\n" + "".join(f"s{n},Student {n}\n" for n in range(120)))
    fill(ta, {"pasted": "late"})
    press(ta, "Import")
    assert "not both" in mistakes(ta)["pasted"]
    fill(ta, {"pasted": ""})
    press(ta, "Import")
    says(ta, "Import 120 students?", "Student 119")
    assert course.get("/people") == []
    press_twice(ta, "Import 120 students")
    ta.reload()
    _, rows = downloaded(ta, "Download the tokens")
    assert len(rows) == len(course.get("/people")) == 120
    assert course.get("/me", rows[7]["token"])["login"] == "s7"

    ta.goto("staff/people/s7")
    press(ta, "Reset token")
    press_twice(ta, "Reset the token of s7")
    ta.reload()
    assert course.get("/me", ta.get_by_role("cell", name="arena_").inner_text())["login"] == "s7"
    press(ta, "Erase")
    says(ta, "the login s7, with its name")
    press(ta, "Erase s7")
    assert len(course.get("/people")) == 119


def test_a_mistake_keeps_the_game_file_and_marks_its_field(course, ta):
    press(ta, "From a file", "link")
    choose(ta, "game_file", "g.txt", "2 2\n11 12\n13 14\n21 22\n23 24")
    wrong = {"name": "a b", "settings.rounds": "many", "schedule": "0 0 9 * * *", "timezone": "EST", "games": "0"}
    fill(ta, wrong)
    press(ta, "Create")
    assert mistakes(ta).keys() == wrong.keys()
    assert mistakes(ta)["settings.rounds"] == "This must be a whole number."
    assert "has 6 fields" in mistakes(ta)["schedule"]
    fill(ta, {"name": "c", "settings.rounds": "7", "schedule": "0 9 1 1 *", "timezone": "UTC", "games": ""})
    press_twice(ta, "Create")
    says(ta, "c is created", "12, 22")
    assert ta.locator("ul.notes").inner_text().count("-01-01 09:00 UTC") == 3
    (created,) = course.get("/competitions")
    assert (created["game"]["id"], created["game"]["settings"]["rounds"]) == ("g.txt", 7)


def test_a_save_changes_only_what_was_edited(course, ta):
    settings = {"users": 1_000_000, "reserve": 0.25}
    before = course.create(entry="upload", deadline="2090-01-02T23:59:59", settings=settings)
    ta.goto("staff/competitions/c/settings")
    press(ta, "Save")
    assert course.get("/competitions/c").items() <= before.items()

    course.call("PATCH", "/competitions/c", json={"deadline": "2091-05-05T10:00:00"})  # a colleague, meanwhile
    fill(ta, {"settings.players": "2", "settings.reserve": "", "limits.cpu_seconds": "0"})
    press(ta, "Save")
    assert mistakes(ta) == {"limits.cpu_seconds": "This must be more than 0."}
    fill(ta, {"limits.cpu_seconds": "2.5"})
    press(ta, "Save")
    after = course.get("/competitions/c")
    assert (after["deadline"], after["games"], after["limits"]["cpu_seconds"]) == ("2091-05-05T10:00:00Z", 1, 2.5)
    assert after["game"]["settings"] == before["game"]["settings"] | {"players": 2, "reserve": 0}
    expect(ta.locator("[name='settings.users']")).to_have_value("1000000")


@needs_sandbox
def test_a_final_is_played_once_and_can_be_frozen_and_exported_again(course, ta, window):
    create(course, games=3, deadline="2090-01-01T00:00")
    ann = enter(course, "ann", name="=1+1")
    enter(course, "bo")
    ta.goto("staff/competitions/c/entrants")
    choose(ta, "files", "base.py", source("base"))
    press(ta, "Add the baseline")
    fill(ta, {"login": "ann", "until": "2090-02-01T12:00"})
    press(ta, "Extend")
    says(ta, "ends at 2090-02-01 12:00 UTC")

    press(ta, "Runs", "link")
    fill(ta, {"games": "0", "without": "boo"})
    ta.locator("form").evaluate_all("all => all.forEach(form => form.noValidate = true)")
    press(ta, "Start the final")
    assert mistakes(ta).keys() == {"games", "without"}
    fill(ta, {"games": "6"})
    press(ta, "Start the final")
    assert "did you mean bo" in mistakes(ta)["without"]
    expect(ta.locator("[name=games]")).to_have_value("6")
    fill(ta, {"without": "bo"})
    press(ta, "Start the final")
    says(ta, "bo in c: not in this final: left out", "Extensions are still open")
    press_twice(ta, "Play the final")
    final = course.ended(1)
    assert (len(course.get("/competitions/c/runs")), final["frozen"], final["games"]) == (1, True, 6)

    course.run()
    student = window(course.url)
    sign_in(student, ann)
    student.goto("competitions/c")
    press(student, "=1+1", "link")
    says(student, "as of run 1", "Games of run 1")
    expect(student.locator("a[href*='games/']")).to_have_count(6)
    press(student, "Run 2", "link")
    says(student, "as of run 2", "The leaderboard is frozen at run 1")

    ta.reload()
    says(ta, "Frozen at run 1")
    press(ta, "Unfreeze")
    press(ta, "Unfreeze c")
    press(ta, "Run 1", "link")
    press(ta, "Freeze at run 1")
    press(ta, "Freeze at run 1")
    assert course.get("/competitions/c/leaderboard")["run"]["id"] == 1
    course.call("PATCH", "/competitions/c", json={"schedule": "0 0 1 1 *"})
    assert "The leaderboard is frozen" in ta.request.get("staff/competitions/c/settings").text()
    press(ta, "Grades of run 1", "link")
    name, rows = downloaded(ta, "Export run 1")
    assert (name, [(row["login"], row["agent"]) for row in rows]) == (
        "c-grades-run-1.csv",
        [("ann", "'=1+1"), ("bo", "")],
    )
    choose(ta, "gradebook", "canvas.csv", "Student,ID,SIS Login ID,Lab (1)\nAnn,1,ann,\n")
    fill(ta, {"column": "Lab", "scale": "-2e9:-1e9"})
    press(ta, "Fill the column")
    assert mistakes(ta)["points"].endswith("give the points.")
    fill(ta, {"points": "10"})
    press(ta, "Fill the column")
    assert downloaded(ta, "Download the filled")[1][0]["Lab (1)"] == "10.00"


def test_cancelling_names_its_run_and_a_live_final_needs_someone(course, ta):
    time_agents_by_hand(course)  # so that ann stays connected between her polls
    course.create(games=2)
    course.entrant("bo")
    ta.goto("staff/competitions/c")
    says(ta, "no agent is connected")
    expect(ta.get_by_role("button", name="Start the final")).to_have_count(0)

    ann = Steered(course, "ann", "slowcoach")
    running = course.start()
    ann.turns()
    final = course.start(final=True)
    ta.goto("staff/competitions/c/entrants")
    says(ta, "Connected now: 1 of 2", "slowcoach")
    press(ta, "Runs", "link")
    press(ta, f"Cancel run {running}")
    press_twice(ta, f"Cancel run {running}")
    assert course.get(f"/runs/{running}")["status"] == "cancelled"
    assert course.get(f"/runs/{final}")["status"] in ("queued", "running")


def test_deleting_lists_what_goes(course, window):
    course.create()
    page = window(course.url, java_script_enabled=False)
    sign_in(page, ADMIN_TOKEN)
    page.goto("staff/competitions/c/settings")
    press(page, "Delete this competition")
    says(page, "0 finished runs")
    press(page, "No, go back", "link")
    assert len(course.get("/competitions")) == 1
    press(page, "Delete this competition")
    press(page, "Delete c")
    says(page, "c is deleted")
    assert course.get("/competitions") == []


def test_any_file_that_a_page_takes_has_its_guessed_encoding_named(course, visit):
    course.create(game="rps")
    handout = "# Задание\n\nНапишите агента, который выигрывает у всех остальных.\n"  # noqa: RUF001
    files = [("handout", ("lab.md", handout.encode("cp1251")))]
    answer = visit(ADMIN_TOKEN).send_form("/staff/competitions/c/materials", files)
    assert "lab.md is not Unicode, so it was read as Windows-1251" in answer.text
    assert course.get("/competitions/c/materials")["handout"] == handout
