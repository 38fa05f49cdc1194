"""The files that `arena submit` sends, and a zip of them as an AGENT."""

import ast
import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import server
from agent_sdk.agents.finding import MAIN, imports, is_python, parse, split_class
from agent_sdk.agents.samples import sample_for
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Terms
from agent_sdk.games.origins import is_game_code
from server.cli.terminal.lineup import find_file
from server.sandbox.archive import MAX_BYTES, BadArchive, check_totals, gather, pack, unpack
from server.sandbox.layout import arrange

_PLATFORM = {
    Path(server.__file__).resolve().parent.with_name(name) for name in ("agent_sdk", "sample_agents", "server")
}


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    """The student's files that importing the module reads. A package comes whole, with its data."""
    for part in module.split("."):
        folder /= part
        if not part.isidentifier() or folder.resolve() in _PLATFORM:
            return
        if (folder / "__init__.py").is_file():
            yield from (folder / name for name in gather(folder))
            return
        if (file := folder.with_suffix(".py")).is_file():
            yield file
            return


def _with_helpers(path: Path) -> dict[str, bytes]:
    """A file, the modules beside it that it imports, and those that they import."""
    files: dict[str, bytes] = {}
    waiting, seen = [path], set[str]()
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


def _is_zip(reference: str) -> bool:
    path = Path(split_class(reference)[0])
    return path.suffix.lower() == ".zip" and not path.is_dir()


def _from_zip(reference: str) -> tuple[dict[str, bytes], str]:
    name, class_name = split_class(reference)
    try:
        if Path(name).stat().st_size > 10 * MAX_BYTES:  # room for clutter, which doesn't count
            check_totals(1, Path(name).stat().st_size)
        files, main = arrange(unpack(Path(name).read_bytes()), f"{MAIN}:{class_name or ''}")
    except OSError as error:
        raise UsageError(f"can't read {name}: {error.strerror}") from None
    except BadArchive as error:
        raise UsageError(f"{name}: {error}") from None
    match None if class_name else parse(files[main]):
        case ast.Module([ast.ImportFrom(names=[ast.alias(sample, None)])]) if sample != "*":  # as a sample is sent
            main += f":{sample}"
    return files, main


@contextmanager
def unzipped(reference: str) -> Iterator[tuple[str, str]]:
    """An AGENT that can be loaded, and what to call it. A zip is a temporary folder meanwhile."""
    if not _is_zip(reference):
        yield reference, reference
        return
    files, main = _from_zip(reference)
    class_name = split_class(main)[1]
    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        with zipfile.ZipFile(io.BytesIO(pack(files))) as archive:
            archive.extractall(folder)
        yield folder + (f":{class_name}" if class_name else ""), f"{main} of {split_class(reference)[0]}"


def files_to_send(reference: str, terms: Terms) -> tuple[dict[str, bytes], str]:
    """What to send, and the agent within it. The student's code isn't run here."""
    if _is_zip(reference):
        return _from_zip(reference)
    file = find_file(reference)
    if file is None:
        sample = sample_for(reference, terms)
        module = "sample_agents" if sample.__module__.startswith("sample_agents.") else sample.__module__
        return {MAIN: f"from {module} import {sample.__name__}\n".encode()}, f"{MAIN}:{sample.__name__}"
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
    return arrange(files, f"{file.path.name}:{file.class_name or ''}")
