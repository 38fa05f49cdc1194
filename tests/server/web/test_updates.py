"""Open pages in Chromium, while runs finish."""

import pytest
from playwright.sync_api import expect

from tests.server.web.support.browsing import choose, says, sign_in, stop_clock
from tests.server.web.test_standings import AGENT, GAME
from tests.support.uploads import needs_sandbox, rows, send

pytestmark = needs_sandbox

SELECT = "node => getSelection().setBaseAndExtent(node.firstChild, 0, node.firstChild, node.firstChild.length)"


@pytest.fixture
def enter(course):
    course.create("c", "g.txt", game_file=GAME, entry="upload", settings={"rounds": 1})
    course.tokens = {login: course.entrant(login) for login in ("ann", "bo", "cy")}

    def enter(login, move):
        assert send(course, course.tokens[login], AGENT.format(login.title(), move)).json()["verdict"] == "accepted"

    return enter


def opened(page, path):
    stop_clock(page)
    page.goto(path)
    return page


def test_an_update_keeps_the_readers_place(course, window, enter):
    for login in course.tokens:
        enter(login, int(login != "ann"))
    course.run()
    page = opened(window(course.url, viewport={"width": 360, "height": 300}), "competitions/c")
    ann, commands = page.get_by_role("link", name="Ann"), page.locator("#about pre")
    ann.focus()
    ann.evaluate(SELECT)
    commands.evaluate("node => node.scrollTo(20, 0)")
    page.locator("tbody").first.evaluate("node => node.scrollIntoView()")
    top = "node => Math.round(node.getBoundingClientRect().top)"
    before = page.locator("tbody").first.evaluate(top)

    enter("ann", 2)
    key = rows(course.run())["Ann"]["id"]
    page.clock.fast_forward(10_000)
    expect(page.locator("tbody tr").first).to_contain_text("Ann")
    expect(ann).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "Ann"
    assert commands.evaluate("node => node.scrollLeft") == 20
    assert page.locator("tbody").first.evaluate(top) == pytest.approx(before, abs=2)
    expect(page.locator("img.chart")).not_to_have_js_property("naturalWidth", 0)
    patched = page.locator("#board").text_content()
    page.reload()
    assert page.locator("#board").text_content() == patched

    # Ann scores 1,111 and then 7,777, and the others 2,222 until they fall to 1,111.
    enter("bo", 0)
    enter("cy", 0)
    course.run()
    history = course.get(f"/competitions/c/agents/{key}")["history"]
    assert [point["lead"] for point in history] == [-1111, 5555, 6666]


def test_a_students_open_pages_show_a_new_run(course, window, ta, enter):
    enter("ann", 2)
    enter("bo", 1)
    mine, entry = window(course.url), window(course.url)
    for page, path in ((mine, "me"), (entry, "me/c")):
        sign_in(page, course.tokens["ann"])
        opened(page, path)
    says(mine, "not on its leaderboard yet")
    choose(entry, "files", "next.py", "pass")
    entry.locator("[name=class_name]").first.press_sequentially("Half")

    course.run()
    entry.clock.fast_forward(30_000)
    says(entry, "Run 1, with version 1")
    opened(ta, "staff/competitions/c/entrants").get_by_text("Time and memory, slowest first").click()
    course.run()
    for page, words in ((entry, "Run 2, with version 1"), (ta, "In run 2")):
        page.clock.fast_forward(30_000)
        says(page, words)
    expect(ta.get_by_role("region", name="Time and memory")).to_be_visible()
    mine.clock.fast_forward(30_000)
    says(mine, "Rank 1 of")
    entry.keyboard.type("Typed")
    expect(entry.locator("[name=class_name]").first).to_have_value("HalfTyped")
    assert entry.locator("[name=files]").first.evaluate("node => node.files[0].name") == "next.py"
