"""Where a course's files come from: a folder or a zip. Paths are from the course's root, with `/`."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from agent_sdk.agents.finding import is_clutter
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from server.sandbox.archive import gather, name_of

COURSE_FILE = "course.toml"
MAX_COURSE_BYTES = 50_000_000
MAX_COURSE_FILES = 2000
MAX_ZIP_ENTRIES = 20_000  # with what the course doesn't name, such as git's own files
_ENTRY_MARK = b"PK\x01\x02"


class Source(Protocol):
    def read(self, path: str, most: int) -> bytes | None:
        """Up to `most` bytes, or None if there is no such file."""

    def below(self, path: str) -> list[str]:
        """The files in a folder, by their paths from it, without caches and hidden files."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    @contextmanager
    def _found(self, path: str) -> Iterator[Path]:
        try:
            if not (found := (self._root / path).resolve()).is_relative_to(self._root):
                raise UsageError(f"{show(path)} leads out of the course's folder by a symbolic link; copy it in")
            yield found
        except OSError as error:
            raise UsageError(f"can't read {show(path)}: {error.strerror}") from None
        except RuntimeError:
            raise UsageError(f"can't read {show(path)}: its symbolic links go round in a loop") from None

    def read(self, path: str, most: int) -> bytes | None:
        with self._found(path) as found:
            if not found.is_file():
                return None
            with found.open("rb") as file:
                return file.read(most)

    def below(self, path: str) -> list[str]:
        with self._found(path) as found:
            return sorted(gather(found))


@contextmanager
def _unzipping() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
        raise UsageError(f"the course is not a readable zip file ({error})") from None


class Zip:
    """Only the files that are asked for are unpacked, and none is written to disk."""

    def __init__(self, content: bytes) -> None:
        if len(content) > MAX_COURSE_BYTES + 1_000_000:  # a zip's own list of its files takes room too
            raise UsageError(f"the zip is larger than the limit of {MAX_COURSE_BYTES / 1e6:g} MB")
        if content.count(_ENTRY_MARK) > MAX_ZIP_ENTRIES:  # reading a long list of them would take seconds
            raise UsageError(f"the zip holds more than {MAX_ZIP_ENTRIES:,} files, which is the limit")
        with _unzipping():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
            members = {name_of(each): each for each in self._archive.infolist()}
        tops = [name.removesuffix(COURSE_FILE) for name in members if name.partition("/")[2] == COURSE_FILE]
        top = tops[0] if COURSE_FILE not in members and len(tops) == 1 else ""
        self._members = {
            name.removeprefix(top): each
            for name, each in members.items()
            if name.startswith(top) and not name.endswith("/")
        }

    def read(self, path: str, most: int) -> bytes | None:
        if (member := self._members.get(path)) is None:
            return None
        if stat.S_ISLNK(member.external_attr >> 16):
            raise UsageError(f"{show(path)} is a symbolic link; a zip must hold the file itself")
        # Only these two can be read a bounded piece at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise UsageError(f"{show(path)} is encrypted or unusually compressed; make a plain zip")
        with _unzipping(), self._archive.open(member) as file:
            return file.read(most)

    def below(self, path: str) -> list[str]:
        inside = (name.removeprefix(f"{path}/") for name in self._members if name.startswith(f"{path}/"))
        return sorted(name for name in inside if not any(map(is_clutter, name.split("/"))))
