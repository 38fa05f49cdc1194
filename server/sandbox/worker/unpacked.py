"""A worker's unpacked submissions."""

import glob
import os
import secrets
import shutil
import tempfile
from base64 import b64decode
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from server.sandbox import trusted
from server.sandbox.archive import folders_of, unpack
from server.sandbox.protocol import code_folder

_PREFIX = "arena-agents-"
_LABEL = ".digest"
_MOST_BYTES = 2_000_000_000
_MOST_FOLDERS = 2000
_BLOCK_BYTES = 4096


@dataclass
class Unpacked:
    folder: Path
    size: int
    libraries: tuple[str, ...]
    """What its helper holds."""
    compiled: bool = False

    def store_code(self, compiled: Mapping[str, str]) -> None:
        for key, code in compiled.items():
            if key.isalnum():
                self.size += Path(code_folder(self.folder), key).write_bytes(b64decode(code))
        self.compiled = True


def _remove(folder: Path) -> None:
    for each in (folder, code_folder(folder)):
        shutil.rmtree(each, ignore_errors=True)
    folder.with_suffix(_LABEL).unlink(missing_ok=True)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, PermissionError):  # a process of another user only has the same number
        return False
    return True


def remove_unpacked(digests: Collection[str], parent: int) -> None:
    """From the workers that the process `parent` started, and from what killed ones left. Any process may call it."""
    # Not `Path.glob`, which fails if a worker ends and removes its folder meanwhile.
    found = glob.glob(f"{_PREFIX}[0-9]*-*/*{_LABEL}", root_dir=tempfile.gettempdir())  # noqa: PTH207
    for label in (Path(tempfile.gettempdir(), each) for each in found):
        with suppress(OSError, ValueError):  # gone already, or not ours
            owner = int(label.parent.name.removeprefix(_PREFIX).partition("-")[0])
            if (owner == parent or not _is_alive(owner)) and label.read_text(encoding="utf-8") in digests:
                _remove(label.with_suffix(""))


class UnpackedSubmissions:
    def __init__(self, libraries: Sequence[str]) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getppid()}-"))
        self._libraries = libraries
        self._held: dict[str, Unpacked] = {}

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def take(self, digests: Sequence[str], archives: Mapping[str, bytes]) -> dict[str, Unpacked]:
        """Those submissions that are unpacked already or among `archives`."""
        for digest in digests:
            # A cleaner of temporary files may have been here.
            if (own := self._held.get(digest)) and own.folder.is_dir() and Path(code_folder(own.folder)).is_dir():
                self._held[digest] = self._held.pop(digest)  # now the most recently used
            elif digest in archives:
                self._held[digest] = self._unpack(digest, archives[digest])
            else:
                self._held.pop(digest, None)
        if archives:
            self._make_room(digests)
        return {digest: self._held[digest] for digest in digests if digest in self._held}

    def _unpack(self, digest: str, archive: bytes) -> Unpacked:
        # A random name, since an agent may stat any path that it can guess.
        folder, files = self.path / secrets.token_hex(12), unpack(archive)
        folder.with_suffix(_LABEL).write_text(digest, encoding="utf-8")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        Path(code_folder(folder)).mkdir()
        size = sum(map(len, files.values())) + _BLOCK_BYTES * (len(files) + len(folders_of(files)))
        return Unpacked(folder, size, trusted.wanted_by(files, self._libraries))

    def _make_room(self, needed: Sequence[str]) -> None:
        size = sum(each.size for each in self._held.values())
        for digest in list(self._held):
            if digest in needed or (size <= _MOST_BYTES and len(self._held) <= _MOST_FOLDERS):
                return
            gone = self._held.pop(digest)
            _remove(gone.folder)
            size -= gone.size
