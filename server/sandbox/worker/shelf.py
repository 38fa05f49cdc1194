"""A worker's unpacked submissions."""

import secrets
import shutil
import tempfile
from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from server.sandbox import trusted
from server.sandbox.archive import folders_of, unpack
from server.sandbox.protocol import code_folder

_SHELF_BYTES = 2_000_000_000
_SHELF_FOLDERS = 2000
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


class Shelf:
    def __init__(self, libraries: Sequence[str]) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="arena-agents-"))
        self._libraries = libraries
        self._held: dict[str, Unpacked] = {}

    def close(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def take(self, digests: Sequence[str], archives: Mapping[str, bytes]) -> dict[str, Unpacked]:
        """Those submissions that are on the shelf already or among `archives`."""
        for digest in digests:
            # A cleaner of temporary files may have been here.
            if (own := self._held.get(digest)) and own.folder.is_dir() and Path(code_folder(own.folder)).is_dir():
                self._held[digest] = self._held.pop(digest)  # now the most recently used
            elif digest in archives:
                self._held[digest] = self._unpack(archives[digest])
            else:
                self._held.pop(digest, None)
        if archives:
            self._make_room(digests)
        return {digest: self._held[digest] for digest in digests if digest in self._held}

    def _unpack(self, archive: bytes) -> Unpacked:
        # A random name, since an agent may stat any path that it can guess.
        folder, files = self.path / secrets.token_hex(12), unpack(archive)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        Path(code_folder(folder)).mkdir()
        size = sum(map(len, files.values())) + _BLOCK_BYTES * (len(files) + len(folders_of(files)))
        return Unpacked(folder, size, trusted.wanted_by(files, self._libraries))

    def _make_room(self, needed: Sequence[str]) -> None:
        size = sum(each.size for each in self._held.values())
        for digest in list(self._held):
            if digest in needed or (size <= _SHELF_BYTES and len(self._held) <= _SHELF_FOLDERS):
                return
            gone = self._held.pop(digest)
            for folder in (gone.folder, code_folder(gone.folder)):
                shutil.rmtree(folder, ignore_errors=True)
            size -= gone.size
