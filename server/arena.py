"""The long-lived parts of one server, put together."""

import asyncio
import sys
from concurrent import futures
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import cached_property, partial

from anyio import to_thread
from sqlalchemy.exc import OperationalError

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import one_line
from server.config import Config
from server.course import competitions
from server.course.auth.link_requests import LinkRequests
from server.course.auth.mail_queue import MailQueue
from server.course.auth.sign_ins import SignIns, drop_expired
from server.course.auth.throttle import Throttle
from server.course.auth.tokens import Caller, mark_used
from server.course.competition_steps import ChangeCompetition, CreateCompetition
from server.course.errors import Refusal, Unavailable
from server.course.steps import Done, Step
from server.course.uploads import baselines, practices, submissions
from server.course.uploads.archives import Upload
from server.grades.step_effects import carry_out
from server.lms.sender import GradeSender
from server.play.live.lobby import Lobby
from server.play.live.run import LiveRun, connected_field, skip_if_deserted
from server.play.pools.cluster.security import Endpoint
from server.play.pools.dispatch import Dispatcher
from server.play.pools.local import LocalPool, Pool
from server.play.practice.practices import Practices
from server.play.recorder import RunRecorder
from server.play.uploads.extra_deals import ExtraDeals
from server.play.uploads.field import submitted_field
from server.play.uploads.run import UploadRun
from server.play.uploads.trials import Trials
from server.results.market.cache import MarketCache
from server.results.practices import practice_detail
from server.results.review.cache import Reviews
from server.sandbox.errors import PlatformError
from server.sandbox.probe import child_problem
from server.sandbox.support import sandbox_problem
from server.schedule.disk_space import LOW_DISK, lack_of_room
from server.schedule.leases import Lease, Leases
from server.schedule.periodic import PeriodicTask
from server.schedule.scheduler import Driver, Scheduler
from server.store.database import Database
from server.store.models import Submission, now
from server.store.read_cache import ReadCache
from server.upkeep.doctor import memory_warning
from server.upkeep.jobs import Jobs
from server.upkeep.prune import Prune, prune_expired
from server.wire.competitions import CompetitionChange, Entry, NewCompetition
from server.wire.practice import PracticeDetail
from server.wire.steps import by_command
from server.wire.submissions import BaselineInfo, SubmissionInfo

_VERDICT_SECONDS = 25.0  # less than proxies commonly wait
_PRUNE_EVERY = 600.0
_RESERVE_EVERY = 1.0
_MAIL_EVERY = 0.5
_GRADES_EVERY = 2.0
_LOGIN_CODES_A_MINUTE = 60  # from one network address


def open_database(config: Config) -> Database:
    try:
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"can't use {config.data} as the data folder: {error.strerror}") from None
    database = Database(config.database, data=config.data)
    database.migrate()
    return database


def _open_pool(config: Config) -> Pool:
    if config.scheduler is None:
        return LocalPool(config.workers)
    endpoint = Endpoint.read(config.scheduler, "server", config.tls)
    from server.play.pools.cluster.pool import ClusterPool

    return ClusterPool(endpoint)


def _cannot_confine(problem: str) -> str:
    live = by_command("admin competition create NAME --entry live")
    return (
        f"uploaded code can't be confined here: {problem}. Use live entry{live}, or, if you trust "
        "every entrant with this machine, start the server with --unsafe-no-sandbox"
    )


class Arena:
    def __init__(self, config: Config, pool: Pool | None = None) -> None:
        self.config = config
        pool = pool or _open_pool(config)
        self.database = open_database(config)
        self.cache = ReadCache(self.database)
        self.markets = MarketCache(self.database, self.cache)
        self.reviews = Reviews(self.database, self.cache)
        self.sign_ins = SignIns(config.admin_token.get_secret_value() if config.admin_token else None)
        self.login_codes = Throttle(_LOGIN_CODES_A_MINUTE)
        self.lobby = Lobby()
        self.mail = MailQueue(self.database, config)
        self.mailing = PeriodicTask("mail", _MAIL_EVERY, self.mail.send_due)
        self.links = LinkRequests(self.database, config, self.mailing.wake)
        self._grade_sender = GradeSender(self.database)
        self.sending_grades = PeriodicTask("sending grades", _GRADES_EVERY, self._grade_sender.send_due)
        self.dispatcher = Dispatcher(self.database, pool, config.sandbox, config.memory_budget)
        self.trials = Trials(self.database, self.dispatcher)
        self.extra_deals = ExtraDeals(self.database, self.dispatcher)
        self.practices = Practices(self.database, self.dispatcher, config.lease_seconds)
        leases = Leases(self.database, config.data / "servers", config.lease_seconds)
        drivers: dict[Entry, Driver] = {"live": self._play_live, "upload": self._play_uploads}
        self.scheduler = Scheduler(self.database, leases, self.lobby.connected, drivers, self.trials.sweep)
        self.jobs = Jobs(self.database, pool, config.data)
        self.janitor = PeriodicTask("pruning", _PRUNE_EVERY, self._prune)
        self._reserving = PeriodicTask("keeping a reserve", _RESERVE_EVERY, self.database.fill_reserve)

    def start(self) -> None:
        with self.database.starting():
            self.scheduler.start()
            self.jobs.start()
        self.database.fill_reserve()
        self._reserving.start()
        self.janitor.start()
        if lack_of_room(self.database):
            self.janitor.wake()
        self.mailing.start()
        self.sending_grades.start()
        self.extra_deals.start()
        self.practices.start()

    def stop(self) -> None:
        self.mail.stop()
        self._grade_sender.stop()
        self.scheduler.stop()
        self.janitor.stop()
        self._reserving.stop()
        self.jobs.stop()
        self.trials.stop()
        self.extra_deals.stop()
        self.practices.stop()
        self.dispatcher.pool.close()
        self.scheduler.join()
        self.extra_deals.join()
        self.practices.join()
        self.links.close()
        self.reviews.processes.close()
        self.mailing.stop()
        self.sending_grades.stop()
        self.database.close()

    def _prune(self) -> bool:
        if prune_expired(self.database):  # first, since the rest may need the room that it makes
            return True
        with self.database.write(routine=True) as session:
            drop_expired(session)
        self.practices.prune()
        return False

    async def identify(self, token: str | None) -> Caller:
        caller = await self.cache.read(("caller", token), partial(self.sign_ins.by_token, token=token))
        if token and caller.first_use:
            await to_thread.run_sync(self._mark_used, token)
        return caller

    async def identify_browser(self, secret: str | None) -> Caller:
        return await self.cache.read(("browser", secret), partial(self.sign_ins.by_session, secret=secret))

    def _mark_used(self, token: str) -> None:
        with suppress(OperationalError), self.database.write() as session:  # a full disk shouldn't stop readers
            mark_used(session, token)

    def carry_out(self, caller: Caller, step: Step[Done], confirmed: str | None = None) -> Done:
        with self.database.using_reserve() if isinstance(step, Prune) else nullcontext():
            done = carry_out(self.database, caller, step, confirmed)
        self.scheduler.wake()  # the step may have queued or cancelled something
        self.jobs.wake()
        self.mailing.wake()
        self.sending_grades.wake()
        self.trials.begin_baselines()
        return done

    @cached_property
    def upload_problem(self) -> str | None:
        """Why this server can't take uploads."""
        if self.config.scheduler:
            return None  # each worker checks its own machine
        if sys.platform == "win32":
            return "uploaded agents can't run on Windows; use live entry"
        problem = None if self.config.unsafe_no_sandbox else sandbox_problem(self.config.data, *self.database.files)
        return problem and _cannot_confine(problem)

    def creating(self, new: NewCompetition) -> CreateCompetition:
        """The step that creates a competition, given what it needs to know of this server."""
        warn = partial(memory_warning, self.config)
        return CreateCompetition(self.database, new, warn, lambda: self.upload_problem or self._child_problem())

    def changing(self, name: str, change: CompetitionChange) -> ChangeCompetition:
        return ChangeCompetition(name, change, partial(memory_warning, self.config))

    def adding_baseline(self, name: str, upload: Upload, called: str | None) -> baselines.AddBaseline:
        """The step that adds a baseline. If its own name could be another's, it is tried first, to learn that name."""
        with self.database.read() as session:
            competition = competitions.get_competition(session, name)
            others = baselines.replaceable(session, competition.id)
        if one_line(called or "") or not others:
            return baselines.AddBaseline(name, upload, called)
        trial = self.trials.begin_unstored(competition.id, upload)
        futures.wait([trial], _VERDICT_SECONDS)
        # Without a verdict, the preview says that the name isn't known, and the trial is held as usual.
        return baselines.AddBaseline(
            name, upload, None, trial.result() if trial.done() and not trial.exception() else None
        )

    def _child_problem(self) -> str | None:
        problem = None if self.config.scheduler else child_problem(self.config.sandbox)
        return problem and _cannot_confine(problem)

    async def submit(
        self, caller: Caller, name: str, login: str | None, archive: bytes, main: str, seconds: float = _VERDICT_SECONDS
    ) -> SubmissionInfo:
        """Store a version and wait a while for its trial's verdict. It is safe from the moment that it is stored."""
        stored = await to_thread.run_sync(self._store_submission, caller, name, login, archive, main, now())
        await self._await_trial(stored, seconds)
        return await self.cache.read(
            ("version", stored.id), lambda session: submissions.verdict_on(session, caller, name, login, stored)
        )

    def _store_submission(
        self, caller: Caller, name: str, login: str | None, archive: bytes, main: str, arrived_at: datetime
    ) -> Submission:
        with self.database.read() as session:  # before the work of unpacking
            submissions.submitting_entrant(
                session, caller, competitions.get_competition(session, name), login, arrived_at
            )
        upload = self._unpacked(archive, main, arrived_at)
        with self.database.write() as session:
            return submissions.add_submission(session, caller, name, login, upload)

    def _unpacked(self, archive: bytes, main: str, arrived_at: datetime) -> Upload:
        if self.upload_problem:
            raise Refusal(self.upload_problem, code="no-sandbox")
        return Upload.read(archive, main, arrived_at)

    def practise(
        self, caller: Caller, name: str, login: str | None, archive: bytes, main: str, games: int | None
    ) -> PracticeDetail:
        with self.database.read() as session:  # before the work of unpacking
            practices.practising_entrant(session, caller, competitions.get_competition(session, name), login)
        if lack_of_room(self.database):
            raise Unavailable(f"{LOW_DISK}, so practice is paused until the staff make room. You can still submit")
        upload = self._unpacked(archive, main, now())
        with self.database.write() as session:
            practice = practices.add_practice(session, caller, name, login, upload, games)
            detail = practice_detail(session, caller, practice.id)
        self.practices.wake()
        return detail

    def stop_practice(self, caller: Caller, practice_id: int) -> None:
        with self.database.write() as session:
            practices.stop_practice(session, caller, practice_id)
        self.practices.wake()

    async def code_of_practice(self, caller: Caller, practice_id: int) -> practices.PracticeCode:
        def read() -> practices.PracticeCode:
            with self.database.read() as session:
                return practices.practice_code(session, caller, practice_id)

        return await to_thread.run_sync(read)

    async def _await_trial(self, stored: Submission, seconds: float = _VERDICT_SECONDS) -> None:
        await asyncio.wait([asyncio.wrap_future(self.trials.begin(stored))], timeout=seconds)

    async def try_baseline(self, stored: Submission) -> BaselineInfo:
        """Wait a while for its trial's verdict, counting the time since it arrived."""
        if stored.verdict == "pending":
            await self._await_trial(stored, max(0, _VERDICT_SECONDS - (now() - stored.submitted_at).total_seconds()))
        return await self.cache.read(("baseline", stored.id), partial(baselines.baseline_info, submission_id=stored.id))

    def _play_live(self, lease: Lease, competition: str) -> None:
        mailboxes = self.lobby.connected(competition)
        if not mailboxes and skip_if_deserted(self.database, lease):
            return
        recorder = RunRecorder(self.database, lease, partial(connected_field, mailboxes))
        LiveRun(recorder, mailboxes).play()
        recorder.finish()

    def _play_uploads(self, lease: Lease, competition: str) -> None:
        if self.upload_problem:
            raise PlatformError("this server has no working sandbox; `arena doctor` says why")
        recorder = RunRecorder(self.database, lease, submitted_field)
        UploadRun(recorder, self.dispatcher).play()
        recorder.finish()
