"""Staff routes for competitions and runs."""

from fastapi import APIRouter

from server.api.access import Staff, TheArena
from server.course import competitions
from server.course.competitions import CompetitionChange, CompetitionInfo, NewCompetition, competition_info
from server.runs.requests import RunRequest, request_run
from server.runs.results import RunInfo, run_info

router = APIRouter(tags=["staff"])


@router.post("/competitions", status_code=201)
def create_competition(new: NewCompetition, caller: Staff, arena: TheArena) -> CompetitionInfo:
    game = competitions.read_game(new)
    with arena.database.write() as session:
        return competition_info(competitions.create_competition(session, caller, new, game))


@router.patch("/competitions/{name}")
def change_competition(name: str, change: CompetitionChange, caller: Staff, arena: TheArena) -> CompetitionInfo:
    with arena.database.write() as session:
        return competition_info(competitions.change_competition(session, caller, name, change))


@router.post("/competitions/{name}/runs", status_code=202)
def start_run(name: str, caller: Staff, arena: TheArena, request: RunRequest | None = None) -> RunInfo:
    """Queue a run. It starts at once, or after the one that is going on."""
    with arena.database.write() as session:
        run = run_info(request_run(session, caller, name, request or RunRequest()))
    arena.scheduler.wake()
    return run
