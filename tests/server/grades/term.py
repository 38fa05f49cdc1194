"""One lab, driven through the server's own steps in this process, and compared with the model after each."""

from collections import Counter
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

from sqlalchemy import select, update

from agent_sdk.core.errors import ArenaError
from agent_sdk.games.registry import named_game
from agent_sdk.referee.table import Table
from server.course.auth.tokens import Caller
from server.course.calendar.extensions import Extend
from server.course.calendar.finals import owed_final
from server.course.competition_steps import ChangeCompetition, create_competition
from server.course.competitions import get_competition
from server.course.deletion.erase import ErasePerson, erase_rows
from server.course.errors import Forbidden, Refusal
from server.course.jobs import Attempt
from server.course.materials.attaching import AttachMaterials
from server.course.roster.changes import AddPerson, ChangePerson
from server.course.uploads.archives import Upload
from server.course.uploads.baselines import add_baseline
from server.course.uploads.submissions import add_submission, revert_to
from server.grades.facts import Facts
from server.grades.marking import EnterMarks, SetGrade
from server.grades.releases import ReleaseGrades, released_grades
from server.grades.step_effects import carry_out, preview_of
from server.play.recorder import RunRecorder
from server.play.uploads.field import submitted_field
from server.sandbox.archive import pack
from server.schedule.calendar import keep_calendars
from server.schedule.control import Cancel, Freeze, Unfreeze
from server.schedule.leases import Leases
from server.schedule.queue import fill_due_slots
from server.schedule.rerun import Rerun
from server.schedule.starting import StartRun
from server.store.models import Base, Job, Membership, Person, ReleasedRow, Run, Submission, now
from server.store.played import PlayedGame
from server.upkeep.health import schedule_problem
from server.wire.competitions import CompetitionChange, ExtensionRequest, NewCompetition
from server.wire.grading import NewMark, NewOverride
from server.wire.materials import MaterialsChange
from server.wire.people import NewPerson, PersonChange
from server.wire.runs import RunRequest
from tests.server.grades import model
from tests.server.grades.model import Choice, Model, Row, Version

START = datetime(2031, 3, 3, 12, tzinfo=UTC)
LAB, TEAMS = "lab", {"ann": "Owls", "bo": "Owls", "cy": None, "dee": None}
INSTRUCTOR, TA = Caller("prof", staff=True), Caller("tam", staff=True, ta=True)
GAME = named_game("prisoners-dilemma", {"rounds": 1})
_ARCHIVE = pack({"agent.py": b"# The test takes its actions for it."})
_ALL_TERM = timedelta(days=365).total_seconds()


@cache
def _record(defects):
    table = Table(GAME, "1")
    table.play({seat: int(each) for seat, each in enumerate(defects)})
    assert not table.faults
    return table.record(["one", "other"], ["1", "2"])


class Saved(NamedTuple):
    """A moment with no run being played, from which any number of terms can go on."""

    rows: dict
    model: Model
    moment: datetime


def _rows(database):
    with database.read() as session:
        return {table: session.execute(select(table)).mappings().all() for table in Base.metadata.sorted_tables}


def _entrants(database):
    with database.read() as session:
        return dict(session.execute(select(Person.login, Membership.entrant_id).join(Membership)).all())


def set_up_course(database):
    for login, team in TEAMS.items():
        carry_out(database, INSTRUCTOR, AddPerson(NewPerson(login=login, team=team)))
    with database.write() as session:
        new = NewCompetition(name=LAB, game=GAME.id, entry="upload", games=1, schedule="0 3 * * *")
        lab = create_competition(session, INSTRUCTOR, new, GAME)
        add_baseline(session, INSTRUCTOR, lab, Upload(_ARCHIVE, "agent.py", now()), "dove").verdict = "accepted"
    return Saved(_rows(database), Model(_entrants(database)), now())


class Seen(NamedTuple):
    """What the server says between two actions."""

    rows: dict
    details: dict
    """By login, the points of each part and what lateness takes."""
    next_final: datetime | None
    released: list

    @property
    def final_is_due(self):
        return self.next_final is not None and self.next_final <= now()


class Term:
    """Most methods are one action. `reached` counts the states that a test wants to be sure of having seen."""

    def __init__(self, database, saved, folder, clock):
        self.database, self.clock, self.reached = database, clock, Counter()
        self.leases, self.recorder, self.previews_first = Leases(database, folder, _ALL_TERM), None, True
        self.model, self.settled, rows = deepcopy(saved.model), {}, saved.rows
        clock.move_to(saved.moment)
        with database.write() as session:
            for table in reversed(rows):
                session.execute(table.delete())
            for table in filter(rows.get, rows):
                session.execute(table.insert(), rows[table])
            self.people = dict(session.execute(select(Person.login, Person.id)).all())
        self.tables, self.seen = self._tables(), self._look()

    def _read(self, query):
        with self.database.read() as session:
            return session.execute(query).all()

    def save(self):
        assert not self.recorder
        return Saved(_rows(self.database), deepcopy(self.model), now())

    def _tables(self):
        with self.database.engine.connect() as connection:
            cursor = connection.connection.cursor()
            return {name: Counter(map(repr, cursor.execute(f"SELECT * FROM {name}"))) for name in _WATCHED}

    def _look(self):
        with self.database.read() as session:
            lab = get_competition(session, LAB)
            grades, owed = Facts.read(session, lab).draft().grades, owed_final(session, lab)
            released = session.execute(select(ReleasedRow.__table__).order_by(ReleasedRow.id)).all()
        rows, details = {}, {}
        for login, grade in grades.items():
            it = grade.assessment
            rows[login] = Row(it.points, it.version, it.late_days, grade.run)
            details[login] = {part.name: part.points for part in it.parts if part.points is not None}, it.late_percent
        return Seen(rows, details, owed and owed.at, released)

    def _check(self, *, releases=False, erased=None):
        """The invariants that hold after every action."""
        before, tables = self.seen, self.tables
        self.seen, self.tables = self._look(), self._tables()
        kept = [row for row in before.released if row.person_id != erased]
        assert (self.seen.released[: len(kept)] if releases else self.seen.released) == kept, "a released row changed"
        assert self.seen.rows == self.model.draft(), f"the draft isn't the model's: {self.seen.rows}"
        if self.model.final_has_failed or tables["runs"] != self.tables["runs"]:
            with self.database.read() as session:
                alarm = f"the final of {LAB} failed" in (schedule_problem(session) or "")
            assert alarm == self.model.final_has_failed, "the health check is wrong about the final"
        self.reached["a late penalty"] += any(row.late_days and row.points for row in self.seen.rows.values())

    def _step(self, caller, step, change=lambda done: None, **allowed):
        """Returns the preview, or None if the step was refused."""
        before, digest = self.seen, None
        try:
            if self.previews_first:
                digest = preview_of(self.database, caller, step).digest
                assert self._tables() == self.tables, "a preview wrote something"
            with patch.object(type(step), "apply", _noting(type(step).apply, previews := [])):
                done = carry_out(self.database, caller, step, digest)
        except ArenaError as error:
            assert digest is None, f"it was refused after its preview: {error}"
            assert self._tables() == self.tables, "a refused step wrote something"
            if isinstance(error, Forbidden):
                assert "becomes" not in str(error), "a TA was shown a grade"
                self.reached["a TA refused for a grade"] += "in the draft grades" in str(error)
                self.reached["a TA refused for a final"] += "starts now" in str(error)
            return None
        preview = previews[-1]
        change(done)
        self._check(**allowed)
        changed = _changed(before, self.seen)
        named = {login for each in preview.touched if "draft grades" in each.how for login in each.logins}
        assert changed <= named, f"the preview didn't name {changed - named}"
        became_due = self.seen.final_is_due and not before.final_is_due
        if caller.ta:
            assert not became_due and (isinstance(step, EnterMarks) or not changed), "a TA changed grades"
        assert not became_due or any("starts now" in each for each in preview.notes), "a final came unannounced"
        self.reached["a step changed the draft after a release"] += bool(changed and before.released)
        self.reached[type(step).__name__] += 1
        return preview

    def wait(self, hours):
        self.clock.shift(timedelta(hours=hours))
        self._check()

    def _choose(self, login, by_staff, send):
        """An upload or a revert. `send` returns the version."""
        it, entrant = self.model, self.model.entrant[login]
        is_open = it.is_open(entrant, now())
        if by_staff:
            caller, allowed = INSTRUCTOR, bool(it.members(entrant) - it.withdrawn)
        else:
            caller = Caller(login, staff=False, person_id=self.people[login])
            allowed = login not in it.withdrawn and (is_open or it.keep_playing)
        try:
            with self.database.write() as session:
                version = send(session, caller, login if by_staff else None)
        except Refusal as error:
            assert not allowed, f"it was refused: {error}"
            assert self._tables() == self.tables, "a refused upload wrote something"
            self.reached["an upload refused"] += 1
            return
        assert allowed, "it was taken after the window had closed"
        it.choices[entrant].append(Choice(version, now(), by_staff or is_open))
        self.reached["an ungraded upload"] += not (by_staff or is_open)
        self._check()

    def upload(self, login, defects=True, verdict="accepted", by_staff=False):
        entrant = self.model.entrant[login]
        due = self.model.due(self.model.members(entrant))

        def send(session, caller, whom):
            sent = add_submission(session, caller, LAB, whom, Upload(_ARCHIVE, "agent.py", now()))
            sent.verdict, sent.name = verdict, "agent"
            session.flush()
            return Version(
                sent.id, entrant, sent.version, defects, now(), due if due and now() > due else None, verdict
            )

        self._choose(login, by_staff, send)

    def revert(self, login, number, by_staff=False):
        version = next(
            it for it in self.model.versions() if (it.entrant, it.number) == (self.model.entrant[login], number)
        )
        self._choose(
            login, by_staff, lambda session, caller, whom: revert_to(session, caller, LAB, whom, number) and version
        )

    def end_trials(self, verdict="accepted"):
        if pending := [each for each in self.model.versions() if each.verdict == "pending"]:
            with self.database.write() as session:
                session.execute(update(Submission).filter_by(verdict="pending").values(verdict=verdict))
            for each in pending:
                each.verdict = verdict
            self._check()

    def extend(self, caller, login, until):
        def change(done):
            self.model.extensions[login] = until
            if until is None:
                del self.model.extensions[login]

        return self._step(caller, Extend(LAB, ExtensionRequest(login=login, until=until)), change)

    def configure(self, **options):
        step = ChangeCompetition(LAB, CompetitionChange(**options), lambda info: None)
        return self._step(INSTRUCTOR, step, lambda done: vars(self.model).update(options))

    def attach(self, rubric):
        step = AttachMaterials(LAB, MaterialsChange(rubric=rubric and rubric.text()))
        return self._step(INSTRUCTOR, step, lambda done: setattr(self.model, "rubric", rubric))

    def mark(self, caller, logins, points):
        def change(done):
            self.model.marks |= {each: points for login in logins for each in self.model.graded_with(login)}

        marks = [NewMark(login=login, part="Write-up", points=points) for login in logins]
        return self._step(caller, EnterMarks(LAB, marks), change)

    def set_grade(self, login, points):
        def change(done):
            self.model.overrides[login] = points
            if points is None:
                del self.model.overrides[login]

        return self._step(INSTRUCTOR, SetGrade(LAB, NewOverride(login=login, points=points, why="appeal")), change)

    def _released(self):
        with self.database.read() as session:
            grades = released_grades(session, get_competition(session, LAB).id)
        return {login: Row(it.points, it.version, it.late_days, it.run) for login, it in grades.items()}

    def _releasable(self, logins):
        return {login: row for login, row in self.model.draft().items() if login in logins and row.points is not None}

    def release(self, logins=()):
        before = self._released()
        if preview := self._step(INSTRUCTOR, ReleaseGrades(LAB, list(logins)), releases=True):
            after = self._released()
            assert after == before | self._releasable(logins or self.model.entrant), "the release isn't the draft"
            named = {login for each in preview.touched for login in each.logins}
            assert {login for login in after if after[login] != before.get(login)} <= named
            self.reached["a regrade"] += any(after[login] != row for login, row in before.items())

    def move(self, login, team):
        """Who ends up in which entrant has a state machine of its own, so here the server is believed."""
        step = ChangePerson(login, PersonChange(team=team, competition=LAB))
        return self._step(
            INSTRUCTOR, step, lambda done: self.model.entrant.update({login: _entrants(self.database)[login]})
        )

    def withdraw_or_reinstate(self, login):
        step = ChangePerson(login, PersonChange(withdrawn=login not in self.model.withdrawn))
        return self._step(INSTRUCTOR, step, lambda done: self.model.withdrawn.symmetric_difference_update({login}))

    def erase(self, login):
        def change(done):
            with self.database.read() as session:
                job = session.get_one(Job, done.job)
            erase_rows(Attempt(self.database, job, lambda: False))
            self.model.erase(login)
            left = {key for (key,) in self._read(select(Submission.id))}
            for version in (each for each in self.model.versions() if each.id not in left):
                played = [run.field.pop(version, None) for run in self.model.runs.values()]
                assert not (self.model.members(version.entrant) or any(played)), "someone else's code was erased"
                self.model.choices[version.entrant].clear()

        return self._step(INSTRUCTOR, ErasePerson(login), change, erased=self.people[login])

    def start_run(self, caller):
        return self._step(caller, StartRun(LAB, RunRequest(), ()))

    def start_final(self, without=()):
        step = StartRun(LAB, RunRequest(final=True, games=2, without=list(without)), ())
        return self._step(
            INSTRUCTOR, step, lambda done: self.model.ever_left_out.update(map(self.model.entrant.get, without))
        )

    def rerun(self, run_id):
        return self._step(INSTRUCTOR, Rerun(run_id))

    def freeze(self, run_id):
        step = Freeze(LAB, run_id)
        return self._step(INSTRUCTOR, step, lambda done: setattr(self.model, "graded_run", self.model.runs[run_id]))

    def unfreeze(self):
        return self._step(INSTRUCTOR, Unfreeze(LAB))

    def cancel(self, only_waiting=False):
        def change(cancelled):
            if not cancelled or any(run.final for run in cancelled):
                self.model.final_has_failed = False
                self.reached["a final cancelled"] += 1
            if self.recorder and self.recorder.lease.run_id in [run.id for run in cancelled]:
                self.recorder = None

        preview = self._step(INSTRUCTOR, Cancel(LAB, self._waiting() if only_waiting else None), change)
        if preview and any("No final starts by itself" in each for each in preview.notes):
            self.model.final_at = None

    def _waiting(self):
        return next((key for (key,) in self._read(select(Run.id).filter_by(status="queued").order_by(Run.id))), None)

    def tick(self):
        """What the scheduler does: it queues what is due, and begins the run that waits, if it may."""
        wrote = keep_calendars(self.database, self.settled) | fill_due_slots(self.database)
        if (run_id := self._waiting()) and (lease := self.leases.claim(LAB, run_id)):
            self._begin(lease)
        elif run_id and not self.recorder:
            self.reached["a run waited for a trial"] += 1
        if wrote or run_id:
            self._check()

    def _begin(self, lease):
        it, [(run,)] = self.model, self._read(select(Run).filter_by(id=lease.run_id))
        assert set(run.left_out) <= self.model.ever_left_out
        if run.rerun_of:
            field = {version: set(logins) for version, logins in it.runs[run.rerun_of].field.items()}
        else:
            field = it.lineup(graded=run.final, without=run.left_out)
        try:
            self.recorder = RunRecorder(self.database, lease, submitted_field)
        except Refusal:
            assert run.final and not any(field.values())
            self._fail(lease, final=True)
            return
        found = {place.submission_id: set(place.logins) for place in self.recorder.field if not place.bot}
        assert found == {version.id: logins for version, logins in field.items()}, "the wrong versions play"
        it.runs[run.id] = model.Run(run.id, run.final, field, run.left_out, has_margins=run.games > 1)
        self.reached["a final tried again"] += run.final and it.final_has_failed
        self.reached["a final behind the leaderboard"] += run.final and field != it.lineup(graded=False)

    def _fail(self, lease, *, final):
        with self.database.write() as session:
            lease.write(session, status="failed", note="the platform failed", ended_at=now())
        self.model.final_has_failed |= final

    def fail(self):
        if recorder := self.recorder:
            self.recorder = None
            self._fail(recorder.lease, final=self.model.runs[recorder.lease.run_id].final)
            self._check()

    def finish(self):
        if not (recorder := self.recorder):
            return
        it, run, self.recorder = self.model, self.model.runs[recorder.lease.run_id], None
        defectors = {version.id for version in run.field if version.defects}
        for fixture in recorder.plan:
            defects = tuple(recorder.field[at].submission_id in defectors for at in fixture.positions)
            recorder.add(PlayedGame.of(fixture, _record(defects)))
        recorder.finish()
        if run.final:
            it.graded_run = it.newest_final = run
            it.final_has_failed = False
        may_release = run.final and it.release == "auto" and not self.seen.released
        self._check(releases=may_release)
        if may_release and self.seen.released:
            self.reached["an automatic release"] += 1
            on_time = not it.deadline or now() <= (it.late_until or it.deadline)
            done = [login for login, own in it.entrant.items() if on_time or not it.is_open(own, now())]
            assert self._released() == self._releasable(done + list(it.withdrawn)), "the release isn't the draft"

    def settle(self):
        """Let every date pass with nothing going wrong. Then a standing plan has graded all that was to be graded."""
        it = self.model
        self.end_trials()
        self.finish()
        dates = [now(), it.deadline, it.late_until, it.final_at, *it.extensions.values()]
        self.clock.move_to(max(each for each in dates if isinstance(each, datetime)) + timedelta(hours=2))
        with self.database.write() as session:
            get_competition(session, LAB).next_slot = None  # ordinary runs would never end
        earlier = it.newest_final
        for _ in range(5):
            self.tick()
            if not (self.recorder or self._waiting() or (it.final_has_failed and self._owed())):
                break
            self.finish()
            self.clock.shift(timedelta(hours=2))
        else:
            raise AssertionError("the finals never end")
        final = it.newest_final
        wanted = it.lineup(graded=True, without=final.left_out if final else ())
        if it.final_at and it.deadline and wanted and not it.final_has_failed:
            taking_part = {own for login, own in it.entrant.items() if login not in it.withdrawn}
            played = {each for each in final.field if each.entrant in taking_part} if final else set()
            assert played == set(wanted), "a graded version isn't in the final"
            self.reached["a final played again for a new version"] += bool(earlier and earlier.field != final.field)
        assert not (it.final_has_failed and it.lineup(graded=True, without=self.model.ever_left_out)), (
            "a final was dropped"
        )

    def _owed(self):
        with self.database.read() as session:
            return owed_final(session, get_competition(session, LAB))


_WATCHED = [name for name in Base.metadata.tables if name != "games"]


def _noting(apply, previews):
    def noting(step, session, caller, preview):
        previews.append(preview)
        return apply(step, session, caller, preview)

    return noting


def _changed(before, after):
    """Whose row differs. The run matters only to someone who gets something from it."""

    def row(seen, login):
        it = seen.rows.get(login, Row(None, None, 0, None))
        return it if it.points is not None or it.version else it._replace(run=None), seen.details.get(login, ({}, 0))

    return {login for login in before.rows | after.rows if row(before, login) != row(after, login)}
