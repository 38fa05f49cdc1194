"""Loose files on the upload page."""

from playwright.sync_api import expect

from server.sandbox.archive import unpack
from tests.server.web.test_browser import press, sign_in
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
    page.locator("[name=files]").set_input_files(chosen)
    press(page, "Upload")
    expect(page.locator("main")).to_contain_text("tidy")
    assert course.get("/competitions/c/status", ann)["versions"][0]["playing"]
    assert unpack(course.request("GET", "/competitions/c/submissions/1/archive", ann).content).keys() == loose.keys()
