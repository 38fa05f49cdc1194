"""The page of an entrant's review."""

from functools import partial

from fastapi import APIRouter, Response

from agent_sdk.tournament.explain_review import draw_review, map_axes, tell_review
from server.course.errors import NotFound
from server.http.permissions import open_to_tas
from server.web.charts.cache import TheAppearance, TheChartCache
from server.web.rendering import page
from server.web.visitor import TheVisitor

router = APIRouter()

_SOON_SECONDS = 2.0  # after that, the page shows the review when it comes


@router.get("/me/{name}/review")
@open_to_tas
async def review_page(name: str, visitor: TheVisitor, login: str | None = None) -> Response:
    found = await visitor.arena.reviews.of(visitor.signed_in(), name, login, _SOON_SECONDS)
    sections = list(tell_review(found.review)) if found.review else []
    has_map = bool(found.review and map_axes(found.review))
    return page(visitor, "student/review", found=found, sections=sections, has_map=has_map, login=login)


@router.get("/me/{name}/review.svg")
@open_to_tas
async def review_chart(
    name: str, appearance: TheAppearance, chart_cache: TheChartCache, visitor: TheVisitor, login: str | None = None
) -> Response:
    review = (await visitor.arena.reviews.of(visitor.signed_in(), name, login, _SOON_SECONDS)).review
    if review is None or not map_axes(review):
        raise NotFound("this review has no map")
    return await chart_cache.image(("review", repr(review)), appearance, lambda: partial(draw_review, review))
