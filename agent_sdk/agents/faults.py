"""Faults, and how an agent's exception becomes one that names the student's own line."""

import contextlib
import os
import re
import sysconfig
import traceback
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Literal

from agent_sdk.agents.porting import hint_for
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.text import one_line, printable, show
from agent_sdk.games.origins import is_game_code

FaultKind = Literal["invalid", "exception", "exit", "timeout", "limit", "disconnect", "forfeit"]

MESSAGE_LENGTH = 500
TRACEBACK_LENGTH = 6000

_SDK = Path(__file__).parent.parent
_OURS = (f"{_SDK}", f"{_SDK.parent / 'server'}{os.sep}", contextlib.__file__, "<frozen ")
LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})


@dataclass(frozen=True)
class Fault:
    """Something that an agent did wrong. An invalid action loses its turn; every other kind ends the seat."""

    kind: FaultKind
    message: str
    where: str | None = None
    """A file and line, such as `my_agent.py:14`."""
    traceback: str | None = None
    seat: int = 0
    turn: int = 1
    """The day or round, from 1."""

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


def placed(fault: Fault, seat: int, turn: int) -> Fault:
    """The fault as a record keeps it: at its seat and turn, with text that is short and safe to show."""
    return replace(
        fault,
        message=one_line(fault.message, MESSAGE_LENGTH),
        where=fault.where and one_line(fault.where, 200),
        traceback=fault.traceback and printable(fault.traceback[-TRACEBACK_LENGTH:]),
        seat=seat,
        turn=turn,
    )


class BrokenAgent(ArenaError):
    """An agent can't start: its file doesn't load, or its class lacks a method."""

    def __init__(self, fault: Fault, agent: type[Agent] | None = None) -> None:
        super().__init__(fault)
        self.agent = agent
        self.fault = fault


class OutOfTime(BaseException):
    """Raised inside an agent to stop it. It isn't an Exception, so that `except Exception` lets it through."""


def _hide_platform(report: traceback.TracebackException, earlier_kept: int = 3) -> str | None:
    """Drop our frames and shorten the student's paths. Returns the last line of the student's own."""
    where = None
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
    for frame in report.stack:
        if not frame.filename.startswith((*LIBRARIES, "<")):
            own = not is_game_code(frame.filename)
            frame.filename = PurePath(frame.filename).name
            where = f"{frame.filename}:{frame.lineno}" if own else where
    if not earlier_kept:  # retrying in an `except` block makes a chain as deep as the stack
        report.__cause__ = report.__context__ = None
    for earlier in (report.__cause__, report.__context__):
        if earlier is not None:
            _hide_platform(earlier, earlier_kept - 1)
    return where


def fault_from(error: BaseException, otherwise: str | None = None) -> Fault:
    """`otherwise` is the place to name if no line of the student's is in the traceback."""
    if isinstance(error, BrokenAgent):
        return error.fault
    if isinstance(error, SyntaxError) and error.filename:
        error.filename = PurePath(error.filename).name
    report = traceback.TracebackException.from_exception(error)
    where = _hide_platform(report) or otherwise
    kind: FaultKind = "exception"
    message = f"{type(error).__name__}: {report}".removesuffix(": ") + hint_for(error)
    if isinstance(error, SyntaxError) and error.filename and not error.filename.startswith("<"):
        where, message = f"{error.filename}:{error.lineno}", f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, AttributeError) and re.search(r" on <module '__(mp_)?main__'", message):
        cause = message.partition(" on <module")[0]
        message = (
            f"{cause}: the pickle's class was defined in the script that saved it. "
            "Move the class into a helper module that both import, and save again"
        )
    elif isinstance(error, SystemExit):
        kind, message = "exit", f"the agent called sys.exit({'' if error.code is None else show(error.code)})"
    elif isinstance(error, MemoryError):
        kind, message = "limit", "the agent ran out of memory (MemoryError)"
    elif isinstance(error, OutOfTime):
        kind, message = "timeout", str(error)
    return Fault(kind, message, where, "".join(report.format()))
