"""Students, a TA, an instructor, the clock and failing finals, in any order. `term.py` holds the invariants."""

import random
from collections import Counter
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
import time_machine
from sqlalchemy import update

from server.course.calendar import finals
from server.course.calendar.extensions import Extend
from server.course.errors import Refusal
from server.grades import step_effects
from server.play.uploads import field
from server.schedule.control import Freeze, Unfreeze
from server.store.database import Database
from server.store.models import ReleasedRow, now
from server.upkeep import health
from tests.server.grades.model import Rubric
from tests.server.grades.term import INSTRUCTOR, START, TA, Term, set_up_course
from tests.support.sharing import reuse_statements, stop_waiting_for_the_disk

RUBRICS = [Rubric(10, 0), Rubric(25, 0), Rubric(10, 3), Rubric(25, 3), Rubric(10, 1)]
ACTIONS = 8
WANTED = [
    "a late penalty",
    "an ungraded upload",
    "an upload refused",
    "a TA refused for a grade",
    "a TA refused for a final",
    "a run waited for a trial",
    "a final cancelled",
    "a final tried again",
    "a final behind the leaderboard",
    "a final played again for a new version",
    "an automatic release",
    "a regrade",
    "a step changed the draft after a release",
    *("Extend", "EnterMarks", "SetGrade", "ReleaseGrades", "ChangePerson", "ErasePerson", "Freeze", "Rerun"),
]


def hour(hours):
    return START + timedelta(hours=hours)


@contextmanager
def terms_on(url, folder):
    stop_waiting_for_the_disk()
    with closing(Database(url)) as database, time_machine.travel(START, tick=False) as clock:
        reuse_statements(database)
        database.migrate()
        empty = set_up_course(database)
        yield lambda saved=empty: Term(database, saved, folder, clock)


@pytest.fixture
def new_term(tmp_path):
    with terms_on(tmp_path / "arena.db", tmp_path) as begin:
        yield begin


def _any_action(term, luck):
    """The name of one of the term's methods, and its arguments."""
    it, pick = term.model, luck.choice
    login, staff = pick(sorted(it.entrant)), pick([TA, TA, INSTRUCTOR])
    soon = now() + timedelta(hours=pick([-20, -1, 2, 30]))
    accepted = [
        each.number for each in it.versions() if each.entrant == it.entrant[login] and each.verdict == "accepted"
    ]
    verdict, runs = pick(["accepted"] * 4 + ["pending", "rejected"]), sorted(it.runs)
    options = pick(
        [
            {"deadline": soon},
            {"deadline": soon, "late_until": None},
            {"late_until": pick([None, soon + timedelta(days=1)])},
            {"deadline": None, "late_until": None, "final_at": None},
            {"final_at": pick([None, "deadline", now() + timedelta(hours=3)])},
            {"keep_playing": not it.keep_playing},
            {"release": "auto"},
        ]
    )
    weighted = [
        (8, "upload", login, luck.random() < 0.5, verdict, luck.random() < 0.2),
        (2 * bool(accepted), "revert", login, pick(accepted or [0]), luck.random() < 0.2),
        (1, "end_trials", pick(["accepted", "rejected"])),
        (5, "wait", pick([0.01, 3, 26])),
        (6, "extend", staff, login, soon),
        (
            4 * bool(it.extensions),
            "extend",
            staff,
            pick(sorted(it.extensions.keys() & it.entrant.keys()) or [login]),
            None,
        ),
        (
            3 * bool(it.rubric and it.rubric.write_up),
            "mark",
            staff,
            pick([[login], sorted(it.entrant.keys() - it.withdrawn) or [login]]),
            pick([1, 3]),
        ),
        (4, "configure", options),
        (1, "attach", pick([*RUBRICS, None])),
        (1, "set_grade", login, pick([6, 9, None])),
        (5 * bool(it.graded_run), "release", pick([[], [], [login]])),
        (2, "move", login, pick([None, "Owls", "Bats"])),
        (2, "withdraw_or_reinstate", login),
        (0.7 * (len(it.entrant) > 2), "erase", login),
        (1, "start_run", staff),
        (2, "start_final", pick([[], [], [login]])),
        (1.5 * bool(runs), "rerun", pick(runs or [0])),
        (1.5 * bool(runs), "freeze", pick(runs or [0])),
        (1 * bool(it.graded_run), "unfreeze"),
        (3 * bool(term.recorder or it.final_has_failed), "cancel", luck.random() < 0.4),
        (25 * bool(term.recorder), "finish"),
        (8 * bool(term.recorder), "fail"),
    ]
    return luck.choices(weighted, [each[0] for each in weighted])[0][1:]


def _opening(luck):
    """A lab as it might be near its deadline, since most of what matters comes after that."""
    yield (
        "configure",
        {
            "deadline": hour(1),
            "late_until": luck.choice([None, hour(28)]),
            "final_at": luck.choice(["deadline", "deadline", hour(29), None]),
            "keep_playing": luck.random() < 0.5,
            "release": luck.choice(["manual", "auto"]),
        },
    )
    yield "attach", luck.choice(RUBRICS[:3])
    for login in luck.sample(["ann", "cy", "dee"], 2):
        yield "upload", login, luck.random() < 0.5
    if luck.random() < 0.4:
        yield "extend", TA, luck.choice(["bo", "cy"]), hour(40)
    yield "wait", 2
    yield "upload", luck.choice(["bo", "cy", "dee"]), luck.random() < 0.5
    yield "upload", luck.choice(["ann", "cy", "dee"]), luck.random() < 0.5
    if luck.random() < 0.75:
        yield from [("wait", 28), ("upload", luck.choice(["bo", "dee"])), ("tick",), ("finish",)]
        yield "release", luck.choice([[], ["ann"]])


def _ending(term, luck):
    for _ in range(ACTIONS):
        yield _any_action(term, luck)
        if luck.random() < 0.7:
            yield ("tick",)
    yield ("settle",)


def _take(term, actions, luck, title):
    taken = []
    try:
        for name, *arguments in actions:
            taken.append(f"{now():%d %H:%M} {name}{tuple(arguments)}")
            term.previews_first = luck.random() < 0.15
            term.configure(**arguments[0]) if name == "configure" else getattr(term, name)(*arguments)
            term.clock.shift(timedelta(seconds=1))
    except Exception as error:
        error.add_note("\n".join([title, *taken]))
        raise
    return term.reached


def play_sequences(new_term, openings, endings):
    """Sequences share their openings, which would otherwise take half of the time."""
    reached = Counter()
    for opening in openings:
        term, luck = new_term(), random.Random(opening)
        reached += _take(term, _opening(luck), luck, f"Opening {opening}:")
        saved = term.save()
        for ending in range(endings):
            term, luck = new_term(saved), random.Random(f"{opening} {ending}")
            reached += _take(term, _ending(term, luck), luck, f"Ending {ending} of opening {opening}:")
    return reached


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 10])
def test_grades_change_only_as_the_rules_say(new_term, first):
    reached = play_sequences(new_term, range(first, first + 10), endings=10)
    assert [state for state in WANTED if not reached[state]] == [], reached


def test_the_same_holds_on_postgres(postgres, tmp_path):
    with postgres.lent_database() as url, terms_on(url, tmp_path) as new_term:
        reached = play_sequences(new_term, range(20, 23), endings=3)
    assert reached["ReleaseGrades"] and reached["Extend"]


def begin_final(term, **options):
    """Ann's team is in time, Cy is a day late, Dee has sent nothing, and the planned final has begun."""
    assert term.configure(**{"deadline": hour(1), "late_until": hour(3), "final_at": "deadline"} | options)
    term.attach(Rubric(10, 0))
    term.upload("ann")
    term.wait(2)
    term.upload("cy")
    term.wait(2)
    term.tick()
    assert term.recorder
    return term


def points(term):
    return {login: row.points for login, row in term.seen.rows.items()}


def test_a_final_that_waited_for_another_is_tried_again_too(new_term):
    term = begin_final(new_term(), release="auto")
    assert term.start_final()
    term.finish()
    assert not term.seen.released
    term.wait(1), term.tick(), term.fail(), term.settle()
    assert term.reached["a final tried again"] and len(term.seen.released) == 4


def test_cancelling_a_final_that_waits_doesnt_drop_the_one_that_fails(new_term):
    term = begin_final(new_term())
    assert term.start_final()
    term.cancel(only_waiting=True), term.wait(1), term.fail(), term.settle()
    assert points(term) == {"ann": 7, "bo": 7, "cy": 6.3, "dee": 0}


def test_a_failure_that_was_given_up_doesnt_raise_the_alarm_again_at_the_next_final(new_term):
    term = begin_final(new_term())
    term.fail(), term.cancel()
    assert term.start_final() and not term.model.final_has_failed


def test_the_planned_final_isnt_replaced_by_an_earlier_one_that_failed(new_term):
    term = new_term()
    term.configure(deadline=hour(1), final_at="deadline"), term.upload("ann"), term.upload("cy")
    term.start_final(without=["cy"]), term.tick(), term.fail(), term.settle()
    assert term.seen.rows["cy"].version == 1


def test_cancelling_a_final_keeps_a_plan_that_waits_for_a_window(new_term):
    term = begin_final(new_term())
    term.finish(), term.extend(INSTRUCTOR, "dee", hour(9)), term.upload("dee")
    term.start_final(), term.cancel(), term.settle()
    assert points(term)["dee"] == 7


def test_a_version_stops_counting_when_the_extension_that_covered_it_is_taken_back(new_term):
    term = begin_final(new_term(), keep_playing=True)
    term.finish(), term.upload("dee"), term.extend(INSTRUCTOR, "dee", hour(5)), term.settle()
    assert points(term)["dee"] == 7
    term.extend(INSTRUCTOR, "dee", None), term.settle()
    assert points(term)["dee"] == 0


def test_the_extension_of_a_teammate_who_is_withdrawn_still_excuses_lateness(new_term):
    term = new_term()
    term.configure(deadline=hour(1), late_until=hour(3), final_at="deadline"), term.attach(Rubric(10, 0))
    term.wait(2), term.upload("ann"), term.extend(TA, "bo", hour(4)), term.withdraw_or_reinstate("bo"), term.settle()
    assert points(term)["ann"] == 7


def test_an_automatic_release_leaves_out_who_can_still_send_work(new_term):
    term = begin_final(new_term(), release="auto")
    term.extend(TA, "dee", hour(9)), term.finish()
    assert {row.person_id for row in term.seen.released} == {term.people[login] for login in ("ann", "bo", "cy")}


def test_a_rerun_whose_students_are_all_erased_isnt_tried_for_ever(new_term):
    term = begin_final(new_term())
    term.finish(), term.rerun(term.model.graded_run.id)
    assert all(term.erase(login) for login in ("ann", "bo", "cy"))
    term.upload("dee", by_staff=True), term.settle()
    assert term.seen.rows["dee"].version == 1


def _also(monkeypatch, step, method, extra):
    usual = getattr(step, method)
    monkeypatch.setattr(step, method, lambda self, session, *rest: (extra(session), usual(self, session, *rest))[1])


def _unfreezing_alters_a_release(monkeypatch):
    _also(monkeypatch, Unfreeze, "apply", lambda session: session.execute(update(ReleasedRow).values(out_of=1)))


def _previews_leave_out_grades(monkeypatch):
    monkeypatch.setattr(step_effects, "changes", lambda before, after: [])


def _a_ta_is_never_refused(monkeypatch):
    monkeypatch.setattr(type(TA), "as_instructor", lambda self, to: self)


def _a_preview_writes(monkeypatch):
    _also(monkeypatch, Extend, "preview", lambda session: TA.log(session, "looked"))


def _a_refusal_comes_after_a_commit(monkeypatch):
    def refuse(session):
        TA.log(session, "tried")
        session.commit()
        raise Refusal("no")

    _also(monkeypatch, Freeze, "preview", refuse)


def _a_final_plays_the_newest_versions(monkeypatch):
    monkeypatch.setattr(field, "graded_versions", lambda session, lab: field.playing_versions(session, lab.id))


def _a_final_is_played_only_once(monkeypatch):
    monkeypatch.setattr(finals, "_for_new_versions", lambda session, lab: None)


def _a_final_is_always_outdated(monkeypatch):
    monkeypatch.setattr(finals, "_for_new_versions", lambda session, lab: finals.OwedFinal("outdated", hour(3)))


def _a_failed_final_is_dropped(monkeypatch):
    monkeypatch.setattr(finals, "failed_finals", lambda session, lab: [])


def _health_overlooks_a_failed_final(monkeypatch):
    monkeypatch.setattr(health, "failed_finals", lambda session, lab: [])


def _lateness_is_free(monkeypatch):
    monkeypatch.setattr("server.grades.draft._total", lambda parts, percent: sum(each.points or 0 for each in parts))


def _a_whole_story(term):
    begin_final(term, keep_playing=True)
    term.upload("ann", defects=False), term.fail(), term.settle()
    term.release(), term.unfreeze(), term.freeze(term.model.graded_run.id)
    term.attach(Rubric(25, 0)), term.extend(TA, "cy", hour(3)), term.extend(TA, "ann", hour(2))
    term.upload("dee", by_staff=True), term.settle()


def test_the_story_that_faults_are_put_into_passes_without_them(new_term):
    _a_whole_story(term := new_term())
    assert points(term) == {"ann": 7, "bo": 7, "cy": 5.25, "dee": 5.25}


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (_unfreezing_alters_a_release, "a released row changed"),
        (_previews_leave_out_grades, "the preview didn't name"),
        (_a_ta_is_never_refused, "a TA changed grades"),
        (_a_preview_writes, "a preview wrote something"),
        (_a_refusal_comes_after_a_commit, "a refused step wrote something"),
        (_a_final_plays_the_newest_versions, "the wrong versions play"),
        (_a_final_is_played_only_once, "a graded version isn't in the final"),
        (_a_final_is_always_outdated, "the finals never end"),
        (_a_failed_final_is_dropped, "a final was dropped"),
        (_health_overlooks_a_failed_final, "the health check is wrong"),
        (_lateness_is_free, "the draft isn't the model's"),
    ],
)
def test_it_catches_a_fault_that_is_put_in(new_term, fault, complaint, monkeypatch):
    term = new_term()
    fault(monkeypatch)
    with pytest.raises(AssertionError, match=complaint):
        _a_whole_story(term)
