"""A market's figure as a table shows it."""

from collections.abc import Mapping
from typing import Any

from agent_sdk.core.documents.story import Cell


def with_margin(row: Mapping[str, Any], column: str, style: str = ".2f") -> Cell:
    """Such as "0.70 ±0.05", if the row holds a margin. A price with none stays a number."""
    figure: float | None = row[column]
    margin = row.get(f"{column}_margin")
    if figure is not None and margin is not None:
        return f"{figure:{style}} ±{margin:{style}}"
    return f"{figure:{style}}" if figure is not None and style.endswith("%") else figure
