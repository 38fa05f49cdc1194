"""Rendering a chart to bytes, with no window and no global figure."""

import io
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_sdk.core.errors import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[["Figure"], None]

_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # a dollar sign in a user's text is a dollar sign
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "figure.dpi": 130,
    "figure.autolayout": False,
    "savefig.dpi": "figure",
    "svg.hashsalt": "arena",
}

_lock = threading.Lock()  # matplotlib's settings are global


def _lay_out(figure: "Figure", file_format: str) -> None:
    """Once and for all. Left to `savefig`, it would cost a whole drawing that is thrown away."""
    from matplotlib.backend_bases import get_registered_canvas_class

    get_registered_canvas_class(file_format)(figure)  # text is measured as this format sets it
    if figure.axes and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    figure.set_layout_engine(None)


def render_chart(draw: Drawing, file_format: str, style: dict[str, Any] | None = None) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    settings: Any = _STYLE | (style or {})
    with _lock, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure, image = Figure(layout="constrained"), io.BytesIO()
        draw(figure)
        _lay_out(figure, file_format)
        figure.savefig(image, format=file_format)
    return image.getvalue()


def chart_format(path: Path) -> str:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"a chart's file must end in .png, .svg or .pdf, and {path} doesn't")
    if not path.parent.is_dir():
        raise UsageError(f"can't write {path}: there is no folder {path.parent}")
    return path.suffix.lower()[1:]
