"""The `--plot` option."""

from pathlib import Path

from agent_sdk.core.documents.charts import Drawing, render_chart
from agent_sdk.core.errors import UsageError
from server.cli.terminal.output import notice


def check_chart_file(path: Path | None) -> None:
    """Before the work, so that a slip in the name doesn't waste it."""
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UsageError(f"a chart's file must end in .png, .svg or .pdf, and {path} doesn't")
    if path and not path.parent.is_dir():
        raise UsageError(f"can't write {path}: there is no folder {path.parent}")


def save_chart(draw: Drawing, path: Path) -> None:
    path.write_bytes(render_chart(draw, path.suffix.lower()[1:]))
    notice(f"Drew {path}.")
