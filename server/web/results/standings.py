"""The public pages: home, the leaderboard and earlier runs."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from sqlalchemy.orm import Session

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.games.manual import rules_text
from agent_sdk.tournament.standings import Standing, told_apart
from server.course.auth.tokens import Caller
from server.course.calendar.deadlines import extension_of
from server.course.competitions import competition_info, get_competition, list_competitions, public_rules
from server.course.errors import NotFound
from server.http.ids import Id, OptionalId
from server.results import leaderboard
from server.results.games import own_participant
from server.results.history import recent_leads
from server.results.market.choosing import sees_market_of, sees_pool, start_of_pool
from server.web.charts.cache import ChartCache, TheAppearance
from server.web.charts.drawing import Appearance, draw_leads
from server.web.rendering import EMBEDDABLE, HEADERS, download, page, render
from server.web.results.board import LeaderboardPage, current_board, run_board
from server.web.visitor import TheVisitor, Visitor, site_url, visitor_of
from server.wire.runs import Pooled

router = APIRouter()


_LINES = 6
_RUNS_DRAWN = 72
_RUNS_LISTED = 50


def _extensions(caller: Caller | None, session: Session) -> dict[str, datetime | None]:
    """A student's own deadlines, by competition."""
    entrants = caller.entrants if caller else {}
    entered = [each for each in list_competitions(session) if each.name in entrants] if entrants else []
    return {each.name: extension_of(session, each, entrants[each.name].entrant_id) for each in entered}


def _own_key(session: Session, caller: Caller | None, board: LeaderboardPage) -> str | None:
    """The visitor's row. In a run it is the one that played for them, whatever their team is today."""
    if caller is None:
        return None
    if caller.staff or board.pooled or board.run is None:
        return caller.key_in(board.competition.name)
    participant = own_participant(session, caller, leaderboard.get_run(session, board.run.id))
    return participant.key if participant else None


async def _shared_page(visitor: Visitor, name: str, template: str) -> bytes:
    """Rendered once for everyone who sees the same."""
    cache, caller, site = visitor.arena.cache, visitor.caller, site_url(visitor.request)
    board = await cache.read(("board", name), partial(current_board, name))
    pool = await cache.read(("start of pool", name), partial(start_of_pool, name=name))
    return await cache.read(
        (template, name, caller, site),
        lambda session: render(
            visitor.request,
            caller,
            template,
            board=board,
            site=site,
            latest=True,
            market=sees_pool(session, caller, pool),
            own_key=_own_key(session, caller, board),
            extension=_extensions(caller, session).get(name),
        ),
    )


@router.get("/competitions/{name}")
async def leaderboard_page(name: str, request: Request) -> Response:
    return HTMLResponse(await _shared_page(await visitor_of(request), name, "leaderboard"), headers=HEADERS)


@router.get("/competitions/{name}/embed")
async def embedded_leaderboard(name: str, request: Request) -> Response:
    anyone = Visitor(request, request.app.state.arena, None)
    return HTMLResponse(await _shared_page(anyone, name, "embed"), headers=EMBEDDABLE)


@router.get("/")
async def home(visitor: TheVisitor) -> Response:
    boards = await visitor.arena.cache.read(
        "home", lambda session: [current_board(each.name, session) for each in list_competitions(session)]
    )
    extensions = await visitor.arena.cache.read(("extensions", visitor.caller), partial(_extensions, visitor.caller))
    return page(
        visitor,
        "home",
        boards=[each for each in boards if visitor.staff or not each.competition.opens],
        extensions=extensions,
    )


@router.get("/competitions/{name}/rules")
def rules_page(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        competition = get_competition(session, name)
        info, extension = competition_info(competition), _extensions(visitor.caller, session).get(name)
        text, rules = rules_text(info.game.kind, info.game.id), public_rules(competition)
        return page(visitor, "rules", competition=info, text=text, rules=rules, extension=extension)


@router.get("/competitions/{name}/runs")
def runs_page(name: str, visitor: TheVisitor, before: OptionalId = None) -> Response:
    with visitor.arena.database.read() as session:
        competition = competition_info(get_competition(session, name))
        runs = leaderboard.list_runs(session, name, before=before, limit=_RUNS_LISTED + 1, staff=visitor.staff)
    more = len(runs) > _RUNS_LISTED
    return page(visitor, "runs", competition=competition, runs=runs[:_RUNS_LISTED], more=more, before=before)


@router.get("/runs/{run_id}")
def run_page(run_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        run = leaderboard.get_run(session, run_id)
        board = run_board(session, run)
        return page(
            visitor,
            "leaderboard",
            board=board,
            latest=False,
            market=sees_market_of(session, visitor.caller, run_id),
            own_key=_own_key(session, visitor.caller, board),
            not_leading=leaderboard.why_not_leading(session, run),
        )


@router.get("/runs/{run_id}/standings.csv")
def standings_csv(run_id: Id, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        run = leaderboard.run_detail(session, run_id)
    sheet = to_csv([field.name for field in fields(Standing)], map(asdict, run.standings))
    return download(sheet, f"{run.competition}-run-{run.id}.csv")


@router.get("/competitions/{name}/overall.csv")
def overall_csv(name: str, visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        rows = leaderboard.leaderboard(session, name).overall
    if rows is None:
        raise NotFound(f"{name} has no overall table, since it is live or frozen")
    return download(to_csv([field.name for field in fields(Pooled)], map(asdict, rows)), f"{name}-overall.csv")


async def _history(visitor: Visitor, run_id: int, standings: Sequence[Standing], appearance: Appearance) -> Response:
    leaders = standings[:_LINES]
    if not leaders:
        raise NotFound("there are no standings to draw")

    def prepare() -> Drawing:
        with visitor.arena.database.read() as session:
            run = leaderboard.get_run(session, run_id)
            leads = recent_leads(session, run, [row.id for row in leaders], _RUNS_DRAWN)
            return partial(
                draw_leads, [(row.name, leads[row.id]) for row in leaders], run.competition.timezone, appearance
            )

    chart_cache: ChartCache = visitor.request.app.state.chart_cache
    return await chart_cache.image(("history", run_id, *((row.id, row.name) for row in leaders)), appearance, prepare)


@router.get("/competitions/{name}/history.svg")
async def leaders_chart(name: str, appearance: TheAppearance, visitor: TheVisitor) -> Response:
    board = await visitor.arena.cache.read(("board", name), partial(current_board, name))
    return await _history(visitor, board.run.id if board.run else 0, [row.standing for row in board.rows], appearance)


@router.get("/runs/{run_id}/history.svg")
async def history_chart(run_id: Id, appearance: TheAppearance, visitor: TheVisitor) -> Response:
    run = await visitor.arena.cache.read(("standings", run_id), lambda session: leaderboard.run_detail(session, run_id))
    return await _history(visitor, run_id, told_apart(run.standings), appearance)
