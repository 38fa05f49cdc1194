"""The pages as a TA sees them."""

import html
import re
from urllib.parse import urljoin, urlsplit

from server.sandbox.archive import pack
from tests.server.web.support.browsing import fill, press, says, sign_in
from tests.server.web.support.visitors import text
from tests.support.servers import until
from tests.support.uploads import create, enter, mark, needs_sandbox, send, source


def crawl(visitor):
    """Every page that links lead to, by its address. Numbers don't tell pages apart, so one game stands for all."""
    found, waiting = {}, [str(visitor.base_url.join("/staff"))]
    while waiting:
        url = waiting.pop()
        if (kind := re.sub(r"\d+", "N", "?".join(urlsplit(url)[2:4]))) not in found:
            page = found[kind] = visitor.get(url)
            waiting += [urljoin(url, html.unescape(link)) for link in re.findall(r'<a [^>]*href="([^"#]+)', page.text)]
            waiting = [each for each in waiting if each.startswith(str(visitor.base_url))]
    return found


@needs_sandbox
def test_no_link_or_button_refuses_a_ta_and_no_page_has_the_seed(course, visit):
    create(course, games=3, deadline="2100-01-01")
    create(course, "draft", opens="never")
    ann = enter(course, "ann")
    assert send(course, ann, source("ann-bot", "assert not marked")).json()["verdict"] == "accepted"
    course.call("POST", "/competitions/c/practices?games=3", ann, content=pack({"agent.py": source("try").encode()}))
    until(lambda: course.get("/practices/1")["status"] == "finished")
    mark(course)
    course.run()
    course.entrant("prof", staff=True)
    ta = visit(course.entrant("tia", staff=True, role="ta"))

    pages = crawl(ta)
    assert {kind: page.status_code for kind, page in pages.items() if page.status_code != 200} == {}
    assert {"/games/N?seat=N", "/practices/N?", "/practice-games/N?", "/runs/N?", "/staff/people/prof?"} <= pages.keys()
    assert "AssertionError" in text(pages["/staff/competitions/c/entrants/ann?"])
    everything = "".join(page.text for page in pages.values())
    assert set(re.findall(r'<form[^>]* action="[./]*([^"]*)"', everything)) == {
        "sign-out",
        "computers",
        "staff/competitions/c/run",
        "staff/competitions/c/extensions",
        "staff/competitions/draft/run",
        "staff/people/ann/reset",
    }
    assert course.get("/runs/1/setup")["seed"] not in everything
    assert "added the instructor prof" not in everything  # the log


def test_a_ta_s_form_is_refused_what_their_request_would_be(course, visit):
    course.create()
    course.entrant("prof", staff=True)
    ta = visit(course.entrant("tia", staff=True, role="ta"))
    log = course.get("/log")
    for refused in (ta.send_form("/staff/competitions/c/run", games="1"), ta.send_form("/staff/people/prof/reset")):
        assert (refused.status_code, "role is TA" in text(refused)) == (403, True)
    assert course.get("/log") == log


@needs_sandbox
def test_a_ta_is_added_helps_a_student_and_is_promoted(course, ta, window):
    instructor, tia = ta, window(course.url)
    create(course, deadline="2100-01-01")
    course.entrant("ann")
    instructor.goto("staff/people")
    fill(instructor, {"login": "tia"})
    instructor.locator("[name=role]").select_option("TA")
    press(instructor, "Add")
    sign_in(tia, re.search(r"arena_[0-9a-f]{48}", instructor.content())[0])
    says(tia, "Signed in as tia (TA)")

    tia.goto("staff/competitions/c/entrants")
    fill(tia, {"login": "ann", "until": "2100-02-01T12:00"})
    press(tia, "Extend")
    says(tia, "The extension of ann in c ends")
    tia.goto("staff/people/ann")
    press(tia, "Reset token")
    press(tia, "Reset the token of ann")
    says(tia, "ann is signed out", "ann must ask an instructor for a new token")
    assert not re.search(r"arena_[0-9a-f]{48}", tia.content())

    instructor.goto("staff/people/tia")
    press(instructor, "Make them an instructor")
    press(instructor, "Give tia the role instructor")
    tia.goto("staff")
    says(tia, "Signed in as tia (instructor)", "reset the token of ann")
