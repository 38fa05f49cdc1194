"""The button "Mail me a link", on each page that shows it beside an error."""

import html
import re

from tests.server.web.support.providers import settings
from tests.server.web.support.visitors import Visitor, text
from tests.support.servers import free_port, server_thread


def test_the_answer_replaces_the_error_and_the_wanted_page_is_kept(tmp_path):
    down = settings(f"http://127.0.0.1:{free_port()}")
    mail = {"smtp_host": "127.0.0.1", "smtp_port": free_port(), "smtp_from": "staff@example.edu"}
    with (
        server_thread(tmp_path / "data", **down | mail | {"public_url": "http://127.0.0.1"}) as course,
        Visitor(course.url) as visitor,
    ):
        errors = [
            (visitor.sign_in("wrong", next="computers"), "computers"),
            (visitor.get("/sign-in?next=me/c&unsent=upload"), "me/c"),
            (visitor.get("/sign-in/campus?next=computers"), "computers"),
            (visitor.get("/sign-in/campus/callback?state=old&code=used"), ""),
        ]
        for page, wanted in errors:
            assert "That didn't work" in text(page)
            form = page.text.partition('new-link">')[2]
            fields = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', form)}
            answer = visitor.post("/new-link", data=fields | {"login": "ann"})
            assert "That didn't work" not in text(answer), page.url
            assert (answer.status_code, "on its way" in text(answer)) == (200, True)
            assert f'name="next" value="{wanted}"' in answer.text
