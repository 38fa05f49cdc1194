"""What a TA is told after a slip, or a command that does more than it seems to."""

import pytest

from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN


@pytest.fixture
def staff(tmp_path, course):
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        yield staff


def test_a_wrong_option_is_told_its_right_form(staff, course):
    course.create("hw")
    refused = staff.run("admin competition set hw --deadline 3/1/2027 --limit cpu=2", code=1).err
    assert "limits: there is no limit 'cpu'; the limits are turn_seconds, " in refused
    assert "deadline: in '3/1/2027', the day and the month could be either way round; write it as" in refused
    assert "2097-03-01 23:59" in staff.run("admin competition set hw --deadline 2097-03-01 --limit cpu_seconds=2").out
    assert "changed hw: cpu_seconds=2.0, deadline=2097-03-01T23:59:59.999999" in staff.run("admin log").out


def test_withdrawing_a_whole_team_names_it_and_asks(staff, course):
    for login in ("ada", "grace"):
        staff.run(f"admin entrant add {login} --team Red")
    assert "did you mean grace?" in staff.run("admin entrant withdraw grce", code=1).err
    assert "grace, ada: can't enter" in staff.run("admin entrant withdraw grace --team", code=1).err
    assert not any(each["withdrawn"] for each in course.get("/people"))
    assert "and so are their teammates: ada." in staff.run("admin entrant withdraw grace --team --yes").out


def test_staff_who_reset_their_own_token_are_told_to_log_in(staff):
    added = staff.run("admin staff add ta --json")
    assert "arena login" not in added.err
    assert "arena login" in staff.run("admin token reset TA", ARENA_TOKEN=added.json["token"]).err


def test_a_run_says_when_nobody_played_and_when_it_is_not_the_leaderboard(staff, course):
    course.create("hw")
    assert "no agent is connected, so a final would give blank grades" in staff.run("admin final hw", code=1).err
    final = staff.run("admin run hw --games 1 --wait --json")
    staff.run("admin freeze hw")
    assert "Only house bots played" in final.err
    assert f"stays at run {final.json['id']} until" in staff.run("admin run hw --games 1 --wait").err
