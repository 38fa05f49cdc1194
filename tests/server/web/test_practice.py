"""A practice in a browser."""

from tests.server.web.support.browsing import press, says, sign_in
from tests.server.web.support.visitors import text
from tests.support.uploads import create, enter, needs_sandbox, source


@needs_sandbox
def test_a_student_practises_opens_the_worst_game_and_submits(course, window, visit, staff):
    create(course)
    ann, page = enter(course, "ann", "bid = 9"), window(course.url)
    sign_in(page, ann)
    page.goto("me/c")
    file = {"name": "mine.py", "mimeType": "text/plain", "buffer": source("<b>bold</b>").encode()}
    page.get_by_label("Files to try").set_input_files(file)
    page.locator("[name=games]").fill("12")
    press(page, "Practise")
    says(page, "Practice 1: <b>bold</b>", "It played 12 games", "Its worst games")
    assert "It goes on" not in page.inner_text("main")
    press(page, course.get("/practices/1")["kept"][0]["id"], role="link")
    says(page, "practice 1", "arena replay p")
    assert page.locator("main img").first.evaluate("img => img.decode().then(() => img.naturalWidth)") > 0

    course.call("PATCH", "/competitions/c", json={"deadline": "2020-01-01T12:00:00Z"})
    ta = visit(course.entrant("tia", staff=True, role="ta"))
    own, for_ta, for_instructor = (text(each.get("/practices/1")) for each in (visit(ann), ta, staff))
    assert "can't be submitted: the deadline of c passed" in own
    assert "ann in c" in for_ta and "a TA can't submit" in for_ta
    assert "Submit these files" not in own + for_ta
    assert "This submits for ann" in for_instructor and "their graded version. Submit these files" in for_instructor
    assert "may cost them marks" in for_instructor and "Submit these files late" in for_instructor
    assert "may cost them marks" in text(staff.get("/staff/competitions/c/entrants/ann"))
    entrant = course.get("/competitions/c/status", login="ann")["id"]  # where the practice's page leads staff
    assert "Upload a version for ann" in text(staff.get(f"/staff/competitions/c/entrants/{entrant}"))
    course.call("PATCH", "/competitions/c", json={"deadline": None})

    page.goto("practices/1")
    assert "This submits for" not in page.inner_text("main")
    press(page, "Submit these files")
    says(page, "Version 2 plays: <b>bold</b>")
    page.goto("practices/1")
    says(page, "These files are submitted already, as version 2.")
    assert page.get_by_role("button", name="Submit these files").count() == 0
