import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.web.support.browsing import sign_in
from tests.server.web.support.visitors import Visitor
from tests.support.servers import ADMIN_TOKEN

_CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # the first draws no window, so it is quickest
_PATIENCE_MS = 120_000  # only keeps a broken test from hanging


@pytest.fixture(autouse=True)
def verdict_with_the_upload(monkeypatch):
    """Or on a busy machine the page would come before the trial has ended."""
    monkeypatch.setattr("server.web.student.VERDICT_SECONDS", _PATIENCE_MS / 1000)


@pytest.fixture
def visit(course):
    """Opens a plain HTTP visitor, signed in if it is given a token."""
    with ExitStack() as stack:

        def visit(token=None):
            visitor = stack.enter_context(Visitor(course.url))
            assert token is None or visitor.sign_in(token).is_success
            return visitor

        yield visit


@pytest.fixture
def staff(visit):
    return visit(ADMIN_TOKEN)


@pytest.fixture(scope="session")
def browser():
    """Playwright keeps the main thread's event loop from here on, so a test that needs one runs it in a thread."""
    chromium = next(filter(None, map(shutil.which, _CHROMIUMS)), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "Chromium isn't installed: apt-get install chromium-headless-shell"
        )
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [
            "--disable-gpu",
            "--disable-software-rasterizer",
            "--disable-background-networking",
            "--disable-component-update",
        ]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def window(browser):
    """Opens a site with cookies of its own. A console error, a dialog or an outside request fails the test."""
    problems = []

    def on_console(message):
        refused = "status of 4" in message.text and "done=" in message.location["url"]  # a form with a mistake
        if message.type == "error" and not refused and "net::ERR_FAILED" not in message.text:  # a test cut the line
            problems.append(f"{message.text} at {message.location['url']}")

    with ExitStack() as stack:

        def window(site, **options):
            context = stack.enter_context(browser.new_context(base_url=f"{site}/", **options))
            context.set_default_timeout(_PATIENCE_MS)
            page = context.new_page()

            def on_request(request):
                if not request.url.startswith(f"{site}/") or "arena_" in request.url:
                    problems.append(f"a request for {request.url}")

            page.on("request", on_request)
            page.on("console", on_console)
            page.on("pageerror", problems.append)
            page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
            page.goto("./")
            return page

        yield window
    assert problems == []


@pytest.fixture
def ta(course, window):
    """A browser that is signed in as staff."""
    page = window(course.url)
    sign_in(page, ADMIN_TOKEN)
    return page
