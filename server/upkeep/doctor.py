"""The checks behind `arena doctor`. They change nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import closing

from rich.filesize import decimal
from sqlalchemy import select, text
from sqlalchemy.exc import SQLAlchemyError

from agent_sdk.games.registry import loading_problems
from server.config import Config
from server.course.auth.oidc_accounts import domain_advice, staff_advice
from server.course.competitions import competition_info, list_competitions
from server.course.errors import Unavailable
from server.lms.status import checked_state
from server.sandbox.errors import PlatformError
from server.sandbox.probe import probe_guards
from server.sandbox.support import sandbox_problem
from server.schedule.disk_space import lack_of_room
from server.store.database import Database, cause_of, latest_revision
from server.store.models import Person
from server.upkeep.health import schedule_problem
from server.wire.competitions import CompetitionInfo
from server.wire.upkeep import Check


def memory_warning(config: Config, competition: CompetitionInfo) -> str | None:
    """A cluster's machines are unknown here."""
    if competition.entry != "upload" or competition.closed or config.scheduler:
        return None
    return config.memory_budget.warning(competition.game.players, competition.limits.memory_mb)


def _check_disk(database: Database) -> Iterator[Check]:
    if (free := database.free_bytes()) is not None:
        problem = lack_of_room(database)
        unseen = "" if database.is_sqlite else "; if PostgreSQL is on another disk, watch that one yourself"
        yield Check("disk", problem is None, problem or f"{decimal(free)} is free under {database.folder}{unseen}")


def _check_store(config: Config, database: Database) -> Iterator[Check]:
    try:
        if not all(path.exists() for path in database.files) or database.revision() is None:
            yield Check("database", True, "there is none yet; `arena serve` makes it")
            yield Check("schedule", True, "there is no competition yet")
        elif database.revision() != latest_revision():
            yield Check("database", False, "it is from another version; `arena serve` migrates an older one")
        else:
            with database.read() as session:
                damage = session.scalar(text("PRAGMA quick_check(1)")) if database.is_sqlite else "ok"
                problem = schedule_problem(session)
                still_open = [competition_info(each) for each in list_competitions(session) if not each.closed]
                people = session.scalars(select(Person).order_by(Person.id)).all()
                shut_out = domain_advice(config, people) or staff_advice(config, people)
            yield Check("database", damage == "ok", database.engine.dialect.name if damage == "ok" else damage)
            yield Check("schedule", problem is None, problem or "")
            yield from _check_disk(database)
            if shut_out:
                yield Check("campus addresses", True, shut_out, warning=True)
            for each in still_open:
                if each.problem:
                    yield Check("games", False, f"{each.name}: {each.problem}")
                if tight := memory_warning(config, each):
                    yield Check("memory", True, f"{each.name}: {tight}", warning=True)
            yield from checked_state(database).checks
    except SQLAlchemyError as error:
        yield Check("database", False, cause_of(error))
        if database.is_sqlite and database.disk_is_full():
            yield Check("disk", False, f"the disk of {database.folder} is full; start the server, and prune old games")


def _check_campus(config: Config) -> Iterator[Check]:
    from server.course.auth.oidc_provider import CALLBACK, Provider  # late, since every server imports this module

    address = f"{(config.public_url or 'http://127.0.0.1:8000').rstrip('/')}/{CALLBACK}"
    try:
        yield Check("campus sign-in", True, asyncio.run(Provider(config).check(address)))
    except Unavailable as error:
        yield Check("campus sign-in", False, str(error))
    guess = "" if config.public_url else ", if that is where people find the server; else set ARENA_PUBLIC_URL"
    yield Check("address to register", True, address + guess, warning=bool(guess))


def check_up(config: Config) -> Iterator[Check]:
    with closing(Database(config.database, data=config.data)) as database:
        yield from _check_store(config, database)
    yield from (Check("games", False, each) for each in loading_problems())
    if config.oidc_issuer:
        yield from _check_campus(config)
    if problem := sandbox_problem(config.data, *database.files):
        yield Check("sandbox", False, f"{problem}; live competitions work without it")
        return
    try:
        for guard, held in probe_guards(config.sandbox, config.data):
            yield Check(f"an agent {guard}", held)
    except PlatformError as error:
        yield Check("sandbox", False, str(error))
