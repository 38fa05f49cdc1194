"""The rules of the built-in games. Their pages in `docs/rules/` are also what the site and `arena game show` show."""

import re
from pathlib import Path

_IN_A_WHEEL = Path(__file__).with_name("rules")
_IN_A_CLONE = Path(__file__).parents[2] / "docs" / "rules"

_OPENING = ""  # a page's title, and what comes before its first section
_ADX_DAY = ("Users and market segments", "Campaigns", "Bids", "The auction for one user", "Quality score")
_SHORT_ADX: dict[str, tuple[str, ...]] = {"adx.md": (_OPENING, *_ADX_DAY, "Scores", "Settings")}
_MATRIX = ("Settings", "Faults", "MatrixAgent")

# A page covers several games, so each kind of game, or one game of a kind, names the sections that are about it.
_SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "adx-one-day": _SHORT_ADX,
    "adx-two-day": _SHORT_ADX,
    "adx-n-day": {"n-day.md": (_OPENING, "Rules", "NDaysNCampaignsAgent"), "adx.md": (*_ADX_DAY, "Settings")},
    "matrix": {"matrix.md": (_OPENING, *_MATRIX)},
    "matrix/lemonade": {"matrix.md": (_OPENING, "Lemonade", *_MATRIX)},
    "matrix-states": {"matrix.md": (_OPENING, *_MATRIX, "Games with states")},
    "sealed-bid": {"auctions.md": (_OPENING, "Sealed bids", "`sealed-bid`")},
    "gsvm": {"auctions.md": (_OPENING, "Sealed bids", "`gsvm`")},
    "lsvm": {"auctions.md": (_OPENING, "`lsvm`")},
}

_LINK_WITHIN_THE_DOCS = re.compile(r"\[([^\]]+)\]\((?!https?://)[^)]+\)")


def _read_sections(page: str) -> dict[str, str]:
    folder = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _IN_A_CLONE
    opening, *sections = (folder / page).read_text(encoding="utf-8").split("\n## ")
    return {_OPENING: opening} | {section.partition("\n")[0]: f"## {section}" for section in sections}


def rules_text(kind: str, game_id: str) -> str:
    """In Markdown, without the links that only work among the docs. It is empty for a course's own game."""
    pages = _SECTIONS.get(f"{kind}/{game_id}") or _SECTIONS.get(kind, {})
    text = "\n".join(_read_sections(page)[heading] for page, headings in pages.items() for heading in headings)
    return _LINK_WITHIN_THE_DOCS.sub(r"\1", text)
