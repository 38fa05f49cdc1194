"""Who a click on the link signs in, and who it doesn't."""

import re
import time

import jwt

from tests.server.web.support.visitors import Visitor, text
from tests.support.lms.platform import ASSISTANT, CLAIM, LEARNER, OBSERVER, ROLE, TEACHER, TEST_USER, signing_key
from tests.support.lms.steps import join, launch, people, post_across_sites, signed_in_as, signed_launch


def refusal(lms, member, *how, **more):
    who, page = launch(lms, member, *how, **more)
    assert (who, page.status_code) == (None, 403), text(page)
    return text(page)


def test_a_learner_is_matched_once_and_then_known_by_their_id(course, lms):
    join(course, lms)
    course.entrant("Ann", team="Owls")
    course.entrant("bo", email="b.lee@example.edu")
    ann, bo, cy = lms.enrol("ann"), lms.enrol("B.Lee@example.edu", email=None), lms.enrol("cy", name="<b>Cy</b>")
    assert [launch(lms, each)[0] for each in (ann, bo, cy)] == ["Ann", "bo", "cy"]
    assert [people(course)["cy"][it] for it in ("real_name", "email", "staff")] == ["<b>Cy</b>", cy.email, False]

    ann.login, ann.email = "cy", cy.email
    lms.key_name = "rotated"
    assert launch(lms, ann)[0] == "Ann"
    assert people(course).keys() == {"Ann", "bo", "cy"}


def test_a_student_who_is_signed_out_is_sent_to_the_link(course, staff, moodle):
    with Visitor(course.url) as browser:
        assert "Canvas or Moodle" not in text(browser.get("/sign-in"))
        join(course, moodle)
        assert "link in your course in Canvas or Moodle" in text(browser.get("/sign-in"))

    ann = moodle.enrol("ann")
    assert launch(moodle, ann)[0] == "ann"
    course.entrant("bo")
    tia = course.entrant("tia", staff=True, role="ta")
    told = {login: course.call("POST", f"/people/{login}/token", token=tia)["notes"] for login in ("ann", "bo")}
    assert told["ann"] == ["To get back in, ann clicks the course's link in Canvas or Moodle."]
    assert "bo must ask an instructor" in told["bo"][0]
    assert launch(moodle, ann)[0] == "ann"


def test_what_a_student_can_set_never_makes_them_someone_else(course, staff, lms):
    join(course, lms)
    for login in ("ann", "bo", "cy"):
        course.entrant(login, email=f"{login}@example.edu", real_name=f"{login} Doe")
    by_email = lms.enrol("eve", email="ann@example.edu", sis_id="ann")
    by_name = lms.enrol("robert7", name="Doe, Bo")
    for member in (by_email, by_name):
        assert "have to say who you are" in refusal(lms, member)
    assert launch(lms, lms.enrol("mal", sis_id="cy"))[0] == "mal"
    cy, twin = lms.enrol("cy"), lms.enrol("CY")
    assert launch(lms, cy)[0] == "cy"
    assert "have to say who you are" in refusal(lms, twin)
    doubts = {each["id"]: each["candidates"] for each in staff.run("admin lms show --json").json["doubtful"]}
    assert doubts == {by_email.id: ["ann"], by_name.id: ["bo"], twin.id: []}

    staff.run(f"admin lms match {by_email.id} eve --yes")
    assert "bo" in staff.run("admin lms match --all", code=1, stdin="no\n").err
    staff.run("admin lms match --all", stdin="yes\n")
    assert [launch(lms, each)[0] for each in (by_email, by_name, lms.enrol("ann"))] == ["eve", "bo", "ann"]
    assert people(course)["eve"]["email"] == ""

    with Visitor(course.url) as wrongly_in:
        post_across_sites(wrongly_in, *signed_launch(wrongly_in, lms, cy))
        course.post("/lms/matches", {"id": twin.id, "login": "cy"})
        assert signed_in_as(wrongly_in) is None
    assert [launch(lms, each)[0] for each in (twin, cy)] == ["cy", None]


def test_a_login_that_canvas_cannot_fill_in_is_no_login(course, canvas):
    join(course, canvas)
    logins = [launch(canvas, canvas.enrol(None, name=name, email=f"{name}@example.edu"))[0] for name in ("ann", "bo")]
    assert all(re.fullmatch(r"lms-\w{8}", each) for each in logins) and len(set(logins)) == 2
    course.entrant("cy")
    canvas.shares_names = canvas.shares_emails = False
    assert "have to say who you are" in refusal(canvas, canvas.enrol(None))


def test_only_enrolled_learners_get_in(course, lms):
    prof = join(course, lms)
    course.entrant("tia", staff=True, role="ta")
    students = [lms.enrol(login) for login in ("gone", "revoked")]
    assert [launch(lms, each)[0] for each in students] == ["gone", "revoked"]
    course.call("PATCH", "/people/gone", json={"withdrawn": True})
    course.call("DELETE", "/people/revoked/token")
    before = people(course)

    teaching = [prof, lms.enrol("tam", TEACHER, ASSISTANT), lms.enrol("both", LEARNER, TEACHER), lms.enrol("tia")]
    for member in teaching:
        assert "sign in as staff do" in refusal(lms, member)
    assert "sign in as staff do" in refusal(lms, prof, {f"{CLAIM}roles": [LEARNER]})  # Moodle's "Switch role to"
    for roles in ([OBSERVER], [LEARNER, TEST_USER], [f"{ROLE}institution/person#Student"]):
        assert "only the enrolled students" in refusal(lms, lms.enrol("other", *roles))
    for member in students:
        refusal(lms, member)
    assert people(course) == before

    who, _ = launch(lms, lms.enrol("admin"))
    assert who is None or not people(course)[who]["staff"]


def test_bad_launches_sign_nobody_in(course, canvas):
    join(course, canvas)
    course.entrant("lee", staff=True, real_name="Dr Lee")
    ann, past = canvas.enrol("ann"), int(time.time()) - 7200
    other_school = "9:" + "c0ffee" * 7
    for changes, cause in (
        ({"iss": "https://canvas.beta.instructure.com"}, "can't be trusted"),
        ({"aud": "2", "azp": "2"}, "can't be trusted"),
        ({"aud": [canvas.client_id, "2"]}, "can't be trusted"),
        ({"iat": past, "exp": past + 3600}, "expired"),
        ({"exp": None}, "can't be trusted"),
        ({"nonce": "another"}, "can't be trusted"),
        ({"nonce": None}, "can't be trusted"),
        ({"sub": None}, "sub"),
        ({f"{CLAIM}deployment_id": other_school}, other_school),
        ({f"{CLAIM}deployment_id": None}, "deployment"),
        ({f"{CLAIM}message_type": "LtiDeepLinkingRequest"}, "message_type"),
        ({f"{CLAIM}version": "1.1"}, "version"),
        ({f"{CLAIM}context": None}, "context"),
        (
            {f"{CLAIM}context": {"id": "9", "title": "<i>Poetry</i>"}},
            "<i>Poetry</i> should use it, ask its staff (Dr Lee)",
        ),
    ):
        assert cause in refusal(canvas, ann, changes), changes
    for key, algorithm in ((signing_key("wrong"), "RS256"), ("a shared secret, " * 2, "HS256"), (None, "none")):
        said = refusal(canvas, ann, sign=lambda it, k=key, a=algorithm: jwt.encode(it, k, a, {"kid": canvas.key_name}))
        assert "can't be trusted" in said

    with Visitor(course.url) as browser:
        calls = len(canvas.requests)
        for wrong in (
            {"iss": "https://example.org"},
            {"client_id": "2"},
            {"lti_deployment_id": "2"},
            {"login_hint": ""},
        ):
            assert browser.post("/lti/login", data=canvas.begin(ann) | wrong).status_code == 403
        assert len(canvas.requests) == calls
        failed = browser.post("/lti/launch", data={"error": "login_required", "error_description": "Not logged in"})
        assert "Not logged in" in text(failed)
    assert list(people(course)) == ["lee"]
    assert launch(canvas, ann)[0] == "ann"


def test_a_launch_serves_once_and_only_the_browser_that_began_it(course, moodle):
    join(course, moodle)
    ann = moodle.enrol("ann")
    with Visitor(course.url) as hers, Visitor(course.url) as other:
        assert "another browser" in text(post_across_sites(other, *signed_launch(hers, moodle, ann)))
        assert signed_in_as(other) is None and people(course) == {}

        address, first = signed_launch(hers, moodle, ann)
        _, second = signed_launch(hers, moodle, ann)  # she has two tabs open
        assert [post_across_sites(hers, address, each).url.path for each in (first, second)] == ["/me", "/me"]
        assert "used already" in text(post_across_sites(hers, address, first))

        _, own = signed_launch(other, moodle, moodle.enrol("eve"))
        assert post_across_sites(other, address, own | {"id_token": first["id_token"]}).status_code == 403
        assert signed_in_as(other) is None

        address, fields = signed_launch(other, moodle, ann)
        moodle.outage = "silence"
        down = post_across_sites(other, address, fields)
        assert down.status_code == 503 and "can't be reached" in text(down)
