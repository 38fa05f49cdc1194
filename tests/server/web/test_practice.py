"""A practice in a browser."""

from tests.server.web.support.browsing import press, says, sign_in
from tests.support.uploads import create, enter, needs_sandbox, source


@needs_sandbox
def test_a_student_practises_opens_the_worst_game_and_submits(course, window):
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
    page.goto("practices/1")
    press(page, "Submit these files")
    says(page, "Version 2 plays: <b>bold</b>")
    page.goto("practices/1")
    says(page, "These files are submitted already, as version 2.")
    assert page.get_by_role("button", name="Submit these files").count() == 0
