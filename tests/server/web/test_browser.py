"""The pages in Chromium."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.server.web.support.browsing import fill, press, says, sign_in, stop_clock, upload
from tests.server.web.support.nginx import nginx
from tests.server.web.support.proxy import PREFIX, proxy
from tests.support.servers import ADMIN_TOKEN, free_port, server_process, server_thread
from tests.support.uploads import create, enter, mark, needs_sandbox, rows, source

MARKUP = "<script>alert(1)</script><i id=x>$\\frac$"
NAME = '--><i id=x>$\\q$&"'  # short enough for a chart's legend


def charts(page):
    """The addresses of a page's charts, all of which the browser could draw."""
    images = page.locator("main img")
    assert all(images.evaluate_all("images => images.map(image => image.naturalWidth)"))
    return images.evaluate_all("images => images.map(image => image.currentSrc)")


@needs_sandbox
def test_from_a_rejected_upload_to_the_leaderboard(course, window):
    staff, ann, projector = (window(course.url) for _ in range(3))
    sign_in(staff, ADMIN_TOKEN)
    press(staff, "adx-one-day", "link")
    staff.locator("[name=entry]").select_option("upload")
    fill(staff, {"name": "c", "schedule": "", "games": "3", "settings.players": "3"})
    press(staff, "Create")
    press(staff, "Runs", "link")

    stop_clock(projector)
    projector.goto("competitions/c")
    expect(projector.locator("main")).to_contain_text("arena submit my_agent.py --competition c")
    projector.evaluate("window.neverReloaded = true")

    sign_in(ann, course.entrant("ann"))
    assert ann.evaluate("document.cookie") == ""
    press(ann, "c", "link")
    upload(ann, source("thrifty", "1 / 0"))
    for words in ("Version 1 is rejected", "mine.py:7", "ZeroDivisionError"):
        expect(ann.locator("main")).to_contain_text(words)
    upload(ann, source("thrifty"))
    expect(ann.locator("main")).to_contain_text("Version 2 is accepted")

    press(staff, "Run now")
    expect(staff.get_by_role("link", name="Run 1")).to_be_visible()
    course.ended(1)
    projector.clock.fast_forward(10_000)
    expect(projector.get_by_role("link", name="thrifty")).to_be_visible()
    assert projector.evaluate("window.neverReloaded")

    press(ann, "Leaderboard", "link")
    expect(ann.get_by_role("row").filter(has_text="thrifty")).to_contain_text("you")
    press(ann, "thrifty", "link")
    with ann.expect_navigation():
        ann.locator("a[href*='games/']").first.click()
    expect(ann.locator("main")).to_contain_text("arena replay")
    (chart,) = charts(ann)

    private = [ann.url, chart, "staff/competitions/c/entrants/ann", "me/c/submissions/2.zip?login=ann"]
    sign_in(bo := window(course.url), course.entrant("bo"))
    for url in private:
        assert staff.request.get(url, max_redirects=0).status == 200, url
        assert bo.request.get(url).status == 403, url
        assert "/sign-in?" in projector.request.get(url).url, url
    assert bo.request.get("me/c/submissions/2.zip").status == 404
    bo.goto("me/c")
    expect(bo.locator("main")).not_to_contain_text("thrifty")


@needs_sandbox
def test_markup_stays_text_and_a_flood_of_output_is_cut(course, window):
    create(course, games=3)
    line = f"if marked: print({MARKUP!r}, 'x' * 1_000_000, {MARKUP!r}); raise ValueError({MARKUP!r})"
    token = enter(course, "ann", line, name=NAME)
    mark(course)
    course.run()
    run = course.run()
    game = course.get(f"/runs/{run['id']}/games", token)[0]
    ann, staff = window(course.url), window(course.url)
    sign_in(ann, token)
    sign_in(staff, ADMIN_TOKEN)

    def shows(page, path, *texts):
        assert len(page.goto(path).body()) < 200_000
        for words in texts:
            assert words in page.locator("main").inner_text(), path
        assert page.locator("#x, body script").count() == 0

    for path in ("./", "competitions/c/embed", f"competitions/c/agents/{rows(run)[NAME]['id']}", "competitions/c"):
        shows(ann, path, NAME)
    (history,) = charts(ann)
    drawing = ann.request.get(history).text()
    assert "&lt;i id=x&gt;$\\q$&amp;" in drawing
    assert ElementTree.fromstring(drawing).find(".//*[@id='x']") is None
    for path in ("me/c", f"games/{game['id']}"):
        shows(ann, path, NAME, f"ValueError: {MARKUP}", "x" * 100)
        assert MARKUP in ann.locator("pre", has_text="x" * 100).first.inner_text()
    shows(staff, "staff/competitions/c/entrants", NAME, MARKUP)


@pytest.mark.parametrize(
    ("strips", "told", "scripts"),
    [(True, False, False), (False, True, True)],
    ids=["stripped-without-javascript", "kept-with-public-url"],
)
def test_behind_a_proxy(tmp_path, window, strips, told, scripts):
    with (
        proxy(strips=strips) as front,
        server_process(tmp_path / "data", "--workers=1", ARENA_PUBLIC_URL=front.url if told else "") as course,
    ):
        front.target = course.url
        course.create()
        page = window(front.url, java_script_enabled=scripts)
        press(page, "c", "link")
        expect(page.locator("main")).to_contain_text(f"arena login {front.url}\n")
        assert page.locator("meta[http-equiv=refresh]").count() == (0 if scripts else 1)
        assert page.request.get("static/arena.css").ok
        if told:
            assert page.request.get(course.url + PREFIX).url == f"{course.url}{PREFIX}/"

        page.goto("staff/competitions/c")
        page.get_by_label("Token").fill(ADMIN_TOKEN)
        press(page, "Sign in")
        assert page.url == f"{front.url}/staff/competitions/c"
        assert {cookie["path"] for cookie in page.context.cookies()} == {PREFIX}
        press(page, "Settings", "link")
        fill(page, {"games": "7"})
        press(page, "Save")
        assert course.get("/competitions/c")["games"] == 7
        assert page.request.get("api/v1/competitions/c").json()["games"] == 7

        press(page, "Staff", "link")
        press(page, "Sign out")
        assert page.url == f"{front.url}/"
        page.goto("staff")
        assert page.url == f"{front.url}/sign-in?next=staff"
        page.close()


def test_behind_nginx_with_tls_and_a_prefix(tmp_path, window):
    port = free_port()
    site = f"https://127.0.0.1:{port}/arena"
    with server_thread(tmp_path / "data", public_url=site) as course, nginx(tmp_path / "nginx", port, course.url):
        course.create(games=2)
        course.run()
        page = window(site, ignore_https_errors=True)
        assert page.request.get(site).url == f"{site}/"
        sign_in(page, ADMIN_TOKEN)
        assert {(cookie["secure"], cookie["httpOnly"], cookie["path"]) for cookie in page.context.cookies()} == {
            (True, True, "/arena")
        }
        press(page, "c", "link")
        press(page, "Freeze at run 1")
        press(page, "Freeze at run 1")
        says(page, "c is frozen at run 1")

        syllabus = page.context.new_page()
        frames = (f'<iframe src="{site}/competitions/{path}"></iframe>' for path in ("c/embed", "c"))
        syllabus.route(
            f"https://127.0.0.1:{port}/syllabus",
            lambda route: route.fulfill(content_type="text/html", body="".join(frames)),
        )
        syllabus.goto(f"https://127.0.0.1:{port}/syllabus")
        embed, whole = syllabus.frames[1:]
        expect(embed.locator("main")).to_contain_text(re.compile(r"frozen\s+Run 1, \w+ \d+ \w+ \d\d:\d\d UTC"))
        assert whole.locator("main").count() == 0
        page.close()
        syllabus.close()
