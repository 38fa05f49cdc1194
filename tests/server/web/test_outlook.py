"""Pages and commands promise only the runs that will come, and say whom they will take."""

from server.wire.competitions import CompetitionInfo
from server.wire.submissions import Status
from tests.server.web.support.browsing import fill, mistakes, press, says
from tests.server.web.support.visitors import text
from tests.support.servers import arena
from tests.support.uploads import create, enter, needs_sandbox, source

YEARLY = "0 1 1 7 *"


def test_a_time_after_the_final_is_no_next_run(course, staff):
    slot = CompetitionInfo(**course.create(schedule=YEARLY)).next_run
    for final_at, comes in ((f"{slot:%Y}-07-01 00:58", False), (f"{slot:%Y}-07-01 01:01", True)):
        told = CompetitionInfo(**course.call("PATCH", "/competitions/c", json={"final_at": final_at}))
        assert (told.next_run, told.final_is_next) == (slot if comes else None, not comes)
        assert ("The final is next" in text(staff.get("/competitions/c"))) != comes
    assert f"next times: {slot:%Y}-07-01 01:00 UTC." in text(staff.get("/staff/competitions/c/settings"))


@needs_sandbox
def test_an_upload_is_told_what_will_play_it_and_a_withdrawn_student_that_nothing_will(course, visit, staff, tmp_path):
    year = CompetitionInfo(**create(course, schedule=YEARLY)).next_run.year
    ann = enter(course, "ann")
    student = visit(ann)

    def prospects(**change):
        course.call("PATCH", "/competitions/c", json=change)
        status = Status(**course.get("/competitions/c/status", token=ann))
        return status.versions[0].prospects(status.competition)

    usual = f"It plays from the next run on, at {year}-07-01 01:00 UTC."
    assert prospects(deadline=f"{year}-07-01 00:30", final_at="deadline", keep_playing=True) == usual
    assert prospects(keep_playing=False).startswith("The final is next")
    (tmp_path / "mine.py").write_text(source("last"))
    sent = arena("submit", "mine.py", cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ann).stdout
    assert ("The final is next" in sent, "01:00" in sent) == (True, False)
    course.post("/competitions/c/extensions", {"login": "ann", "until": f"{year}-07-02 12:00"})
    assert prospects() == usual

    prospects(deadline=None, final_at=None)
    assert "How to enter" in text(student.get("/competitions/c"))
    gone = visit(course.entrant("bo"))
    course.call("PATCH", "/people/bo", json={"withdrawn": True})
    assert "How to enter" not in text(gone.get("/competitions/c"))
    course.run(final=True, games=1)
    assert prospects().startswith("The leaderboard is frozen")
    assert "How to enter" not in text(student.get("/competitions/c"))
    assert "is chosen for c. The leaderboard is frozen" in text(student.send_form("/me/c/submissions/1/revert"))

    course.call("PATCH", "/people/ann", json={"withdrawn": True})
    own, for_staff = text(visit(ann).get("/me")), text(staff.get("/staff/competitions/c/entrants/ann"))
    assert ("You have been withdrawn" in own, "No run takes this entrant" in for_staff) == (True, True)
    assert "Version 1 plays" not in own + for_staff
    assert not any(each["playing"] for each in course.get("/competitions/c/status", login="ann")["versions"])


def test_a_time_to_open_takes_the_place_of_the_ticked_box_and_back(course, ta):
    course.create(opens="never")
    ta.goto("staff/competitions/c/settings")
    fill(ta, {"opens": "2090-01-02T09:00", "deadline": "2089-01-01T09:00"})
    press(ta, "Save")
    assert "already ended" in mistakes(ta)["opens"]
    fill(ta, {"deadline": "2090-02-01T09:00"})
    press(ta, "Save")
    says(ta, "until it opens at 2090-01-02 09:00 UTC")
    ta.get_by_label("Keep it a draft").check()
    press(ta, "Save")
    says(ta, "until you open it")
    ta.get_by_label("Keep it a draft").uncheck()
    press(ta, "Save")
    says(ta, "It is open to students now.")
    assert "next run on" not in ta.inner_text("main")


def test_an_import_names_the_competition_of_its_teams_and_its_entrants_show_them(course, staff):
    course.create()
    imported = course.post("/roster", {"text": "login,team\nann,Owls\nbo,Owls\ncy,\n", "competition": "c"})
    assert "the file's teams hold in c only; the roster's teams stay as they are" in imported["notes"]
    assert "Owls: ann bo cy" in text(staff.get("/staff/competitions/c/entrants"))
