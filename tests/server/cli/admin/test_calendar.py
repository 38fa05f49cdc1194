"""A lab's calendar at a terminal."""

from tests.support.servers import ADMIN_TOKEN
from tests.support.uploads import needs_sandbox, source


@needs_sandbox
def test_a_draft_is_rehearsed_copied_and_entered_late(course, terminal):
    staff, ann = {"ARENA_TOKEN": ADMIN_TOKEN}, {"ARENA_TOKEN": course.entrant("ann")}
    (terminal.folder / "mine.py").write_text(source("mine"))
    create = "admin competition create --schedule none"
    told = terminal.run(
        f"{create} c --game adx-one-day --entry upload --games 3 --set players=3 --opens never", **staff
    )
    assert "It is a draft" in told.out
    terminal.run("submit mine.py --competition c", **staff)
    assert "run 1, unranked" in terminal.run("admin run c --unranked --set reserve=0.1 --wait", **staff).out
    assert "there is no competition" in terminal.run("submit mine.py --competition c", code=1, **ann).err

    terminal.run(
        f"{create} d --like c --opens now --deadline 2020-01-01 --late-until 2099-01-01 --final-at deadline", **staff
    )
    sent = terminal.run("submit mine.py", **ann)
    assert sent.err.index("it is late") < sent.err.index("Sending 1 file")
    assert " days " in sent.out
    assert terminal.run("admin competition set d --final-at none --json", **staff).json["final_at"] is None


def test_staff_play_in_a_live_draft_until_it_opens_and_a_student_is_told_of_the_final(course, terminal):
    staff = {"ARENA_TOKEN": ADMIN_TOKEN}
    terminal.write("mine")
    terminal.run("admin competition create c --game adx-two-day --schedule none --opens never", **staff)
    rehearsal = terminal.start("play mine.py --competition c", **staff)
    rehearsal.says("mine is connected to c")
    terminal.run("admin competition set c --opens now --final-at 2099-03-01T10:00", **staff)
    playing = terminal.start("play mine.py", ARENA_TOKEN=course.entrant("ann"))
    playing.says("Stay connected for the final, at 2099-03-01 10:00 UTC.")
    assert "staff can enter only a draft" in terminal.run("play mine.py --competition c", code=1, **staff).err
