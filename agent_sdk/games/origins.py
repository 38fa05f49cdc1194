"""Where a game's code comes from, so that another process can load the same code."""

import hashlib
import importlib
import inspect
import re
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from agent_sdk.core.errors import UsageError
from agent_sdk.core.game import Game
from agent_sdk.core.game_errors import FAILURES, module_error
from agent_sdk.core.source import compile_source


@dataclass(frozen=True)
class Origin:
    """A game file, or the folder on `sys.path` that holds an installed game's module."""

    module: str
    path: str
    fingerprint: str
    source: bytes | None = field(default=None, compare=False, repr=False)
    """What a game file held when it was loaded. Another process runs this, since the file may have been edited."""

    @property
    def address(self) -> tuple[str, str, str]:
        """All but the source, which may be too long for a command line."""
        return self.module, self.path, self.fingerprint

    @property
    def is_file(self) -> bool:
        return self.path.lower().endswith(".py")

    def holds(self, file: Path) -> bool:
        if self.is_file:
            return file == Path(self.path)
        package = Path(self.path, self.module.partition(".")[0])
        return file.is_relative_to(package) or file == package.with_suffix(".py")

    def load(self) -> ModuleType:
        if self.is_file:
            return load_file(Path(self.path), self.module, self.source)
        sys.path.append(self.path)
        try:
            return importlib.import_module(self.module)
        finally:
            sys.path.pop()


_loaded: list[Origin] = []
"""The game code in this process, as it was when it was loaded, oldest first. Its files may have changed since."""


def _loaded_as(module: str) -> Origin | None:
    return next((origin for origin in reversed(_loaded) if origin.module == module), None)


def digest(*sources: bytes) -> str:
    return hashlib.sha256(b"\0".join(sources).replace(b"\r\n", b"\n")).hexdigest()


def _module_name(path: Path, source: bytes) -> str:
    """The file's own, so that agents can import from it, unless that would hide another module."""
    name = re.sub(r"\W", "_", path.stem)
    if (earlier := _loaded_as(name)) and earlier.is_file:
        return name
    spec = None if name in sys.modules else find_spec(name)
    other = Path(getattr(sys.modules.get(name), "__file__", None) or (spec and spec.origin) or "")
    free = spec is None and name not in sys.modules
    return name if free or (other.is_file() and other.read_bytes() == source) else f"_arena_game_{name}"


def load_file(path: Path, name: str | None = None, source: bytes | None = None) -> ModuleType:
    """A file whose code is already loaded isn't run again, so its classes stay the ones that agents subclassed."""
    try:
        source = path.read_bytes() if source is None else source
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    name, fingerprint = name or _module_name(path, source), digest(source)
    earlier = _loaded_as(name)
    if name not in sys.modules or (earlier and earlier.is_file and earlier.fingerprint != fingerprint):
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path.absolute())
        try:
            exec(compile_source(source, module.__file__), vars(module))
        except FAILURES as error:
            failure = module_error(name, f"in {path.name}", error)
            del sys.modules[name]
            raise failure from error
    origin = Origin(name, str(sys.modules[name].__file__), fingerprint, source)
    if origin != earlier:
        _loaded.append(origin)
    return sys.modules[name]


def source_of(fingerprint: str) -> bytes:
    return next(origin.source for origin in _loaded if origin.fingerprint == fingerprint and origin.source)


def is_edited(origin: Origin) -> bool:
    """Whether a game file has changed, or gone, since it was loaded."""
    try:
        return origin.is_file and digest(Path(origin.path).read_bytes()) != origin.fingerprint
    except OSError:
        return True


def games_in(module: ModuleType) -> list[type[Game]]:
    classes = (value for value in vars(module).values() if inspect.isclass(value) and issubclass(value, Game))
    own = (kind for kind in classes if f"{kind.__module__}.".startswith(f"{module.__name__}."))
    return list(dict.fromkeys(kind for kind in own if "kind" in vars(kind)))


def _package_origin(module: str) -> Origin:
    top = Path(inspect.getfile(sys.modules[module.partition(".")[0]]))
    code = top.parent if top.stem == "__init__" else top
    files = sorted(code.rglob("*.py"), key=Path.as_posix) if code.is_dir() else [code]
    return Origin(module, str(code.parent), digest(*map(Path.read_bytes, files)))


def origin_of(module: str) -> Origin:
    """An installed game's fingerprint covers its whole package, so a built-in game's covers the SDK."""
    origin = _loaded_as(module)
    if origin is None:
        origin = _package_origin(module)
        _loaded.append(origin)
    return origin


def is_game_code(file: str) -> bool:
    return any(origin.holds(Path(file)) for origin in _loaded)
