"""A hosted agent's process, from its confinement on. It reads and writes one JSON object a line."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

from pydantic_core import from_json, to_json

from agent_sdk.agents.faults import BrokenAgent, Fault, OutOfTime
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.naming import agent_name
from agent_sdk.agents.player import Player
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.plain import Plain
from agent_sdk.core.protocol.binding import Terms
from agent_sdk.games.registry import kind_named
from server.sandbox.child.bytecode import compile_folder, stored_code
from server.sandbox.child.libraries import accommodate, seed_libraries
from server.sandbox.child.refusals import explained, respelled
from server.sandbox.protocol import ANSWERS, QUESTIONS, READY


def raise_out_of_time(number: int, frame: FrameType | None) -> None:
    raise OutOfTime


def prepare_signals() -> None:
    """In the helper, whose children inherit them."""
    signal.signal(signal.SIGUSR1, raise_out_of_time)  # how the worker asks for the line on which an agent is stuck
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a KeyboardInterrupt would look like the agent's own doing


def read_questions() -> Iterator[bytes]:
    """The worker asks one at a time."""
    line = b""
    while chunk := os.read(QUESTIONS, 1 << 16):
        line += chunk
        if line.endswith(b"\n"):
            yield line
            line = b""


def _send(line: bytes) -> None:
    while line:
        line = line[os.write(ANSWERS, line) :]


class Answerer:
    """One seat's agent, from a file that keeps its modules. The caller puts those in place."""

    def __init__(self, file: AgentFile, opening: Plain, explain: Callable[[Fault, Any], Fault]) -> None:
        self._file, self._terms, self._explain = file, Terms(**opening["terms"]), explain
        self._news: dict[str, Any] = {}
        seed_libraries(opening["seed"])
        self._kind = kind_named(self._terms.kind)
        self._player = Player(self._kind, self._make, opening["seed"], self._terms.settings)

    def _make(self) -> Agent:
        try:
            agent = self._file.load()
        except UsageError as error:
            raise BrokenAgent(Fault("exception", str(error))) from None
        self._news["name"] = agent_name(agent)
        if problem := mismatch(agent, self._terms):
            raise BrokenAgent(Fault("exception", problem))
        made = agent()
        self._news["name"] = agent_name(made)
        return made

    def answer(self, question: Plain) -> bytes:
        action = fault = None
        if "last" in question:
            self._player.finish(self._kind.load_observation(question["last"]))
        else:
            action, fault, error = self._player.answer(question["observation"])
            fault = fault and self._explain(fault, error)
        news, self._news = self._news, {}
        return to_json({**news, "action": action, "fault": fault and vars(fault)}) + b"\n"


def _answer_game(answerer: Answerer, question: Plain, later: Iterator[Plain]) -> Plain:
    """Returns the question that opens the next game, or None if there is none."""
    while True:
        line = answerer.answer(question)
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except Exception:  # the agent may have closed or replaced them
            pass
        _send(line)
        if (question := next(later, None)) is None or "terms" in question:
            return question


def _forget_modules(folder: str, imported_after: str) -> None:
    """The loader knows only those beside the agent's own file, but a submission may hold others further up."""
    own = []
    for name in list(takewhile(imported_after.__ne__, reversed(sys.modules))):
        module = getattr(sys.modules[name], "__dict__", {})
        if str(module.get("__file__") or next(iter(module.get("__path__", ())), "")).startswith(folder + os.sep):
            own.append(name)
    for name in own:  # only now, since a namespace package looks its parent up to find its path
        del sys.modules[name]


def serve_seat(folder: str, questions: Iterable[bytes], *, restricted: bool) -> None:
    """`restricted` says that the sandbox's rules hold in this process."""

    def explain(fault: Fault, error: BaseException | None) -> Fault:
        fault = replace(fault, message=fault.message.replace(folder + os.sep, ""))  # it means nothing to a student
        with suppress(Exception):  # the error may be an object of the student's
            fault = respelled(fault, error, folder)
            return explained(fault, error, folder) if restricted else fault
        return fault

    if restricted:
        accommodate(folder)
    _send(READY + b"\n")
    # Pydantic's cache of strings is off, since each new entry would copy a page that is shared with the helper.
    asked = (from_json(line, cache_strings=False) for line in questions)
    if (first := next(asked, None)) is None:
        return
    if "compile" in first:
        _send(to_json({"action": compile_folder(folder), "fault": None}) + b"\n")
        return
    submitted = AgentFile.in_submission(Path(folder), first["main"], partial(stored_code, folder))
    last_module = next(reversed(sys.modules))
    while True:
        # Each game imports the files anew. They stay in place between its turns, as the process is this agent's alone.
        file = submitted.keeping_state()
        if (first := file.modules().run(_answer_game, Answerer(file, first, explain), first, asked)) is None:
            return
        _forget_modules(folder, last_module)
