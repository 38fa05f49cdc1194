"""A lab's calendar in a browser."""

from datetime import timedelta

from playwright.sync_api import expect

from server.store.models import now
from tests.server.web.support.browsing import fill, mistakes, press, says, sign_in, upload
from tests.support.uploads import create, needs_sandbox, source


def day(offset):
    return f"{now() + timedelta(days=offset):%Y-%m-%dT%H:%M}"


@needs_sandbox
def test_staff_copy_rehearse_and_open_a_lab_and_a_student_is_warned_of_lateness(course, ta, window):
    create(course, "old")
    student = window(course.url)
    sign_in(student, course.entrant("ann"))
    ta.goto("staff/competitions/old/settings")
    fill(ta, {"name": "c"})
    press(ta, "Copy")
    says(ta, "c is created", "It is a draft")
    press(ta, "Enter it", role="link")
    upload(ta, source("solution"))
    says(ta, "Version 1 plays: solution")
    ta.goto("staff/competitions/c")
    fill(ta, {"settings.reserve": "0.5"})
    press(ta, "Start an unranked run")
    assert course.ended(1)["unranked"]
    assert course.get("/runs/1/setup")["game"]["settings"]["reserve"] == 0.5
    student.goto("./")
    expect(student.locator("#in-c")).to_have_count(0)

    ta.goto("staff/competitions/c/settings")
    fill(ta, {"deadline": day(-1.5), "late_until": day(-2)})
    ta.get_by_label("Keep it a draft").uncheck()
    ta.get_by_label("Play the final after the deadline").check()
    press(ta, "Save")
    assert list(mistakes(ta)) == ["late_until"]
    fill(ta, {"late_until": day(1)})
    press(ta, "Save")
    says(ta, "The final starts by itself")

    student.goto("./")
    expect(student.locator("#in-c")).to_contain_text("Deadline passed")
    student.goto("me/c")
    says(student, "it is late, and may cost you marks")
    upload(student, source("mine"))
    says(student, ", 1 day")


def test_a_live_competition_tells_one_story_of_its_deadline(course, visit):
    course.create(deadline="2099-03-01 23:59")
    text = visit().get("competitions/c").text
    assert "The deadline is 2099-03-01 23:59 UTC." in text
    assert "no deadline" not in text
