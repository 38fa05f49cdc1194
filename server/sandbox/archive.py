"""A submission's files as a zip: packing, checking and unpacking."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent_sdk.agents.finding import is_clutter
from agent_sdk.core.errors import ArenaError
from agent_sdk.core.text import printable, show

MAX_BYTES = 20_000_000
MAX_FILES = 500
MAX_FOLDERS = 500
_MAX_ENTRIES = 20_000  # with caches and the like, which are left out
_ENTRY_MARK = b"PK\x01\x02"

_UTF8_FLAG = 0x800
_UNIX_SYSTEMS = (3, 19)  # as a zip numbers Unix and macOS
_OTHER_FORMATS = {
    b"%PDF": "it is a PDF",
    b"{": "it is a notebook or other JSON",
    b"Rar!": "it is a RAR archive",
    b"7z": "it is a 7-Zip archive",
    b"\x1f\x8b": "it is a gzip archive",
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class BadArchive(ArenaError):
    """A submission's files break a limit."""


def check_totals(files: int, size: int) -> None:
    if files > MAX_FILES:
        raise BadArchive(f"the submission has more than {MAX_FILES} files, which is the limit")
    if size > MAX_BYTES:
        raise BadArchive(f"the submission is larger than {MAX_BYTES // 10**6} MB unpacked, which is the limit")


def _check_inside(name: str) -> None:
    if ".." in name.split("/") or re.match("([A-Za-z]:)?/", name):
        raise BadArchive(f"the path {show(name)} leaves the submission's folder")


def _check_name(name: str) -> None:
    _check_inside(name)
    if printable(name) != name or "" in name.split("/") or len(name.encode()) > 240:
        raise BadArchive(
            f"{show(name)} can't be a file's name: it is too long, "
            "or holds control characters or bytes that aren't UTF-8; rename it"
        )


def gather(folder: Path) -> dict[str, bytes]:
    """A folder's files, without caches, virtual environments and hidden files."""
    files: dict[str, bytes] = {}
    size = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not is_clutter(name) and not any(Path(parent, name, mark).exists() for mark in _ENVIRONMENT_MARKS)
        ]
        for path in (Path(parent, name) for name in [*folders, *names] if not is_clutter(name)):
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                raise BadArchive(f"{name} is a link; a submission can hold only real files")
            if path.is_file():
                size += path.stat().st_size
                check_totals(len(files) + 1, size)
                files[name] = path.read_bytes()
    return files


def folders_of(names: Iterable[str]) -> set[str]:
    return {name[: slash.start()] for name in names for slash in re.finditer("/", name)}


def pack(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    check_totals(len(files), sum(map(len, files.values())))
    # Not in `unpack`, which must open whatever a release has stored. A folder takes a block of a worker's disk.
    if len(folders_of(name[:240] for name in files)) > MAX_FOLDERS:
        raise BadArchive(f"the submission has more than {MAX_FOLDERS} folders, which is the limit")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            _check_name(name)
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def name_of(member: zipfile.ZipInfo) -> str:
    """zipfile reads a name without the UTF-8 flag as Windows writes it, but `zip` and Finder write UTF-8."""
    name = member.filename
    if member.create_system in _UNIX_SYSTEMS and not member.flag_bits & _UTF8_FLAG:
        name = member.orig_filename.encode("cp437").decode(errors="surrogateescape")
    return name.replace("\\", "/").removeprefix("./")


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    entries = {}
    for member in archive.infolist():
        name = name_of(member)
        if not name or name.endswith("/"):
            continue
        _check_inside(name)
        if any(map(is_clutter, name.split("/"))):
            continue
        _check_name(name)
        if name in entries:
            raise BadArchive(f"the zip holds {show(name)} twice")
        entries[name] = member
    environments = tuple(name.removesuffix("pyvenv.cfg") for name in entries if name.endswith("/pyvenv.cfg"))[:20]
    members = {name: member for name, member in entries.items() if not name.startswith(environments)}
    check_totals(len(members), sum(member.file_size for member in members.values()))
    for name, member in members.items():
        if stat.S_ISLNK(member.external_attr >> 16):
            raise BadArchive(f"{name} is a link; a submission can hold only real files")
        if not folders_of([name]).isdisjoint(members.keys()):
            raise BadArchive(f"{name} lies in a folder that is also a file")
        # Only these two can be read a bounded piece at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise BadArchive(f"{name} is encrypted or unusually compressed; make a plain zip")
    return members


def unpack(content: bytes) -> dict[str, bytes]:
    """The files of a zip from anyone. No more is read than each file declares."""
    if (entries := content.count(_ENTRY_MARK)) > _MAX_ENTRIES:  # reading a long list of them would take seconds
        check_totals(entries, 0)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            files = {}
            for name, member in _members(archive).items():
                with archive.open(member) as file:
                    files[name] = file.read(member.file_size + 1)
            return files
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
        found = next((kind for start, kind in _OTHER_FORMATS.items() if content.startswith(start)), error)
        raise BadArchive(
            f"the upload is not a readable zip file ({found}); send a zip that holds your agent's .py file"
        ) from None
