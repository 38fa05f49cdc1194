"""How the link to the LMS stands, and trying what can be tried without changing anything."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.config import Config
from server.lms.client import Lms, LmsDown, LmsRefusal, talking_to
from server.lms.deliveries import PAUSED, deliveries
from server.lms.keys import own_key
from server.lms.matching import doubts
from server.lms.messages import RESULTS_SCOPE, SCORES_SCOPE, Services, User
from server.lms.people import SyncRoster
from server.lms.setup import linked_course, registered, require_linked
from server.store.database import Database
from server.store.models import THE_ONE, Competition, LmsAccount, LmsColumn, LmsCourse, LmsPlatform, Person
from server.wire.lms import CourseInfo, LmsState, PlatformInfo, tally
from server.wire.steps import by_command
from server.wire.upkeep import Check


def lms_state(session: Session) -> LmsState:
    platform, linked = session.get(LmsPlatform, THE_ONE), linked_course(session)
    courses = session.scalars(select(LmsCourse).order_by(LmsCourse.linked.desc(), LmsCourse.launched_at.desc()))
    teaching = select(Person.login).join(LmsAccount).where(LmsAccount.id.in_(linked.teachers if linked else []))
    return LmsState(
        platform=platform and PlatformInfo.model_validate(platform, from_attributes=True),
        courses=[
            CourseInfo(
                id=it.id,
                title=it.title,
                teachers=sorted(filter(None, it.teachers.values())),
                launched_at=it.launched_at,
                linked=it.linked,
            )
            for it in courses
        ],
        doubtful=doubts(session),
        enrolled_teachers=list(session.scalars(teaching.where(~Person.withdrawn).order_by(Person.id))),
        paused=bool(linked and linked.paused),
        grades=deliveries(session),
    )


def syncing(database: Database, config: Config) -> SyncRoster:
    """The step that imports the roster as the LMS has it now."""
    with database.read() as session:
        course, platform = require_linked(session), registered(session)

    async def read() -> list[User]:
        async with talking_to(platform, own_key(database)) as lms:
            return await lms.users(Services.model_validate(course.services))

    return SyncRoster(course.id, asyncio.run(read()), config)


async def _check_keys(lms: Lms, services: Services) -> tuple[str, str | None]:
    return f"it publishes {count(len((await lms.keys()).keys), 'key')}", None


async def _check_roster(lms: Lms, services: Services) -> tuple[str, str | None]:
    learners = [each for each in await lms.users(services) if each.role == "learner"]
    nameless = sum(not each.login for each in learners)
    advice = f"{nameless} come without a login, so you may have to match them; let the LMS share names with the tool"
    return f"it lists {count(len(learners), 'learner')}", advice if nameless else None


async def _check_gradebook(made: dict[str, str], lms: Lms, services: Services) -> tuple[str, str | None]:
    """`made` has the address of each competition's column."""
    columns = await lms.columns(services)
    await lms.token(SCORES_SCOPE)
    if gone := [name for name, url in made.items() if url not in {each.id for each in columns}]:
        raise LmsRefusal(
            f"the LMS no longer has the column of {', '.join(gone)}; send it again{by_command('admin lms send')}"
        )
    blind = "the tool may not read grades, so a regrade replaces one that was entered in the LMS; allow it to"
    return f"the tool has {count(len(columns), 'column')} there", None if RESULTS_SCOPE in services.scopes else blind


async def _probe(
    database: Database, platform: LmsPlatform, course: LmsCourse | None, made: dict[str, str]
) -> list[Check]:
    """Each probe returns what it found, and any warning."""
    services, checks = Services.model_validate(course.services if course else {}), []
    probes: dict[str, Callable[[Lms, Services], Awaitable[tuple[str, str | None]]]] = {
        "LMS keys": _check_keys,
        "LMS roster": _check_roster,
        "LMS gradebook": partial(_check_gradebook, made),
    }
    for name, probe in probes.items():
        try:
            async with talking_to(platform, own_key(database)) as lms:
                found, warning = await probe(lms, services)
            checks.append(Check(name, True, f"{found}; {warning}" if warning else found, warning=bool(warning)))
        except (LmsDown, LmsRefusal) as error:
            checks.append(Check(name, False, str(error)))
        if course is None:
            break
    return checks


def _standing(state: LmsState, withdrawn: set[str]) -> Iterator[Check]:
    if state.linked is None:
        first = (
            "link one of those that have launched it" if state.courses else "click the link in your course, and link it"
        )
        yield Check("LMS course", False, f"none is linked; {first}{by_command('admin lms link COURSE_ID')}")
        return
    yield Check("LMS course", True, f"{state.linked.title} is linked")
    if state.doubtful:
        waiting = f"{count(len(state.doubtful), 'learner')} can't get in until you match them"
        yield Check("LMS learners", True, waiting + by_command("admin lms show"), warning=True)
    if state.enrolled_teachers:
        who = f"these teach the course, but are enrolled here: {', '.join(state.enrolled_teachers)}; withdraw them"
        yield Check("LMS teachers", True, who + by_command("admin entrant withdraw LOGIN"), warning=True)
    # The LMS takes no grade for someone who has left its course, and staff can't mend that.
    owed = [each for each in state.grades if each.login not in withdrawn]
    refused = any(each.status == "refused" for each in owed)
    held_up = state.paused or any(each.reason for each in owed)
    detail = tally(state.grades) + (f"; {PAUSED}" if state.paused else "")
    yield Check("LMS grades", not refused, detail, warning=held_up and not refused)


def checked_state(database: Database) -> LmsState:
    with database.read() as session:
        state, platform, course = lms_state(session), session.get(LmsPlatform, THE_ONE), linked_course(session)
        withdrawn = set(session.scalars(select(Person.login).where(Person.withdrawn)))
        columns = session.execute(select(Competition.name, LmsColumn.url).join(LmsColumn))
        made = {name: url for name, url in columns if url}
    if platform:
        state.checks = [*asyncio.run(_probe(database, platform, course, made)), *_standing(state, withdrawn)]
    return state
