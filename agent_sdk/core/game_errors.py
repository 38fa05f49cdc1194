"""Turning an exception in a game's code into the game's own error, with its line."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from agent_sdk.core.errors import ArenaError, GameError
from agent_sdk.core.text import one_line

FAILURES = (Exception, SystemExit)
"""What other people's code may raise. An interrupt is the user's, and passes."""


def module_error(module: str, name: str, error: BaseException) -> GameError:
    """`error` as a failure of the game `name`, at the last line that ran in the package of `module`."""
    file = getattr(sys.modules.get(module), "__file__", None)
    where, cause = PurePath(file or module).name, f"{type(error).__name__}: {error}".removesuffix(": ")
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] == module.partition(".")[0]:
            where = f"{PurePath(frame.f_code.co_filename).name}:{line}"
    if isinstance(error, SyntaxError) and error.filename:
        where, cause = f"{PurePath(error.filename).name}:{error.lineno}", f"SyntaxError: {error.msg}"
    elif isinstance(error, GameError):  # the platform's own complaint about what the game gave it
        cause = str(error)
    return GameError(f"{where}: the game {name} failed: {one_line(cause, 400)}")


def game_error(kind: type, error: BaseException) -> GameError:
    return module_error(kind.__module__, getattr(kind, "kind", kind.__name__), error)


@contextmanager
def game_code(kind: type) -> Iterator[None]:
    """Around a call into a game. What it raises on purpose, such as a refusal of a setting, passes."""
    try:
        yield
    except ArenaError:
        raise
    except FAILURES as error:
        raise game_error(kind, error) from error
