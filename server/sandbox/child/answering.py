"""A hosted agent's process, from its confinement on. It reads and writes one JSON object a line."""

import json
import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType
from typing import Any

from agent_sdk.agents.faults import BrokenAgent, Fault, OutOfTime
from agent_sdk.agents.inspection import mismatch
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.naming import agent_name
from agent_sdk.agents.player import Player
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Terms
from agent_sdk.core.seeding import seed_globals
from agent_sdk.games.registry import kind_named
from server.sandbox.child.libraries import accommodate
from server.sandbox.child.refusals import explained
from server.sandbox.protocol import ANSWERS, QUESTIONS, READY


def _out_of_time(number: int, frame: FrameType | None) -> None:
    raise OutOfTime


def serve_seat(folder: str, *, confined: bool) -> None:
    if confined:
        accommodate(folder)
    signal.signal(signal.SIGUSR1, _out_of_time)  # how the worker asks for the line on which an agent is stuck
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a KeyboardInterrupt would look like the agent's own doing
    questions, answers = os.fdopen(QUESTIONS, "rb"), os.fdopen(ANSWERS, "wb")
    answers.write(READY + b"\n")
    answers.flush()
    question = json.loads(questions.readline())
    terms, (file, _, class_name) = Terms(**question["terms"]), question["main"].partition(":")
    reply: dict[str, Any] = {}

    agent_file = AgentFile(Path(folder, file), class_name or None, keep_state=True)
    agent_file.modules().__enter__()  # for good: the process is this agent's alone

    def make() -> Agent:
        try:
            agent = agent_file.load()
        except UsageError as error:
            raise BrokenAgent(Fault("exception", str(error))) from None
        reply["name"] = agent_name(agent)
        if problem := mismatch(agent, terms):
            raise BrokenAgent(Fault("exception", problem))
        made = agent()
        reply["name"] = agent_name(made)
        return made

    seed_globals(question["seed"])
    kind = kind_named(terms.kind)
    player = Player(kind, make, question["seed"])
    while True:
        action = fault = None
        if "last" in question:
            player.finish(kind.load_observation(question["last"]))
        else:
            action, fault, error = player.answer(question["observation"])
            if fault:  # the folder's name means nothing to the student
                fault = replace(fault, message=fault.message.replace(f"{folder}/", ""))
            if fault and confined:
                with suppress(Exception):  # the error may be an object of the student's
                    fault = explained(fault, error, folder)
        with suppress(Exception):  # the agent may have closed or replaced them
            sys.stdout.flush()
            sys.stderr.flush()
        answers.write(json.dumps(reply | {"action": action, "fault": fault and vars(fault)}).encode() + b"\n")
        answers.flush()
        reply.clear()
        question = json.loads(questions.readline())
