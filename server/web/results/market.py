"""The pages of a competition's pooled market, and of one run's."""

from functools import partial

from fastapi import APIRouter, Response

from agent_sdk.core.documents.charts import Drawing
from agent_sdk.games.registry import kind_named, outside_origin
from server.course.errors import NotFound
from server.http.ids import Id
from server.http.permissions import open_to_tas
from server.results.market.choosing import sees_pool, start_of_pool
from server.web.charts.cache import ChartCache, TheAppearance, TheChartCache
from server.web.charts.drawing import Appearance, draw_market
from server.web.rendering import attachment_headers, page
from server.web.visitor import TheVisitor, Visitor
from server.wire.runs import RunMarket

router = APIRouter()


async def links_to_pool(visitor: Visitor, name: str) -> bool:
    cache, caller = visitor.arena.cache, visitor.caller
    start = tuple(await cache.read(("start of pool", name), partial(start_of_pool, name=name)))
    return await cache.read(("sees pool", start, caller), partial(sees_pool, caller=caller, start=start))


async def _page(visitor: Visitor, body: bytes, *, pooled: bool) -> Response:
    market = RunMarket.model_validate_json(body)
    see_pool = not pooled and await links_to_pool(visitor, market.competition)
    return page(visitor, "student/market", market=market, pooled=pooled, see_pool=see_pool)


def _file(body: bytes, name: str) -> Response:
    return Response(body, media_type="application/json", headers=attachment_headers(f"{name}-market.json"))


async def _chart(body: bytes, appearance: Appearance, chart_cache: ChartCache) -> Response:
    market = RunMarket.model_validate_json(body)
    kind = kind_named(market.kind)
    if kind.draw_market_rows is None:
        raise NotFound("this game's market has no chart")

    def prepare() -> Drawing:
        return partial(draw_market, market.kind, market.rows)

    return await chart_cache.image(("market", *market.runs, market.deals), appearance, prepare, outside_origin(kind))


@router.get("/competitions/{name}/market")
@open_to_tas
async def pooled_page(name: str, visitor: TheVisitor) -> Response:
    return await _page(visitor, await visitor.arena.markets.pooled(visitor.signed_in(), name), pooled=True)


@router.get("/competitions/{name}/market.json")
@open_to_tas
async def pooled_file(name: str, visitor: TheVisitor) -> Response:
    return _file(await visitor.arena.markets.pooled(visitor.signed_in(), name), name)


@router.get("/competitions/{name}/market.svg")
@open_to_tas
async def pooled_chart(
    name: str, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor
) -> Response:
    return await _chart(await visitor.arena.markets.pooled(visitor.signed_in(), name), appearance, chart_cache)


@router.get("/runs/{run_id}/market")
@open_to_tas
async def market_page(run_id: Id, visitor: TheVisitor) -> Response:
    return await _page(visitor, await visitor.arena.markets.of_run(visitor.signed_in(), run_id), pooled=False)


@router.get("/runs/{run_id}/market.json")
@open_to_tas
async def market_file(run_id: Id, visitor: TheVisitor) -> Response:
    return _file(await visitor.arena.markets.of_run(visitor.signed_in(), run_id), f"run-{run_id}")


@router.get("/runs/{run_id}/market.svg")
@open_to_tas
async def market_chart(
    run_id: Id, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor
) -> Response:
    return await _chart(await visitor.arena.markets.of_run(visitor.signed_in(), run_id), appearance, chart_cache)
