"""A file that holds some of the disk back, since even deleting rows from SQLite needs room for its journal."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

_LARGEST = 64_000_000
_PLENTY = 1_000_000_000
_CHUNK = 250_000


class Reserve:
    def __init__(self, database: Path) -> None:
        self._file = Path(f"{database}-reserve")

    def fill(self) -> None:
        """Once the disk is filling up, hold back at most half of what is left, so that other writes go on."""
        with suppress(OSError):  # a smaller reserve still helps, and the next call tries again
            disk = shutil.disk_usage(self._file.parent)
            held = self._file.stat().st_size if self._file.exists() else 0
            wanted = min(_LARGEST, disk.total // 4, (disk.free + held) // 2)
            if disk.free < _PLENTY and wanted - held >= _CHUNK:
                with self._file.open("ab") as file:
                    for _ in range((wanted - held) // _CHUNK):
                        file.write(os.urandom(_CHUNK))  # a disk that compresses would store zeros in no space

    def give_up(self) -> None:
        self._file.unlink(missing_ok=True)
