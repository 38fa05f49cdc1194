"""What the pages tell a student and a visitor, in Chromium."""

import re
import shlex
from pathlib import Path

from playwright.sync_api import expect

from server.sandbox.archive import pack
from tests.server.web.support.browsing import choose, press, says, sign_in, stop_clock, upload
from tests.support.gates import workers_busy
from tests.support.servers import arena
from tests.support.uploads import create, enter, needs_sandbox, send, source

CRASHER = """from agent_sdk import MatrixAgent
import moves
class Mine(MatrixAgent):
    name = "my-agent"
    def get_action(self):
        if len(self.history) == 3:
            print("about to fall")
            raise ValueError("round four")
        return moves.FIRST
"""
PHONE = {"viewport": {"width": 390, "height": 800}}


def fits(page):
    """Nothing is off the screen, and no table scrolls sideways."""
    wide = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).length"
    return page.locator("html, .scroll").evaluate_all(wide) == 0


@needs_sandbox
def test_a_crashed_match_is_told_truly_and_its_command_replays_it(course, window, tmp_path):
    course.create("c", "prisoners-dilemma", entry="upload", settings={"rounds": 3}, games=4)
    tokens = [course.entrant(login) for login in ("ann", "bo")]
    for token in tokens:
        send(course, token, pack({"mine.py": CRASHER.encode(), "moves.py": b"FIRST = 0"}))
    course.call("PATCH", "/competitions/c", json={"settings": {"rounds": 40}})
    course.run()
    page = window(course.url, **PHONE)
    sign_in(page, tokens[0])
    page.goto("competitions/c")
    names = page.locator(".standings tbody a").all_inner_texts()
    assert len(set(names)) == 2 and all(name.startswith("my-agent #") for name in names)
    says(page, "arena test my_agent.py --competition c", "rounds 40")
    assert fits(page)

    games = [each["id"] for each in course.get("/runs/1/games", tokens[0])]
    outputs = [page.goto(f"games/{game}").text() for game in games]
    assert sorted(("about to fall" in each, "was not kept" in each) for each in outputs) == (
        [(False, True)] * 3 + [(True, False)] * 5
    )
    says(page, "cooperate: 100.0%", "no move of its own in 37 rounds")
    expect(page.get_by_role("row").filter(has_text="4-40")).to_contain_text("(fault)")
    assert fits(page)
    with page.expect_download() as caught:
        page.get_by_role("link", name="Download version 1").click()
    caught.value.save_as(Path(tmp_path, caught.value.suggested_filename))
    command = shlex.split(page.locator("pre", has_text="arena replay").inner_text())[1:]
    done = arena(*command, cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=tokens[0])
    assert "about to fall" in done.stderr
    assert "mine.py:8: ValueError: round four" in done.stdout.partition("in this seat")[2]


@needs_sandbox
def test_the_entry_page_follows_a_slow_trial_a_revert_and_a_refusal(course, window, monkeypatch):
    create(course, deadline="2090-01-01T12:00")
    page, token = window(course.url), enter(course, "ann", "bid = 0", name="first")
    sign_in(page, token)
    page.goto("me/c")
    monkeypatch.setattr("server.web.student.VERDICT_SECONDS", 0)
    with workers_busy(course):
        upload(page, source("second"))
        says(page, "Version 2 waits for its trial")
    says(page, "Version 2 plays: second")
    press(page, "Play this")
    says(page, "Version 1 plays: first")
    choose(page, "files", "mine.zip", "not a zip")
    press(page, "Upload")
    expect(page.locator(".note.rejected")).to_be_visible()
    expect(page.locator(".note.accepted")).to_have_count(0)

    course.call("PATCH", "/competitions/c", json={"settings": {"reserve": 0.1}})
    course.run()
    page.goto(f"games/{course.get('/runs/1/games', token)[0]['id']}")
    says(page, "won no impressions", "below the reserve")
    page.goto("competitions/c")
    says(page, "The deadline is 2090-01-01 12:00 UTC", "arena submit")
    course.call("PATCH", "/competitions/c", json={"closed": True})
    for path in ("competitions/c", "me/c"):
        page.goto(path)
        says(page, "It is closed")
        assert not re.search("arena submit|Upload", page.locator("main").inner_text())


def test_live_pages_notice_news_and_a_lost_server_and_keep_the_focus(course, window):
    page = window(course.url)
    stop_clock(page)
    page.goto("./")
    says(page, "no competition yet")
    course.create("b")
    page.clock.fast_forward(30_000)
    expect(page.locator("main")).not_to_contain_text("no competition yet")
    page.get_by_role("link", name="b", exact=True).focus()
    course.create("a")
    course.call("PATCH", "/competitions/b", json={"closed": True})  # which moves it behind the other
    page.clock.fast_forward(30_000)
    says(page, "Closed")
    assert page.evaluate("document.activeElement.textContent") == "b"

    hanging = []
    page.route("**/*", lambda route: hanging.append(route))
    with page.expect_request("**/*"):
        page.clock.fast_forward(30_000)
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    for route in hanging:
        route.abort()
    page.unroute("**/*")
    page.clock.fast_forward(30_000)
    expect(page.get_by_role("alert")).to_be_hidden()
