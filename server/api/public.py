"""Routes that need no token. They show agents' names, never logins or real names."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from server.api.auth import CallerIfAny, IsStaff, TheArena, arena_of
from server.course import competitions
from server.course.competitions import competition_info
from server.http.ids import MAX_ID, Id, OptionalId
from server.results import leaderboard
from server.results.history import agent_record
from server.upkeep.health import check_health
from server.upkeep.metrics import Metrics
from server.wire.competitions import CompetitionInfo
from server.wire.runs import AgentRecord, Leaderboard, RunDetail, RunInfo
from server.wire.upkeep import Health

router = APIRouter(tags=["public"])
root = APIRouter(tags=["public"])


@root.get("/health", responses={503: {"model": Health}})
def health(arena: TheArena, response: Response) -> Health:
    """Whether the database and the schedule work."""
    state = check_health(arena.database, arena.scheduler)
    response.status_code = 200 if state.ok else 503
    return state


@root.get("/metrics", response_class=PlainTextResponse)
def metrics(arena: TheArena) -> Response:
    """Counts and timestamps for Prometheus."""
    text = Metrics(arena.database, arena.scheduler, arena.lobby, arena.config.data).text()
    return Response(text, media_type="text/plain; version=0.0.4")


@router.get("/competitions/{name}/leaderboard", response_model=Leaderboard)
async def get_leaderboard(name: str, request: Request) -> Response:
    """The standings of the latest finished run."""
    body = await arena_of(request).cache.read(
        ("leaderboard", name), lambda session: leaderboard.leaderboard(session, name).model_dump_json().encode()
    )
    return Response(body, media_type="application/json")


@router.get("/competitions")
def list_competitions(arena: TheArena, staff: IsStaff) -> list[CompetitionInfo]:
    """With drafts, for a staff token."""
    with arena.database.read() as session:
        return [competition_info(each) for each in competitions.list_competitions(session) if staff or not each.draft]


@router.get("/competitions/{name}")
def get_competition(name: str, arena: TheArena) -> CompetitionInfo:
    with arena.database.read() as session:
        return competition_info(competitions.get_competition(session, name))


@router.get("/competitions/{name}/runs")
def list_runs(
    name: str,
    arena: TheArena,
    staff: IsStaff,
    before: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Only runs with a lower id.")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> list[RunInfo]:
    """Newest first, with the slots that were missed or skipped."""
    with arena.database.read() as session:
        return leaderboard.list_runs(session, name, before=before, limit=limit, staff=staff)


@router.get("/runs/{run_id}")
def get_run(run_id: Id, arena: TheArena) -> RunDetail:
    with arena.database.read() as session:
        return leaderboard.run_detail(session, run_id)


@router.get("/competitions/{name}/agents/{agent_id}")
async def get_agent(
    name: str, agent_id: str, arena: TheArena, caller: CallerIfAny, run: OptionalId = None
) -> AgentRecord:
    """One agent's history in a competition, by its id in the standings."""
    return await arena.cache.read(
        ("record", name, agent_id, run, caller), lambda session: agent_record(session, caller, name, agent_id, run)
    )
