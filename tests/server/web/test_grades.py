"""Marking, releasing and reading grades on the pages."""

import json
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from server.sandbox.archive import pack, unpack
from server.store.models import Run, now
from tests.server.web.support.browsing import choose, fill, mistakes, press, says, sign_in
from tests.server.web.support.visitors import table_rows, text
from tests.server.web.test_staff import began, refused
from tests.support.servers import arena
from tests.support.uploads import create, enter, needs_sandbox, send, source

pytestmark = needs_sandbox

RUBRIC = """late_percent_a_day = 10
parts = [
    {name = "Plays cleanly", points = 6, rule = "no-faults"},
    {name = "Write-up", points = 3, rule = "marked"},
    {name = "Talk", points = 1, rule = "marked"},
]
"""
HOME = "staff/competitions/c"
CANVAS = "Student,ID,SIS Login ID,Lab (1)\nPoints Possible,,,10\nAnn,1,ann,\nBo,2,bo,\n"
PDF = b"%PDF-1.4 <script>alert(1)</script>"


def lab(course, **fields):
    create(course, games=3, **fields)
    course.call("PATCH", "/competitions/c/materials", json={"rubric": RUBRIC})


def day(offset):
    return f"{now() + timedelta(days=offset):%Y-%m-%dT%H:%M}"


def mark_all(course, *logins):
    parts = {"Write-up": 2, "Talk": 1}
    marks = [{"login": login, "part": part, "points": parts[part]} for login in logins for part in parts]
    course.post("/competitions/c/grades/marks", {"marks": marks})


def marks(course, part=1):
    rows = course.get("/competitions/c/grades")["rows"]
    given = {row["login"]: row["parts"][part] for row in rows}
    return {login: (each["points"], each["reason"]) for login, each in given.items() if each["points"] is not None}


def save(visitor, page, edits):
    """Send the marking form of a page that was opened earlier."""
    hidden = {"began": began(page), "part": "Write-up", "form": "Write-up", "here": f"{HOME}/marks"}
    return visitor.send_form(f"/{HOME}/marks", **json.loads(began(page)) | hidden | edits)


def test_a_ta_marks_the_class_by_keyboard(course, window):
    lab(course)
    ann = course.entrant("ann", team="t")
    for login, team in (("bo", None), ("cy", "t"), ("di", None)):
        course.entrant(login, team=team)
    send(course, ann, pack({"agent.py": source("a").encode(), "WriteUp.MD": b"# Our plan\n<script>alert(1)</script>"}))
    page = window(course.url)
    sign_in(page, course.entrant("tia", staff=True, role="ta"))
    page.goto(HOME)
    press(page, "Marking", "link")
    expect(page.get_by_label("Points for ann")).to_be_focused()
    with page.context.expect_page() as opened:
        page.keyboard.press("Shift+Enter")
    says(opened.value, "Write-up of ann, cy", "<script>alert(1)</script>")
    expect(opened.value.get_by_role("heading", name="Our plan")).to_be_visible()

    def type_and_save(*fields):
        for number, words in enumerate(fields):
            if number:
                page.keyboard.press("Tab")
            page.keyboard.type(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    type_and_save("2.5", "Clear", "4", "Thin")
    assert (mistakes(page), marks(course)) == ({"bo.points": "This must be 3 or less."}, {})
    says(page, "That didn't work: see the field marked below (this must be 3 or less)")
    expect(page.get_by_label("Points for bo")).to_be_focused()
    type_and_save("0")
    says(page, "Saved 2 marks", "2 of 3 marked")
    expect(page.get_by_label("Points for di")).to_be_focused()
    type_and_save("1")
    assert marks(course) == {"ann": (2.5, "Clear"), "bo": (0, "Thin"), "cy": (2.5, "Clear"), "di": (1, "")}
    press(page, "Talk", "link")
    expect(page.get_by_label("Points for ann")).to_be_focused()
    type_and_save("1")
    assert marks(course, part=2) == {"ann": (1, ""), "cy": (1, "")}


def test_two_markers_undo_nothing_of_each_other(course, staff):
    lab(course)
    for login in ("ann", "bo", "cy"):
        course.entrant(login)
    mark_all(course, "ann", "cy")
    page = staff.get(f"/{HOME}/marks")
    save(staff, page, {"ann.points": "3", "bo.points": "1", "cy.points": ""})
    save(staff, page, {"ann.comment": "Neat"})
    assert marks(course) == {"ann": (3, "Neat"), "bo": (1, "")}
    for typed in ("1,5", "nan", "-1"):
        refused(save(staff, page, {"bo.points": typed}), "this must be", "bo.points")
    refused(save(staff, page, {"cy.comment": "Lost?"}), "give points too", "cy.points")

    course.call("PATCH", "/people/ann", json={"team": "t", "competition": "c"})
    course.call("PATCH", "/people/bo", json={"team": "t", "competition": "c"})
    assert "changed since it was marked: ann 3, bo 1. no graded upload" in text(staff.get(f"/{HOME}/marks"))


def test_600_students_are_marked_in_one_form_with_long_comments(course, staff):
    lab(course)
    logins = [f"s{number:03}" for number in range(600)]
    course.post("/roster", {"text": "\n".join(logins)})
    comment = "é" * 1000
    edits = {f"{login}.{field}": value for login in logins for field, value in (("points", "2"), ("comment", comment))}
    page = save(staff, staff.get(f"/{HOME}/marks"), edits)
    assert "Saved 600 marks" in text(page)
    assert "Saved s599: 3 of 3" in text(save(staff, page, {"s599.points": "3"}))
    assert marks(course) == dict.fromkeys(logins, (2, comment)) | {"s599": (3, comment)}


@pytest.mark.parametrize("way", ["file", "folder", "zip", "form", "form with a zip"])
def test_a_writeup_reaches_a_ta_however_it_is_sent(course, visit, tmp_path, way):
    lab(course)
    ann, code, folder = course.entrant("ann"), source("mine").encode(), tmp_path / "lab"
    folder.mkdir()
    files = {"my_agent.py": code, "Writeup.PDF": PDF}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    (tmp_path / "lab.zip").write_bytes(pack({f"lab/{name}": content for name, content in files.items()}))
    if target := {"file": "lab/my_agent.py", "folder": "lab", "zip": "lab.zip"}.get(way):
        arena("submit", target, cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ann)
    else:
        chosen = files if way == "form" else {"lab.zip": pack({"lab/my_agent.py": code}), "Writeup.PDF": PDF}
        visit(ann).send_form("/me/c/submissions", [("files", each) for each in chosen.items()])
    tia = course.entrant("tia", staff=True, role="ta")
    by_route = course.request("GET", "/competitions/c/grades/writeups/ann", tia)
    for answer in (by_route, visit(tia).get(f"/{HOME}/writeups/ann")):
        assert answer.content == PDF
        assert answer.headers["content-disposition"] == 'attachment; filename="writeup-ann.pdf"'
        assert answer.headers["content-security-policy"].startswith("sandbox;")
    assert "has the write-up Writeup.PDF" in text(visit(ann).get("/me/c"))


def test_after_the_window_an_upload_plays_and_is_told_to_be_ungraded(course, staff, visit):
    lab(course, keep_playing=True)
    token = enter(course, "ann")
    course.call("PATCH", "/competitions/c", json={"deadline": day(-1)})
    ann = visit(token)
    assert "An upload still plays on the leaderboard, but it isn't graded" in text(ann.get("/me/c"))
    files = [("files", ("mine.py", source("later"))), ("files", ("writeup.md", "Too late"))]
    told = text(ann.send_form("/me/c/submissions", files))
    assert "Version 2 is stored. It isn't graded" in told
    assert "Version 2 plays: later · version 1 is graded" in told
    refused_writeup = course.request("GET", "/competitions/c/grades/writeups/ann")
    assert "version 1, the graded upload of ann, has no writeup.md or writeup.pdf" in refused_writeup.text
    assert "isn't graded" not in text(ann.send_form("/me/c/submissions/1/revert")).partition("My agent in c")[0]
    assert "next run on. It isn't graded" in text(ann.send_form("/me/c/submissions/2/revert"))
    for_staff = text(staff.get(f"/{HOME}/entrants/ann"))
    assert ("Grade this" in for_staff, "but it isn't graded" in for_staff) == (True, False)


def test_from_a_rubric_to_a_released_grade_and_a_gradebook(course, ta, window):
    create(course, games=3)
    student = window(course.url)
    sign_in(student, enter(course, "ann"))
    course.entrant("bo")
    ta.goto(f"{HOME}/materials")
    choose(ta, "rubric", "rubric.toml", RUBRIC.replace("no-faults", "faultless"))
    press(ta, "Attach")
    assert list(mistakes(ta)) == ["rubric"]
    choose(ta, "rubric", "rubric.toml", RUBRIC)
    press(ta, "Attach")
    course.run()
    for path in ("competitions/c", "competitions/c/materials", "me/c"):
        student.goto(path)
        says(student, "Plays cleanly: 6 points", "no fault in any game", "Late work loses 10%")
    says(student, "This is no grade", "Plays cleanly: 6 of 6")
    ta.goto(f"{HOME}/grades")
    expect(ta.get_by_role("button", name=re.compile("Release|Fill|Set"))).to_have_count(0)

    course.run(final=True)
    mark_all(course, "ann")
    ta.reload()
    fill(ta, {"login": "bo", "points": "11", "why": "Was ill"})
    press(ta, "Set the grade")
    assert list(mistakes(ta)) == ["points"]
    fill(ta, {"points": "7"})
    press(ta, "Set the grade")
    fill(ta, {"logins": "ann"})
    press(ta, "Release")
    says(ta, "ann in c: gets 9 of 10")
    student.reload()
    expect(student.locator("#grade")).to_have_count(0)
    press(ta, "Release 1 grade of c")
    for path in ("me", "me/c"):
        student.goto(path)
        says(student, "Grade: 9 of 10", "Write-up: 2 of 3", "no faults")
    expect(student.locator("#forecast")).to_have_count(0)

    press(ta, "Follow the rubric")
    expect(ta.get_by_role("button", name="Release")).to_have_count(0)
    course.post("/competitions/c/grades/marks", {"marks": [{"login": "ann", "part": "Talk", "points": 0}]})
    choose(ta, "gradebook", "canvas.csv", CANVAS)
    fill(ta, {"column": "Lab"})
    press(ta, "Fill the column")
    says(ta, "Filled 1 cell of Lab (1) from the released grades", "9 of 10 becomes 8 of 10")
    link = ta.get_by_role("link", name="Download the filled").evaluate("link => link.href")
    assert "ann,9.00" in ta.request.get(link).text()


def test_only_a_run_that_was_opened_fills_a_gradebook_before_the_final(course, staff):
    lab(course)
    enter(course, "ann")
    course.run()
    files, fields = {"gradebook": ("canvas.csv", CANVAS)}, {"column": "Lab", "value": "rank"}
    refused(staff.send_form(f"/{HOME}/fill", files, **fields), "no graded run")
    assert 'name="run" value="1"' in staff.get(f"/{HOME}/grades?run=1").text
    assert "Filled 1 cell of Lab (1) from run 1" in text(staff.send_form(f"/{HOME}/fill", files, **fields, run="1"))


def test_after_a_move_a_student_sees_the_result_that_they_were_graded_by(course, visit):
    lab(course)
    ann = visit(enter(course, "ann", "print('hello')", name="old-team", team="t"))
    course.entrant("cy", team="t")
    bo = visit(enter(course, "bo", name="new-team", team="u"))
    course.run(final=True)
    course.call("PATCH", "/people/ann", json={"team": "u", "competition": "c"})
    page = ann.get("/me/c")
    assert "the result of old-team, which played for you" in text(page)
    history = ann.get("/" + re.search(r'href="[./]*([^"]*)">History and games', page.text)[1])
    assert "old-team you" in text(history)
    played = "/" + re.search(r'href="[./]*([^"]*)">Download version 1', page.text)[1]
    assert b"old-team" in unpack(ann.get(played).content)["agent.py"]
    assert bo.get(played).status_code == 403
    for path in ("/competitions/c", "/runs/1"):
        assert [row[row.index("you") - 1] for row in table_rows(ann.get(path)) if "you" in row] == ["old-team"]


def test_extensions_for_many_and_which_of_them_a_ta_may_remove(course, staff, visit):
    lab(course)
    course.post("/roster", {"text": "login,section\nbo,A\ncy,A\ndi,B\n"})
    ann, tia = course.entrant("ann"), visit(course.entrant("tia", staff=True, role="ta"))
    assert "no deadline to extend" in text(tia.get(f"/{HOME}/entrants"))
    course.call("PATCH", "/competitions/c", json={"deadline": day(-1.5), "late_until": day(1)})
    send(course, ann, source("late"))
    course.run(final=True)
    staff.confirm(staff.send_form(f"/{HOME}/extensions", login="ann, di", section="A", until=day(2)))

    def removable(visitor):
        return re.findall(r'type="hidden" name="login" value="(\w+)"', visitor.get(f"/{HOME}/entrants").text)

    assert (sorted(removable(staff)), sorted(removable(tia))) == (["ann", "bo", "cy", "di"], ["bo", "cy", "di"])


def test_saving_settings_tells_what_it_did_to_the_grades(course, staff):
    lab(course, deadline=day(-1.5), late_until=day(1))
    send(course, course.entrant("ann"), source("late"))
    course.run(final=True)
    mark_all(course, "ann")
    start = began(staff.get(f"/{HOME}/settings"))
    edits = {"deadline": day(0.5), "keep_playing": "yes", "release": "auto"}
    told = text(staff.confirm(staff.send_form(f"/{HOME}/settings", **json.loads(start) | edits, began=start)))
    assert "becomes 9 of 10" in told
    assert "from the next run on" not in told
    assert course.get("/competitions/c").items() >= {"keep_playing": True, "release": "auto"}.items()


def test_a_failed_final_is_shown_and_can_be_given_up(course, staff):
    lab(course)
    enter(course, "ann")
    course.run(final=True)
    assert "The graded run is run 1" in text(staff.get(f"/{HOME}"))
    with course.arena.database.write() as session:
        run = session.get_one(Run, 1)
        run.status, run.graded, run.frozen, run.ended_at = "failed", False, False, now() + timedelta(hours=1)
        run.competition.final_unfinished = True
    assert re.search("The final failed, and is tried again at .* Give up the final", text(staff.get(f"/{HOME}")))
    staff.confirm(staff.send_form(f"/{HOME}/final/cancel"))
    assert not re.search("tried again|Give up", text(staff.get(f"/{HOME}")))
