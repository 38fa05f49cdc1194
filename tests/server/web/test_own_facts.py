"""Pages say what holds for this student and this game."""

from tests.server.web.support.visitors import text
from tests.support.uploads import create, enter, needs_sandbox, send, source


@needs_sandbox
def test_a_student_sees_the_version_that_plays_and_their_own_deadline(course, visit):
    create(course)
    ann = enter(course, "ann")
    send(course, ann, source("second"))
    course.post("/competitions/c/submissions/1/revert", token=ann)
    send(course, ann, source("third", "1 / 0"))
    course.call("PATCH", "/competitions/c", json={"deadline": "2020-01-02 09:00"})
    course.post("/competitions/c/extensions", {"login": "ann", "until": "2090-03-04 17:30"})
    extended, other = visit(ann), visit(course.entrant("bo"))
    assert "Version 1 plays: ann-bot Version 3 rejected" in text(extended.get("/me"))
    for path in ("/", "/competitions/c", "/competitions/c/rules", "/me", "/me/c"):
        own, usual = text(extended.get(path)), text(other.get(path))
        assert ("17:30" in own, "09:00" in own, "17:30" in usual, "09:00" in usual) == (True, False, False, True), path
    assert "How to enter" in text(extended.get("/competitions/c"))


def test_a_file_with_a_built_in_games_name_is_not_that_game(course, visit):
    course.create("real", "chicken")
    course.create("file", "chicken", game_file="2 2\n11 12\n13 14\n21 22\n23 24")
    real, file = (text(visit().get(f"/competitions/{name}/rules")) for name in ("real", "file"))
    assert ("swerve" in real.lower(), "secret" in real) == (True, False)
    assert ("swerve" in file.lower(), "table is secret" in file, "--game chicken" in file) == (False, True, False)
    assert course.get("/competitions/file")["game"]["id"] == "./chicken"
