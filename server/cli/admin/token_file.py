"""Where new tokens go. They can't be shown again, so their file is never written over."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_sdk.core.errors import UsageError
from server.cli.terminal import output

TokenFile = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write the tokens to this file, which must be new."),
]


@contextmanager
def token_report(path: Path | None, as_json: bool) -> Iterator[Callable[[Any, str], None]]:
    """Gives what reports the reply and its CSV. The file is made first, so that no token is issued and then lost."""
    if path is None:
        yield partial(output.report_csv, as_json)
        return
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise UsageError(f"{path} is there already, and its tokens can't be shown again; name a new file") from None
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    os.close(descriptor)

    def report(document: Any, sheet: str) -> None:
        if sheet:
            path.write_text(sheet, encoding="utf-8-sig")  # the mark by which Excel knows UTF-8
        output.report(as_json, document, f"Wrote {path}." if sheet else f"No token is new, so there is no {path}.")

    try:
        yield report
    finally:
        if not path.stat().st_size:
            path.unlink()
