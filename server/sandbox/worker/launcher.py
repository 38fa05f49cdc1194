"""A worker's side of the sandbox: its helper, and its shelf of unpacked submissions."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

from agent_sdk.games.origins import Origin
from server.sandbox.archive import folders_of, unpack
from server.sandbox.errors import PlatformError
from server.sandbox.protocol import ONE_THREAD
from server.sandbox.support import SandboxOptions

_SHELF_BYTES = 2_000_000_000
_SHELF_FOLDERS = 2000
_BLOCK_BYTES = 4096

_ENVIRONMENT = ONE_THREAD | {
    "MALLOC_ARENA_MAX": "1",  # each further arena reserves 64 MB of an agent's memory
    "PYTHONHASHSEED": "0",
    "JOBLIB_MULTIPROCESSING": "0",  # a preloaded joblib would find that it can start processes, which agents can't
}


class Launcher:
    """For one thread at a time."""

    def __init__(self, options: SandboxOptions, game: Origin | None = None) -> None:
        """It serves the built-in games, or one outside game, whose module then hides no other game's agent's."""
        self._shelf = Path(tempfile.mkdtemp(prefix="arena-agents-"))
        self._folders: dict[str, tuple[Path, int]] = {}
        self._done_with: list[int] = []
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(120)
        arguments = [
            str(theirs.fileno()),
            str(self._shelf),
            "unsafe" if options.unsafe else "confined",
            json.dumps(astuple(game)) if game else "",
            *options.preload,
        ]
        with theirs:
            self._helper = subprocess.Popen(
                [sys.executable, "-P", "-B", "-X", "utf8", "-m", "server.sandbox.child.helper", *arguments],
                env=_ENVIRONMENT | {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that Ctrl-C at the server's terminal doesn't reach agents
            )
        try:
            if problem := self._reply():
                raise PlatformError(f"the sandbox can't start: {problem}")
        except PlatformError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()
        self._helper.kill()
        self._helper.wait()
        shutil.rmtree(self._shelf, ignore_errors=True)

    def _reply(self) -> Any:
        try:
            return json.loads(self._channel.recv(65_536))
        except (OSError, ValueError):
            raise PlatformError("the sandbox's helper process died") from None

    def _ask(self, pipes: Sequence[int] = (), **request: Any) -> Any:
        message, self._done_with = json.dumps(request | {"done_with": self._done_with}).encode(), []
        try:
            socket.send_fds(self._channel, [message], pipes)
        except OSError:
            raise PlatformError("the sandbox's helper process died") from None
        return self._reply()

    def fork(self, pipes: Sequence[int], folder: Path, cpu_seconds: float, memory_mb: int) -> int:
        return int(self._ask(pipes, folder=str(folder), cpu_seconds=cpu_seconds, memory_mb=memory_mb))

    def exit_code(self, pid: int) -> int | None:
        """Reaps the child if it has ended. Negative for a signal; None if it lives on."""
        code: int | None = self._ask(exit_code_of=pid)
        return code

    def done_with(self, pid: int) -> None:
        self._done_with.append(pid)

    def shelve(self, digests: Sequence[str], archives: Mapping[str, bytes]) -> dict[str, Path]:
        """The folders of those submissions that are on the shelf already or among `archives`."""
        for digest in digests:
            if digest in self._folders and self._folders[digest][0].is_dir():
                self._folders[digest] = self._folders.pop(digest)  # now the most recently used
            elif digest in archives:
                self._folders[digest] = self._unpack(archives[digest])
            else:
                self._folders.pop(digest, None)
        if archives:
            self._make_room(digests)
        return {digest: self._folders[digest][0] for digest in digests if digest in self._folders}

    def _unpack(self, archive: bytes) -> tuple[Path, int]:
        # A random name, since an agent may stat any path that it can guess.
        folder, files = self._shelf / secrets.token_hex(12), unpack(archive)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder, sum(map(len, files.values())) + _BLOCK_BYTES * (len(files) + len(folders_of(files)))

    def _make_room(self, needed: Sequence[str]) -> None:
        size = sum(size for _, size in self._folders.values())
        for digest in list(self._folders):
            if digest in needed or (size <= _SHELF_BYTES and len(self._folders) <= _SHELF_FOLDERS):
                return
            folder, freed = self._folders.pop(digest)
            shutil.rmtree(folder, ignore_errors=True)
            size -= freed
