"""Released grades on their way to the LMS's gradebook."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from server.lms.deliveries import deliveries
from server.lms.sender import GradeSender
from tests.server.web.support.visitors import Visitor, text
from tests.support.lms.moodle import Moodle
from tests.support.lms.platform import GRADES_CLAIM, Reply
from tests.support.lms.steps import grade, join, lab, launch, release, set_rubric
from tests.support.servers import ADMIN_TOKEN, arena, server_thread, until


def enrolled(course, lms, *logins):
    join(course, lms)
    members = [lms.enrol(login) for login in logins]
    course.post("/lms/roster", {})
    return members


def standing(course):
    """Each grade's status and reason. `lms show` has the same, but it also calls the LMS."""
    with course.arena.database.read() as session:
        return {each.login: (each.status, each.reason or "") for each in deliveries(session, "lab")}


def settles(course, **expected):
    """Wait until each student's grade has a status, and a reason with any words that follow it after a colon."""

    def agrees(login, wanted):
        (status, reason), (wanted_status, _, words) = standing(course)[login], wanted.partition(": ")
        return status == wanted_status and words in reason

    try:
        until(lambda: all(agrees(*each) for each in expected.items()))
    except AssertionError:
        pytest.fail(f"it stays at {standing(course)}")


def a_round_of_sending(course):
    with ThreadPoolExecutor() as thread:  # a browser test may have left an event loop in this one
        thread.submit(GradeSender(course.arena.database).send_due).result()


def grades_page(course):
    with Visitor(course.url) as staff:
        staff.sign_in(ADMIN_TOKEN)
        return text(staff.get("/staff/competitions/lab/grades"))


def test_releases_and_nothing_else_reach_the_gradebook(course, staff, lms):
    ann, *_ = enrolled(course, lms, "ann", "bo", "cy", "di")
    course.entrant("late")
    course.create("no-rubric", "prisoners-dilemma", entry="upload")
    course.create("unopened", "prisoners-dilemma", entry="upload", opens="never")
    set_rubric(course, "unopened", 5)
    lab(course)
    grade(course, ann=1, cy=5)
    until(lambda: lms.gradebook() == {"lab": {}})
    assert lms.column("lab").fields["scoreMaximum"] == 10

    release(course, ann=8.25, bo=0, late=3)
    settles(course, ann="arrived", bo="arrived", late="waiting: they have no account")
    assert lms.gradebook() == {"lab": {"ann": 8.25, "bo": 0}}
    assert "2 arrived, 1 waiting, 0 refused" in grades_page(course)

    for points in (9, 7):  # each follows the last one at once, which Moodle refuses within a second
        release(course, ann=points)
        settles(course, ann="arrived")
        assert lms.gradebook()["lab"]["ann"] == points
    grade(course, ann=2, bo=None)
    course.post("/competitions/lab/grades/releases", {"logins": ["bo", "cy"]})
    launch(lms, lms.enrol("late"))
    settles(course, cy="arrived", late="arrived")
    expected = {"lab": {"ann": 7, "bo": 0, "cy": 5, "late": 3}}
    assert lms.gradebook() == expected

    posted = len(lms.scores_posted())
    staff.run("admin lms send lab --again")
    settles(course, ann="arrived", bo="arrived", cy="arrived", late="arrived")
    assert (lms.gradebook(), len(lms.scores_posted())) == (expected, posted + 4)
    cell = lms.column("lab").grades[ann.id]
    assert (cell.attempts, cell.comments) == (0, [])

    set_rubric(course, "lab", 20)
    release(course, ann=18, bo=0, cy=5, late=3)
    settles(course, ann="arrived", bo="arrived", cy="arrived", late="arrived")
    assert lms.gradebook() == {"lab": expected["lab"] | {"ann": 18}}
    assert lms.column("lab").fields["scoreMaximum"] == 20


def test_what_a_teacher_does_in_the_lms_stays(course, staff, lms):
    ann, bo = enrolled(course, lms, "ann", "bo")
    lab(course)
    release(course, ann=5, bo=5)
    settles(course, ann="arrived", bo="arrived")
    lms.grade_by_hand("lab", ann, 9.5)
    if lms.kind == "moodle":
        lms.column("lab").grades[bo.id].comments = ["See me"]
    release(course, ann=6, bo=6)
    settles(course, ann="refused: the LMS has 9.5 of 10", bo="arrived")
    assert lms.gradebook() == {"lab": {"ann": 9.5, "bo": 6}}
    assert lms.column("lab").grades[bo.id].comments == (["See me"] if lms.kind == "moodle" else [])

    staff.run("admin lms send lab ann --overwrite --yes")
    settles(course, ann="arrived")
    assert lms.gradebook() == {"lab": {"ann": 6, "bo": 6}}

    lms.columns.clear()
    release(course, ann=7)
    settles(course, ann="refused: 404")
    course.post("/lms/grades", {})
    until(lambda: lms.gradebook() == {"lab": {"ann": 7, "bo": 6}})


def test_a_refusal_is_shown_with_its_reason_and_holds_up_nobody(course, staff, lms):
    ann, bo, _ = enrolled(course, lms, "ann", "bo", "cy")
    lab(course)
    ann.roles = []
    release(course, ann=1, bo=2)
    reason = {"canvas": "User not found in course", "moodle": "Incorrect score received"}[lms.kind]
    settles(course, ann=f"refused: {reason}", bo="arrived")
    page = grades_page(course)
    assert "1 arrived, 0 waiting, 1 refused" in page and reason in page
    assert reason in " ".join(staff.run("admin lms show", COLUMNS="400").out.split())

    lms.column("lab").closed_to = {bo.id}
    release(course, bo=3, cy=4)
    settles(course, bo={"canvas": "refused: still unpublished", "moodle": "waiting: 500"}[lms.kind])
    settles(course, cy="arrived")
    lms.column("lab").closed_to = set()
    course.post("/lms/grades", {"logins": ["bo"]})
    settles(course, bo="arrived")
    assert lms.gradebook() == {"lab": {"bo": 3, "cy": 4}}
    assert [each["userId"] for each in lms.scores_posted()].count(ann.id) == 1


def test_grades_outlast_an_outage_a_restart_and_a_lost_reply(tmp_path, database_url, moodle):
    with server_thread(tmp_path / "data", database_url, workers=1) as course:
        enrolled(course, moodle, "ann", "bo", "erased")
        lab(course)
        until(moodle.gradebook)
        moodle.outage = Reply("<h1>Maintenance</h1>", 503)
        release(course, ann=4, bo=5, erased=6)
        settles(course, ann="waiting: 503")
        assert "0 arrived, 3 waiting, 0 refused" in grades_page(course)
        release(course, ann=8)
        course.call("DELETE", "/people/erased")
        until(lambda: "erased" not in standing(course))

    with server_thread(tmp_path / "data", database_url) as course:
        moodle.tool, moodle.replies_to_lose, moodle.outage = course.url, 1, None
        settles(course, ann="arrived", bo="arrived")
        assert moodle.gradebook() == {"lab": {"ann": 8, "bo": 5}}
        assert {each["scoreGiven"] for each in moodle.scores_posted()} == {8, 5} and not moodle.replies_to_lose
        assert "erased" not in str(course.get("/lms")).lower()


def test_throttling_is_waited_out(course, canvas):
    enrolled(course, canvas, "ann")
    lab(course)
    until(canvas.gradebook)
    for points, status in enumerate((403, 429)):
        canvas.score_outage = Reply(f"{status} Forbidden (Rate Limit Exceeded)", status)
        release(course, ann=points)
        settles(course, ann=f"waiting: {status}")
    canvas.score_outage = None
    until(lambda: canvas.gradebook() == {"lab": {"ann": 1}})


def test_a_restored_backup_sends_nothing_until_it_is_told(tmp_path, canvas):
    def admin(*words, url=""):
        done = arena("admin", *words, cwd=tmp_path, ARENA_URL=url, ARENA_TOKEN=ADMIN_TOKEN)
        assert done.returncode == 0, done.stderr

    with server_thread(tmp_path / "data", workers=1) as course:
        enrolled(course, canvas, "ann", "bo")
        lab(course)
        until(canvas.gradebook)
        canvas.outage = "silence"
        release(course, ann=4)
        admin("backup", "copy.db", url=course.url)
        key = course.http.get(f"{course.url}/lti/jwks").json()
        canvas.outage = None
        release(course, ann=9)
        course.post("/lms/grades", {})
        settles(course, ann="arrived")

    admin("restore", "copy.db", "--data", "restored", url=course.url)
    canvas.requests.clear()
    with server_thread(tmp_path / "restored") as course:
        canvas.tool = course.url
        assert course.http.get(f"{course.url}/lti/jwks").json() == key
        release(course, bo=5)
        a_round_of_sending(course)
        assert "came from a backup" in grades_page(course)
        assert canvas.requests == []

        admin("lms", "send", "--yes", url=course.url)
        settles(course, ann="refused", bo="arrived")
        assert canvas.gradebook() == {"lab": {"ann": 9, "bo": 5}}, "an older grade replaced a newer one"


def test_no_token_goes_to_a_gradebook_elsewhere(course, moodle):
    (ann,) = enrolled(course, moodle, "ann")
    with Moodle() as elsewhere:
        gradebook = {"scope": list(moodle.scopes), "lineitems": elsewhere.address(elsewhere.columns_path)}
        launch(moodle, ann, {GRADES_CLAIM: gradebook})
        lab(course)
        release(course, ann=5)
        settles(course, ann=f"refused: it has no column: the LMS names {elsewhere.url}")

        launch(moodle, ann)
        moodle.services_url = elsewhere.url  # now only the new column's own address is elsewhere
        course.post("/lms/grades", {})
        settles(course, ann=f"refused: the LMS names {elsewhere.url}")

        moodle.services_url = moodle.url
        moodle.score_outage = Reply("", 307, {"Location": elsewhere.url})
        course.post("/lms/grades", {})
        settles(course, ann="refused: 307")
        assert elsewhere.requests == []
