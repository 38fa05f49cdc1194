"""Campus sign-in in a browser, against npm's certified `oidc-provider`."""

import re

from tests.server.cli.terminal import Terminal
from tests.server.web.support.browsing import fill, press, says
from tests.server.web.support.nginx import nginx
from tests.server.web.support.providers import SECRET, real_provider, settings
from tests.support.servers import arena, free_port, server_thread


def sign_in_as(page, account):
    press(page, "Use your campus account", "link")
    fill(page, {"login": account, "password": "any"})
    press(page, "Sign-in")
    press(page, "Continue")


def test_a_student_with_no_token_signs_in_and_logs_a_laptop_in(tmp_path, browser):
    port = free_port()
    issuer = f"http://localhost:{port}"
    with (
        server_thread(tmp_path / "data", **settings(issuer)) as course,
        real_provider(port, course.url),
        Terminal(tmp_path / "laptop", course.url) as laptop,
        browser.new_context() as ann,
        browser.new_context() as stranger,
    ):
        course.entrant("a123", email="ann@example.edu")
        login = laptop.start(f"login {course.url}")
        login.process.stdin.close()
        login.says("enter this code")
        page = ann.new_page()
        page.goto(f"{course.url}/computers")
        sign_in_as(page, "Ann")
        fill(page, {"code": re.search(r"code: (\S+)", login.err)[1].lower()})
        press(page, "Continue")
        says(page, "It will be able to do all that a123 can")
        press(page, "Sign this computer in")
        login.says("as a123")
        laptop.run("libraries")
        page.goto(f"{course.url}/me")
        press(page, "Remove")
        assert "arena login" in laptop.run("libraries", code=1).err

        page = stranger.new_page()
        page.goto(f"{course.url}/sign-in")
        sign_in_as(page, "eve")
        says(page, "came as eve@Example.edu", "ask the course's staff")
        press(page, "Use your campus account", "link")
        assert page.locator("input[name=password]").is_visible()

        for secret, words in ((SECRET, "ok campus sign-in"), ("expired", "refuses this server's client id or secret")):
            provider = {
                "ARENA_OIDC_ISSUER": issuer,
                "ARENA_OIDC_CLIENT_ID": "arena",
                "ARENA_OIDC_CLIENT_SECRET": secret,
            }
            told = " ".join(arena("doctor", cwd=tmp_path, ARENA_PUBLIC_URL=course.url, **provider).stdout.split())
            assert words in told
            assert f"{course.url}/sign-in/campus/callback" in told


def test_behind_nginx_with_tls_and_a_prefix(tmp_path, browser):
    front, port = free_port(), free_port()
    site = f"https://127.0.0.1:{front}/arena"
    with (
        server_thread(tmp_path / "data", public_url=site, **settings(f"http://localhost:{port}")) as course,
        nginx(tmp_path / "nginx", front, course.url),
        real_provider(port, site),
        browser.new_context(ignore_https_errors=True) as context,
    ):
        course.entrant("prof", email="prof@example.edu", staff=True)
        page = context.new_page()
        page.goto(f"{site}/staff/people")
        sign_in_as(page, "prof")
        assert page.url == f"{site}/staff/people"
        ours = [each for each in context.cookies() if each["name"].startswith("arena_")]
        assert [(each["secure"], each["httpOnly"], each["path"]) for each in ours] == [(True, True, "/arena")] * 2
        page.goto(f"{site}/staff")
        press(page, "Sign out")
        page.goto(f"{site}/staff")
        assert page.url == f"{site}/sign-in?next=staff"
        press(page, "Use your campus account", "link")
        fill(page, {"login": "prof", "password": "any"})
        press(page, "Sign-in")
        assert page.url == f"{site}/staff"
        assert len([each for each in context.cookies() if each["name"].startswith("arena_")]) == 2
