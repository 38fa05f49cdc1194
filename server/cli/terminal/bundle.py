"""The files of a submission, from a file, a folder, a zip or a sample agent."""

import ast
import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agent_sdk.agents.finding import MAIN, imports, is_python, parse
from agent_sdk.agents.loader import AgentFile
from agent_sdk.core.agent import Agent
from agent_sdk.core.errors import UsageError
from agent_sdk.games.origins import is_game_code
from server.sandbox.archive import MAX_BYTES, BadArchive, check_totals, gather, pack, unpack
from server.sandbox.layout import arrange
from server.wire.writeups import is_writeup

_SDK = ("agent_sdk", "sample_agents")
"""Every server has its own. In a clone they lie beside the agent, as its helpers do."""


class Bundle(NamedTuple):
    files: dict[str, bytes]
    main: str
    """The agent among them, as FILE or FILE:Class."""


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    """The student's files that importing the module reads. A package comes whole, with its data."""
    if module.partition(".")[0] in _SDK:
        return
    for part in module.split("."):
        folder /= part
        if not part.isidentifier():
            return
        if (folder / "__init__.py").is_file():
            yield from (folder / name for name in gather(folder))
            return
        if (file := folder.with_suffix(".py")).is_file():
            yield file
            return


def _with_helpers(path: Path) -> dict[str, bytes]:
    """A file, the modules beside it that it imports, those that they import, and any write-up beside it."""
    files: dict[str, bytes] = {}
    writeups = [each for each in path.parent.iterdir() if is_writeup(each.name) and each.is_file()]
    waiting, seen = [*writeups, path], set[str]()
    while waiting:
        file = waiting.pop()
        name = file.relative_to(path.parent).as_posix()
        if name in files or (file != path and is_game_code(str(file))):  # the server has its own copy of the game
            continue
        check_totals(len(files) + 1, sum(map(len, files.values())) + file.stat().st_size)
        files[name] = file.read_bytes()
        modules = set(imports(name, parse(files[name]))) - seen if is_python(name) else set()
        seen |= modules
        waiting += [each for module in modules for each in _module_files(path.parent, module)]
    return files


def bundle_of_zip(name: str, class_name: str | None) -> Bundle:
    try:
        if Path(name).stat().st_size > 10 * MAX_BYTES:  # clutter doesn't count, so the zip itself may be larger
            check_totals(1, Path(name).stat().st_size)
        files, main = arrange(unpack(Path(name).read_bytes()), f"{MAIN}:{class_name or ''}")
    except OSError as error:
        raise UsageError(f"can't read {name}: {error.strerror}") from None
    except BadArchive as error:
        raise UsageError(f"{name}: {error}") from None
    match None if class_name else parse(files[main]):
        case ast.Module([ast.ImportFrom(names=[ast.alias(sample, None)])]) if sample != "*":  # as a sample is sent
            main += f":{sample}"
    return Bundle(files, main)


class _TemporaryFolder:
    """Removed with this object, or at exit. A copy that is sent to a worker process removes nothing."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="arena-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def extracted(bundle: Bundle) -> AgentFile:
    folder = _TemporaryFolder()
    with zipfile.ZipFile(io.BytesIO(pack(bundle.files))) as archive:
        archive.extractall(folder.path)
    return replace(AgentFile.in_submission(folder.path, bundle.main), temporary_folder=folder)


def bundle_of_sample(sample: type[Agent]) -> Bundle:
    module = "sample_agents" if sample.__module__.startswith("sample_agents.") else sample.__module__
    return Bundle({MAIN: f"from {module} import {sample.__name__}\n".encode()}, f"{MAIN}:{sample.__name__}")


def bundle_of_file(file: AgentFile) -> Bundle:
    try:
        files = gather(file.path.parent) if file.has_folder else _with_helpers(file.path)
    except OSError as error:
        raise UsageError(f"can't read {error.filename}: {error.strerror}") from None
    except BadArchive as error:
        if not file.has_folder:
            raise
        raise BadArchive(
            f"{error}; {file.path.name} is sent with all of {file.path.parent}, so keep only what it needs there"
        ) from None
    return Bundle(*arrange(files, f"{file.path.name}:{file.class_name or ''}"))
