"""Folders for a backup that is being written or restored. A killed process leaves one, with the whole course in it."""

import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

# Release 1.1.0 left out the dot on the server. A name of digits alone is more likely a date that staff chose.
_NAME = re.compile(r"\.?backup-(?!\d+$)[a-z0-9_]{8}")


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """For a file named `backup.db`."""
    remove_abandoned(parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=".backup-") as folder, FileLock(Path(folder, "lock")):
        yield Path(folder)


def _is_scratch(folder: Path) -> bool:
    if not _NAME.fullmatch(folder.name) or folder.lstat().st_mode != stat.S_IFDIR | 0o700:
        return False
    return {each.name for each in folder.iterdir()} - {"lock", "backup.db-journal"} == {"backup.db"}


def remove_abandoned(parent: Path) -> None:
    for folder in parent.glob("*backup-*"):
        with suppress(OSError):  # it is in use, gone already, or someone else's
            if _is_scratch(folder):
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder)
