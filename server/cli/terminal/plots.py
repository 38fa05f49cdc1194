"""The `--plot` option."""

from pathlib import Path

from agent_sdk.core.documents.charts import Drawing, chart_format, render_chart
from server.cli.terminal.output import notice


def check_chart_file(path: Path | None) -> None:
    """Call it before the games are played, so that a mistake in the file's name doesn't waste them."""
    if path:
        chart_format(path)


def save_chart(draw: Drawing, path: Path) -> None:
    path.write_bytes(render_chart(draw, chart_format(path)))
    notice(f"Drew {path}.")
