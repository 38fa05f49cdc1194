"""The CPU that grades take in a course of 600: `python -m benchmarks.hosted.grades`. Exits 1 on a missed target.

Each lab's final is queued, recorded and published by the server's own code, on SQLite. Its scores are drawn at random,
since the sheet never reads a game.
"""

import hashlib
import inspect
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import insert, select

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.standings import Identity, Tally
from sample_agents.adx import two_day
from server.course.auth.tokens import Caller
from server.course.calendar.extensions import Extend
from server.course.competition_steps import create_competition
from server.course.roster.changes import ChangePerson, new_person
from server.course.uploads.archives import Upload
from server.course.uploads.baselines import add_baseline
from server.grades.releases import ReleaseGrades
from server.grades.reports import draft_grades
from server.grades.step_effects import carry_out, preview_of
from server.play.recorder import RunRecorder, publish
from server.play.uploads.field import submitted_field
from server.sandbox.archive import pack
from server.schedule.leases import Leases
from server.schedule.scheduler import Scheduler
from server.schedule.starting import StartRun
from server.store.database import Database
from server.store.models import Archive, Choice, Mark, Membership, Submission, now
from server.wire.competitions import ExtensionRequest, NewCompetition
from server.wire.people import NewPerson, PersonChange
from server.wire.rubric import read_rubric
from server.wire.runs import RunRequest

STUDENTS, VERSIONS, LABS, EXTENDED, TARGET = 600, 20, 10, 60, 1.0
GAME, STAFF = named_game("adx-two-day", {}), Caller("admin", staff=True)
DEADLINE, DAY = now() - timedelta(days=10), timedelta(days=1)
CODE = inspect.getsource(two_day).replace("campaign.reach", "(campaign.reach + 1)")
"""About 3 kB, which the sheet reads once to look for copies."""
RUBRIC = """
late_percent_a_day = 10
parts = [
    {name = "No faults", points = 2, rule = "no-faults"},
    {name = "Keeps up", points = 4, rule = "keeps-up", baseline = "steady"},
    {name = "Beats", points = 2, rule = "beats", baseline = "planner"},
    {name = "Write-up", points = 2, rule = "marked"},
]
"""


def add_lab(session, name):
    """The first tenth of the class has an extension, and each seventh student's last version is late."""
    new = NewCompetition(name=name, game=GAME.id, entry="upload", schedule=None)
    lab = create_competition(session, STAFF, new, GAME)
    for called in ("steady", "planner"):
        baseline = add_baseline(session, STAFF, lab, Upload(pack({"agent.py": b"#"}), "agent.py", now()), called)
        baseline.verdict = "accepted"
    lab.deadline, lab.late_until, lab.final_at_deadline = DEADLINE, DEADLINE + 2 * DAY, True
    lab.rubric = read_rubric(RUBRIC).model_dump()
    everyone = session.scalars(select(Membership).filter_by(competition_id=lab.id)).all()
    for each in everyone[:EXTENDED]:
        each.extension = DEADLINE + 3 * DAY
    alike = {"competition_id": lab.id, "main": "agent.py", "verdict": "accepted"}
    own = [pack({"agent.py": f"{CODE}\nWHOSE = '{name} {at}'".encode()}) for at in range(len(everyone))]
    digests = [hashlib.sha256(each).hexdigest() for each in own]
    session.add_all(Archive(digest=digest, content=content) for digest, content in zip(digests, own, strict=True))
    session.flush()
    versions = [
        alike
        | {"digest": digests[at]}
        | {"entrant_id": each.entrant_id, "version": number, "name": f"agent {at}"}
        | {"submitted_at": DEADLINE + (DAY if late else -DAY), "missed_deadline": DEADLINE if late else None}
        for number in range(1, VERSIONS + 1)
        for at, each in enumerate(everyone)
        for late in [number == VERSIONS and at % 7 == 0]
    ]
    session.execute(insert(Submission.__table__), versions)
    sent = select(Submission.id, Submission.submitted_at, True).filter_by(competition_id=lab.id).order_by(Submission.id)
    session.execute(insert(Choice).from_select(["submission_id", "at", "for_grade"], sent))
    mark = {"competition_id": lab.id, "part": "write-up", "points": 1.5, "comment": "Clear, but it lacks a figure."}
    session.execute(insert(Mark), [mark | {"person_id": each.person_id} for each in everyone])


def play_final(database, leases, name, games):
    run_id = carry_out(database, STAFF, StartRun(name, RunRequest(final=True, games=games), ())).id
    recorder, luck = RunRecorder(database, leases.claim(name, run_id), submitted_field), random.Random(1)
    tally = Tally(recorder.plan, [Identity(it.key, it.name, it.bot, it.baseline) for it in recorder.field])
    for fixture in recorder.plan:
        tally.add(fixture.positions, [at % 50 + 100 * luck.random() for at in fixture.positions], [0] * GAME.players)
    with database.write() as session:
        recorder.lease.write(session, status="finished", ended_at=now())
        publish(session, run_id, GAME, tally)


def build(database, leases):
    database.migrate()
    with database.write() as session:
        session.add_all(new_person(NewPerson(login=f"s{number:03}")) for number in range(STUDENTS))
    for number in range(LABS):
        with database.write() as session:
            add_lab(session, name := f"lab{number}")
        play_final(database, leases, name, games=None)
        assert len(carry_out(database, STAFF, ReleaseGrades(name, [])).released) == STUDENTS


def cpu_seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def sheet(database):
    with database.read() as session:
        return draft_grades(session, "lab0").model_dump_json()


def first_sheet(path):
    with closing(Database(path)) as database:
        return cpu_seconds(lambda: sheet(database), repeats=1)


def measure(database, leases):
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        cold = fresh.apply(first_sheet, database.files)
    warm = cpu_seconds(lambda: sheet(database))
    extension = Extend("lab0", ExtensionRequest(login="s070", until=DEADLINE + 2 * DAY))
    withdrawal = ChangePerson("s070", PersonChange(withdrawn=True))
    assert preview_of(database, STAFF, extension).affects_grades
    tick = Scheduler(database, leases, lambda name: (), {}, lambda: None)._tick

    def tick_after_a_step():
        with database.write() as session:
            STAFF.log(session, "took a step")
        tick()

    figures = {
        "The sheet, first in a new process": cold,
        "The sheet, again": warm,
        "The preview of an extension": cpu_seconds(lambda: preview_of(database, STAFF, extension)),
        f"The preview of a withdrawal, with {LABS} labs": cpu_seconds(
            lambda: preview_of(database, STAFF, withdrawal), 3
        ),
        f"The first tick after a staff step, with {LABS} finished labs": cpu_seconds(tick_after_a_step),
        f"An idle tick, with {LABS} finished labs": cpu_seconds(tick),
    }
    for what, seconds in figures.items():
        print(f"{what}: {seconds * 1e3:,.0f} ms")
    met = max(cold, warm) < TARGET
    print(f"The sheet's target of {TARGET:g} s is {'met' if met else 'MISSED'}")
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, closing(Database(Path(folder, "arena.db"))) as database:
        leases = Leases(database, Path(folder), 3600)
        build(database, leases)
        sys.exit(not measure(database, leases))
