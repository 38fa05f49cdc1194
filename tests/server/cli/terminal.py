"""A user's terminal: a folder, a temp folder and a saved login of its own, and `arena` as a child process."""

import os
import signal
from contextlib import ExitStack

from tests.support import commands
from tests.support.servers import environment, until

AGENT = """\
import math, os, sys, time
from agent_sdk import *
class Mine(TwoDaysTwoCampaignsAgent):
    name = {name!r}
    {method}:
        c = self.get_second_campaign() or self.get_first_campaign(); bid, id = self.rng.random(), c.id
        {line}
        entry = SimpleBidEntry(c.market_segment, bid, c.budget)
        return TwoDaysBidBundle(day, id, c.budget, [entry])
"""


class Command(commands.Command):
    """It leads a process group, as a command in a shell does."""

    own_session = True

    def says(self, text):
        until(lambda: self.process.poll() is not None or text in self.out + self.err)
        assert text in self.out + self.err

    def ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def ends(self, code=0, stdin=""):
        assert self.finish(stdin) == code, self.out + self.err
        assert "server/cli/" not in self.err, self.err  # a traceback of ours
        return self

    def left_a_process(self):
        try:
            os.killpg(self.process.pid, 0)
        except ProcessLookupError:
            return False
        return True


class Terminal(ExitStack):
    def __init__(self, root, url, **variables):
        super().__init__()
        self.root, self.folder, self.temp = root, root / "work", root / "temp"
        self.folder.mkdir(parents=True)
        self.temp.mkdir()
        self._variables = {"ARENA_URL": url, "TMPDIR": str(self.temp)} | variables
        self._started = 0

    def _environment(self, variables):
        return environment(self.root, **{"PYTHONDONTWRITEBYTECODE": ""} | self._variables | variables)

    def start(self, line, *more, **variables):
        self._started += 1
        env = self._environment(variables)
        command = Command([*line.split(), *more], self.root / str(self._started), cwd=self.folder, env=env)
        self.callback(command.close)
        return command

    def run(self, line, *more, code=0, stdin="", **variables):
        return self.start(line, *more, **variables).ends(code, stdin)

    def write(self, name, line="pass", method="def get_bid_bundle(self, day)"):
        """An agent in NAME.py, with `method` on line 5 and `line` on line 7."""
        (self.folder / f"{name}.py").write_text(AGENT.format(name=name, line=line, method=method))

    def files(self):
        return sorted(path.name for folder in (self.folder, self.temp) for path in folder.rglob("*"))
