"""Registering an LMS, linking a course, and reading its roster, as the guide tells."""

from tests.server.web.support.visitors import Visitor, text
from tests.support.lms.canvas import Canvas
from tests.support.lms.open_edx import OpenEdx
from tests.support.lms.platform import ASSISTANT, LEARNER, OBSERVER, ROSTER, TEACHER, TEST_USER
from tests.support.lms.steps import install, join, lab, launch, people, registration, release
from tests.support.servers import ADMIN_TOKEN, server_thread, until


def failing(checks):
    return {each["name"]: each["detail"] for each in checks if not each["ok"] and each["name"].startswith("LMS")}


def flags(fields):
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in fields.items())


def test_the_guide_leads_to_a_working_link(course, staff, lms):
    assert "No LMS is registered" in staff.run("admin lms show").out
    install(course, lms)
    prof, ann = lms.enrol("prof", TEACHER), lms.enrol("ann")
    assert "o LMS is registered" in text(course.http.get(f"{course.url}/lti/login"))
    staff.run(f"admin lms add {flags(registration(lms))}")
    assert "click the link in your course" in staff.run(f"admin lms link {lms.course_id}", code=1).err

    who, page = launch(lms, prof)
    assert who is None and f"link the course {lms.course_id}" in text(page)
    assert launch(lms, ann)[0] is None and people(course) == {}
    shown = staff.run("admin lms show --json").json
    assert [(it["id"], it["teachers"]) for it in shown["courses"]] == [(lms.course_id, ["Prof Doe"])]
    assert list(failing(shown["checks"])) == ["LMS course"]

    staff.run(f"admin lms link {lms.course_id}")
    assert launch(lms, ann)[0] == "ann"
    assert failing(course.get("/lms")["checks"]) == {}
    lms.scopes.remove(ROSTER)
    assert "invalid_scope" in failing(course.get("/lms")["checks"])["LMS roster"]
    lms.outage = "silence"
    assert list(failing(course.get("/lms")["checks"])) == ["LMS keys", "LMS roster", "LMS gradebook"]

    lms.outage = None
    staff.run("admin lms remove --yes")
    with Visitor(course.url) as browser:
        assert browser.post("/lti/login", data=lms.begin(ann)).status_code == 404
    assert list(people(course)) == ["ann"]


def test_doctor_tries_the_link(course, staff, moodle, tmp_path):
    join(course, moodle)
    moodle.scopes.remove(ROSTER)
    checks = staff.run("doctor --json --data", tmp_path / "data", code=1).json["checks"]
    assert list(failing(checks)) == ["LMS roster"]
    assert {"LMS keys", "LMS gradebook", "LMS course"} <= {each["name"] for each in checks if each["ok"]}


def test_addresses_are_filled_in_and_must_be_safe(course):
    """Registering calls nobody."""

    def register(**fields):
        return course.request("PUT", "/lms", json={"client_id": "1", "deployment": "2"} | fields)

    def addresses(**fields):
        found = register(**fields).json()
        return [found[name] for name in ("issuer", "auth_url", "token_url", "keys_url")]

    paths = ("/api/lti/authorize_redirect", "/login/oauth2/token", "/api/lti/security/jwks")
    for given, issuer, host in (
        ("https://uni.instructure.com/courses/5", "https://canvas.instructure.com", "https://sso.canvaslms.com"),
        ("https://uni.beta.instructure.com", "https://canvas.beta.instructure.com", "https://sso.beta.canvaslms.com"),
        ("https://canvas.example.edu/", "https://canvas.instructure.com", "https://canvas.example.edu"),
    ):
        assert addresses(canvas=given) == [issuer, *(host + path for path in paths)]
    site = "https://example.edu/moodle"
    assert addresses(moodle=f"{site}/") == [site, *(f"{site}/mod/lti/{it}.php" for it in ("auth", "token", "certs"))]

    for fields, cause in (
        ({"moodle": "http://example.edu"}, "https"),
        ({"moodle": site, "token_url": "http://example.edu/token"}, "https"),
        ({"moodle": site, "canvas": site}, "not both"),
        ({"issuer": site}, "--auth-url, --token-url, --keys-url"),
    ):
        refused = register(**fields)
        assert refused.is_client_error and cause in refused.json()["error"]["message"].lower()


def test_the_published_key_is_public_and_lasts(tmp_path):
    def published():
        with server_thread(tmp_path) as course:
            return course.http.get(f"{course.url}/lti/jwks").json()["keys"]

    (key,) = published()
    assert key.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    assert published() == [key]


def test_sync_reads_every_page_and_withdraws_nobody(course, staff, lms):
    join(course, lms)
    logins = [f"s{number:03}" for number in range(120)]
    members = [lms.enrol(login) for login in logins]
    members[119].name, members[0].email = "Åsa O'Neil & Co", "chosen@example.org"
    lms.enrol("tam", TEACHER, ASSISTANT)
    if lms.kind == "canvas":
        lms.enrol("parent", OBSERVER)
        lms.enrol("3f9a", LEARNER, TEST_USER, name="Test Student")
        lms.enrol("both", LEARNER, TEACHER)
    course.entrant("tam", staff=True, role="ta")
    course.entrant("S000", email="kept@example.edu", team="Owls", section="A")
    course.entrant("left")
    course.entrant("s001")
    course.call("PATCH", "/people/s001", json={"withdrawn": True})
    before = people(course)

    assert "Would add 118" in staff.run("admin lms sync --dry-run").out
    assert people(course) == before
    synced = staff.run("admin lms sync --yes --json").json
    assert (synced["added"], synced["missing"], synced["doubtful"]) == (logins[2:], ["left"], [])
    after = people(course)
    assert after.keys() == {"tam", "S000", "left", *logins[1:]}
    assert [after[login] for login in ("tam", "left")] == [before[login] for login in ("tam", "left")]
    assert [after["S000"][field] for field in ("email", "team", "section")] == ["kept@example.edu", "Owls", "A"]
    assert after["s001"]["withdrawn"] and after["s119"]["real_name"] == "Åsa O'Neil & Co"
    assert launch(lms, members[119])[0] == "s119"

    del lms.members[members[60].id]
    synced = course.post("/lms/roster", {})
    assert (synced["added"], sorted(synced["missing"])) == ([], ["left", "s060"])
    assert people(course) == after


def test_a_hosted_canvas_has_its_services_apart_from_its_sign_in(course, canvas):
    canvas.services_url = f"http://127.0.0.1:{canvas.server_port}"
    join(course, canvas)
    assert list(failing(course.get("/lms")["checks"])) == ["LMS roster", "LMS gradebook"]
    sign_in = {f"{name}_url": canvas.url + getattr(canvas, f"{name}_path") for name in ("auth", "token", "keys")}
    course.call("PUT", "/lms", json=registration(canvas) | sign_in | {"canvas": canvas.services_url})
    assert failing(course.get("/lms")["checks"]) == {}


def test_no_token_goes_to_a_next_page_elsewhere(course, staff, canvas):
    join(course, canvas)
    for number in range(50):
        canvas.enrol(f"s{number}")
    with Canvas() as elsewhere:
        canvas.pages_url = elsewhere.url
        assert elsewhere.url in staff.run("admin lms sync --yes", code=1).err
        assert elsewhere.requests == [] and people(course) == {}


def test_it_can_all_be_done_on_the_page(course, moodle):
    install(course, moodle)
    prof, _, bo = moodle.enrol("prof", TEACHER), moodle.enrol("ann"), moodle.enrol("b0", name="Bo Lee")
    course.entrant("bo", real_name="Bo Lee")
    with Visitor(course.url) as staff, Visitor(course.url) as ta:
        staff.sign_in(ADMIN_TOKEN)
        page = text(staff.get("/staff/lms"))
        for label, path in (("Public keyset", "jwks"), ("Initiate login URL", "login"), ("Tool URL", "launch")):
            assert f"{label} {course.url}/lti/{path}" in page
        assert "Registered" in text(staff.send_form("/staff/lms/platform", **registration(moodle)))
        launch(moodle, prof)
        ta.sign_in(course.entrant("tia", staff=True, role="ta"))
        assert ta.send_form("/staff/lms/course", course=moodle.course_id).status_code == 403
        assert "is linked" in text(staff.confirm(staff.send_form("/staff/lms/course", course=moodle.course_id)))
        assert "Added 1" in text(staff.confirm(staff.send_form("/staff/lms/roster")))
        assert "Learners to match (1)" in text(staff.get("/staff/lms"))
        staff.confirm(staff.send_form("/staff/lms/matches", id=bo.id, login="bo"))
        assert "All that was tried works" in text(staff.send_form("/staff/lms/checks"))
    assert launch(moodle, bo)[0] == "bo" and people(course).keys() == {"ann", "bo", "tia"}


def test_open_edx_launches_it_and_gives_it_tokens(course):
    with OpenEdx() as edx:
        join(course, edx)
        login, _ = launch(edx, edx.enrol("ann"))
        assert [(it["login"], it["real_name"]) for it in people(course).values()] == [(login, "Ann Doe")]
        assert failing(course.get("/lms")["checks"]) == {}
        lab(course)
        release(course, **{login: 7})
        until(lambda: edx.gradebook() == {"lab": {"ann": 7}})
