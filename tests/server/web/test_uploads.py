"""Loose files on the upload page."""

import json

from playwright.sync_api import expect

from server.sandbox.archive import unpack
from tests.server.web.support.browsing import choose, fill, mistakes, press, press_twice, says, sign_in
from tests.server.web.support.visitors import text
from tests.support.uploads import create, needs_sandbox, source


@needs_sandbox
def test_a_file_with_its_helper_is_accepted(course, window):
    create(course)
    page = window(course.url)
    ann = course.entrant("ann")
    sign_in(page, ann)
    page.goto("me/c")
    loose = {"my_agent.py": source("tidy", "import helper; open('12:30 é.csv')"), "helper.py": "", "12:30 é.csv": ""}
    files = loose | {"Thumbs.db": ""}
    chosen = [{"name": name, "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()]
    page.locator("[name=files]").first.set_input_files(chosen)
    press(page, "Upload")
    expect(page.locator("main")).to_contain_text("tidy")
    assert course.get("/competitions/c/status", ann)["versions"][0]["playing"]
    assert unpack(course.request("GET", "/competitions/c/submissions/1/archive", ann).content).keys() == loose.keys()


@needs_sandbox
def test_an_upload_is_stored_once_and_a_mistake_keeps_the_file(course, window):
    create(course)
    page, ann = window(course.url), course.entrant("ann")
    sign_in(page, ann)
    page.goto("me/c")
    choose(page, "files", "mine.py", source("tidy"))
    page.locator("[name=class_name]").first.fill("not a class")
    press(page, "Upload")
    expect(page.locator("[aria-invalid]")).to_have_count(1)
    expect(page.locator("[name=class_name]").first).to_have_value("not a class")
    page.locator("[name=class_name]").first.fill("Mine")
    press_twice(page, "Upload")
    page.reload()
    expect(page.locator("main")).to_contain_text("Version 1 is stored")
    assert [each["name"] for each in course.get("/competitions/c/status", ann)["versions"]] == ["tidy"]


@needs_sandbox
def test_a_practice_after_the_session_leads_back_to_its_form(course, visit):
    create(course)
    ann = visit(course.entrant("ann"))
    course.post("/people/ann/token")
    answer = ann.send_form("/me/c/practices", files={"files": ("mine.py", source("mine"))})
    assert (answer.url.params.get("next"), "nothing was uploaded" in answer.text) == ("me/c", True)


@needs_sandbox
def test_a_rejection_can_be_read_on_a_phone_and_its_advice_can_be_followed(course, window):
    create(course)
    page = window(course.url, viewport={"width": 360, "height": 740})
    sign_in(page, course.entrant("ann"))
    page.goto("me/c")
    code = source("tidy") + "\nclass Other(Mine): name = 'other'\n"
    for content, class_name, said in [
        (code.encode("utf-16"), "", "my_agent.py:1: SyntaxError: this file is saved as UTF-16"),
        (code, "", "pick one, as in my_agent.py:Other"),
        (code, "my_agent.py:Other", "Version 3 plays: other"),
    ]:
        choose(page, "files", "my_agent.py", content)
        fill(page, {"class_name": class_name})
        press(page, "Upload")
        says(page, said)
    assert page.locator("#versions").get_by_text("pick one").bounding_box()["width"] > 280


def test_what_if_marks_a_bad_setting_in_plain_words(course, ta):
    create(course)
    course.entrant("ann")
    ta.goto("staff/competitions/c")
    fill(ta, {"settings.users": "many", "settings.reserve": "-1"})
    with ta.expect_navigation():
        ta.locator("[name='settings.users']").press("Enter")
    assert mistakes(ta) == {
        "settings.users": "This must be a whole number.",
        "settings.reserve": "This must be 0 or more.",
    }
    says(ta, "That didn't work: see the 2 fields marked below (this must be a whole number; this must be 0 or more)")
    for typed, words in [("a b", "This must be a number, such as 2.5."), ("-1", "This must be more than 0.")]:
        fill(ta, {"settings.users": "100", "settings.reserve": "0", "settings.reach_factors": typed})
        with ta.expect_navigation():
            ta.locator("[name='settings.users']").press("Enter")
        assert mistakes(ta) == {"settings.reach_factors": words}


def test_a_mistake_that_the_page_does_not_mark_is_still_named(course, staff):
    create(course)
    typed = {"settings.users": "many", "settings.reserve": "-1"}
    began = json.dumps(dict.fromkeys(typed, ""))
    elsewhere = staff.send_form("/staff/competitions/c/unranked", here="staff/people", began=began, **typed)
    assert "settings.users: this must be a whole number; settings.reserve: this must be 0 or more" in text(elsewhere)
