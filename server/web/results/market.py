"""The page of a run's market."""

from functools import partial

from fastapi import APIRouter, Response

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.registry import kind_named, outside_origin
from server.admission import open_to_tas
from server.course.errors import NotFound
from server.ids import Id
from server.web.charts.cache import TheAppearance, TheChartCache
from server.web.charts.drawing import draw_market
from server.web.rendering import attachment_headers, page
from server.web.visitor import TheVisitor, Visitor
from server.wire.runs import RunMarket

router = APIRouter()


async def _market(visitor: Visitor, run_id: int) -> RunMarket:
    return RunMarket.model_validate_json(await visitor.arena.markets.read(visitor.signed_in(), run_id))


@router.get("/runs/{run_id}/market")
@open_to_tas
async def market_page(run_id: Id, visitor: TheVisitor) -> Response:
    return page(visitor, "student/market", market=await _market(visitor, run_id))


@router.get("/runs/{run_id}/market.json")
@open_to_tas
async def market_file(run_id: Id, visitor: TheVisitor) -> Response:
    body = await visitor.arena.markets.read(visitor.signed_in(), run_id)
    return Response(body, media_type="application/json", headers=attachment_headers(f"run-{run_id}-market.json"))


@router.get("/runs/{run_id}/market.svg")
@open_to_tas
async def market_chart(
    run_id: Id, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor
) -> Response:
    market = await _market(visitor, run_id)
    kind = kind_named(market.kind)
    if kind.draw_market_rows is None:
        raise NotFound("this game's market has no chart")

    def prepare() -> Drawing:
        return partial(draw_market, market.kind, market.rows)

    return await chart_cache.image(("market", run_id), appearance, prepare, outside_origin(kind))
