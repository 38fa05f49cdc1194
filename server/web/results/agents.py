"""The page of one agent, as of one run."""

import math
from functools import partial
from typing import Literal

from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.tournament.standings import told_apart
from server.course.auth.tokens import Caller
from server.course.competitions import competition_info, get_competition, kind_or_default
from server.course.errors import Forbidden, NotFound
from server.http.ids import OptionalId
from server.results.games import worst_games
from server.results.history import Lead, agent_record, recent_leads, run_to_show, sees_opponents, sees_scores_of
from server.results.leaderboard import get_run, run_info, standings_of, why_not_leading
from server.store.models import Run
from server.web.charts.cache import TheAppearance, TheChartCache
from server.web.charts.drawing import draw_spread, draw_versions
from server.web.rendering import page
from server.web.results.board import current_board
from server.web.visitor import TheVisitor

router = APIRouter()


_GAMES_LISTED = 200
_RUNS_LISTED = 24


def _check_spread(caller: Caller | None, run_id: int, key: str, session: Session) -> None:
    if not sees_scores_of(session, caller, get_run(session, run_id), key):
        raise Forbidden("in this game, only an agent's owner and staff see its scores game by game")


def _line(session: Session, run: Run, key: str) -> list[Lead]:
    """An agent's leads up to a run. Empty if there is no point to draw."""
    leads = recent_leads(session, run, [key], None)[key]
    return leads if any(math.isfinite(lead) for _, lead, _ in leads) else []


@router.get("/competitions/{name}/agents/{key}")
async def agent_page(
    name: str, key: str, visitor: TheVisitor, run: OptionalId = None, before: OptionalId = None
) -> Response:
    board = await visitor.arena.cache.read(("board", name), partial(current_board, name))

    def read(session: Session) -> Response:
        record = agent_record(session, visitor.caller, name, key, run or run_to_show(session, name, key))
        shown, games = get_run(session, record.run), worst_games(session, visitor.caller, record.run, key)
        current = board.pooled and board.run and board.run.id == record.run
        history = [point for point in reversed(record.history) if before is None or point.run < before]
        listed = select(Run).where(Run.id.in_([point.run for point in history[:_RUNS_LISTED]]))
        return page(
            visitor,
            "agent",
            board=board,
            record=record,
            run=run_info(shown),
            names={row.id: row.name for row in told_apart(standings_of(session, shown))},
            overall=next((row.standing for row in board.rows if current and row.standing.id == key), None),
            games=games and games[:_GAMES_LISTED],
            stored=len(games or ()),
            history=history[:_RUNS_LISTED],
            runs={each.id: run_info(each) for each in session.scalars(listed)},
            has_chart=record.history[0].run < shown.id and bool(_line(session, shown, key)),
            older=len(history) > _RUNS_LISTED,
            before=before,
            not_leading=why_not_leading(session, shown),
            sees_scores=sees_scores_of(session, visitor.caller, shown, key),
            sees_opponents=sees_opponents(visitor.caller, shown),
        )

    return await visitor.arena.cache.read(("agent", name, key, run, before, visitor.caller, visitor.form_key), read)


@router.get("/competitions/{name}/agents/{key}/{chart}.svg")
async def agent_chart(
    name: str,
    key: str,
    chart: Literal["means", "spread"],
    appearance: TheAppearance,
    chart_cache: TheChartCache,
    visitor: TheVisitor,
    run: OptionalId = None,
) -> Response:
    shown = run or await visitor.arena.cache.read(("shown", name, key), partial(run_to_show, name=name, key=key))
    if chart == "spread" and shown:  # before the charts' cache, which all visitors share
        asked = "spread", shown, key, visitor.caller
        await visitor.arena.cache.read(asked, partial(_check_spread, visitor.caller, shown, key))

    def prepare() -> Drawing:
        with visitor.arena.database.read() as session:
            competition, record = (
                competition_info(get_competition(session, name)),
                agent_record(session, visitor.caller, name, key, shown),
            )
            if chart == "spread":
                word = kind_or_default(competition.game.kind).score_word
                return partial(draw_spread, record.scores, record.standing.mean, word)
            if not (leads := _line(session, get_run(session, record.run), key)):
                raise NotFound("this agent has no history to draw")
            return partial(draw_versions, leads, competition.timezone)

    return await chart_cache.image((chart, name, key, shown), appearance, prepare)
