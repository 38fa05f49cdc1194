"""Paths to an agent's own files that only Windows or macOS would find: with backslashes, or in another letter case."""

import ast
import os
import re
import sys
import traceback
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath

from agent_sdk.agents.faults import LIBRARIES

_NUMPY_MISSED = re.compile(r"(.+) not found\.")  # its error has no `filename`


def _composed(name: str) -> str:
    """An upload's accents are stored as its code types them, so their form is no mistake."""
    return unicodedata.normalize("NFC", name)


def _as_stored(folder: Path, parts: Sequence[str]) -> list[str] | None:
    """The names in `folder` that these stand for in any letter case. None if there is no such file."""
    stored: list[str] = []
    for part in parts:
        try:
            names = sorted(_composed(entry.name) for entry in folder.iterdir())
        except OSError:
            return None
        alike = [name for name in names if name.casefold() == part.casefold()]
        if not alike:
            return None
        stored.append(part if part in alike else alike[0])
        folder /= stored[-1]
    return stored


def _parts_within(folder: Path, path: str) -> list[str]:
    """Empty for a path that leads elsewhere. Nothing is resolved in it, since Windows would correct its case."""
    whole = PurePath(os.path.abspath(path.replace("\\", "/")))  # noqa: PTH100
    for root in (os.path.abspath(folder), os.path.realpath(folder)):  # noqa: PTH100
        if whole.is_relative_to(root):
            return [_composed(part) for part in whole.relative_to(root).parts]
    return []


@cache
def _strings_with_backslashes(file: str) -> list[tuple[str, bool]]:
    """Each one in a Python file, and whether it is joined to other text with `+` or in an f-string."""
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []
    return [
        (node.value, isinstance(parent, ast.BinOp | ast.JoinedStr))
        for parent in ast.walk(tree)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "\\" in node.value
    ]


def backslash_is_typed(path: str, sources: Iterable[str]) -> bool:
    """Whether a string in these Python files put a backslash into the path.

    On Windows `os.path.join` and `pathlib` write backslashes too, and those become slashes on the server.
    """
    names = set(re.split(r"[\\/]", path))
    for file in sources:
        for text, joined in _strings_with_backslashes(file):
            pieces = set(re.split(r"[\\/]", text)) - {"", "."}
            # A string that stands alone must hold whole names, or the pattern \d would be found in bot\data.
            if (joined and text in path) or (pieces and pieces <= names):
                return True
    return False


def _own_sources(folder: Path) -> Iterator[str]:
    """The files of the agent's modules that are imported now."""
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.startswith(f"{folder}{os.sep}") and not file.startswith(LIBRARIES):
            yield file


def _renaming(stored: str, right: str) -> str:
    return f"rename '{stored}' to '{right}': on the server, letter case counts"


def misspelling(path: str, folder: Path, failed_files: Iterable[str] = ()) -> str | None:
    """What to tell the student, if the server can't find this path to a file in `folder`.

    `failed_files` are more of their code: Python forgets a module whose import has failed.
    """
    typed = _parts_within(folder, path)
    if not (stored := _as_stored(folder, typed)):
        return None
    backslash = "\\" in path and (os.sep != "\\" or backslash_is_typed(path, [*_own_sources(folder), *failed_files]))
    if stored == typed and not backslash:
        return None
    if typed[-1].endswith(".py") and not stored[-1].endswith(".py"):  # only Windows imports helper.PY
        return _renaming(stored[-1], typed[-1])
    right, wrong = "/".join(stored), ("\\" if backslash else "/").join(typed)
    return f"write '{right}' and not '{wrong}': on the server, letter case counts and only / parts folders"


def _misspelled_imports(module: str, folder: Path) -> Iterator[str | None]:
    *packages, last = typed = module.split(".")
    for entry in (each for each in sys.path if isinstance(each, str)):
        yield misspelling(entry, folder)
        if Path(entry).absolute().is_relative_to(folder):
            for name in (f"{last}.py", last):
                if stored := _as_stored(Path(entry), [*packages, name]):
                    right = [*stored[:-1], stored[-1].removesuffix(".py")]
                    if right[-1].casefold() != last.casefold():
                        yield _renaming(stored[-1], name)
                    elif right != typed:
                        yield f"import {'.'.join(right)} and not {module}: letter case counts"


def misspelling_behind(error: BaseException, folder: Path) -> str | None:
    """The same advice, for a file or a module that wasn't found."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return next(filter(None, _misspelled_imports(error.name, folder)), None)
    if isinstance(error, FileNotFoundError):
        missed = _NUMPY_MISSED.fullmatch(str(error))
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
        own = [file for file in files if file.startswith(f"{folder}{os.sep}")]
        with suppress(TypeError):  # it names no file
            return misspelling(missed[1] if missed else os.fsdecode(error.filename), folder, own)
    return None
