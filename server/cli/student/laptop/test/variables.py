"""The variables of an agent's own modules that outlive a game, so that a warning can name those that changed."""

import ast
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from server.cli.student.laptop.test.deeds import is_own


class Variable(NamedTuple):
    file: str
    name: str
    """Such as `TABLE`, `MyAgent.seen`, or a function's name for its default arguments and closure."""

    def __str__(self) -> str:
        line = None
        with suppress(OSError, SyntaxError, ValueError):
            line = _line_of(ast.parse(Path(self.file).read_bytes()), self.name.split("."))
        return f"{self.name} ({Path(self.file).name}{f':{line}' if line else ''})"


def _line_of(scope: ast.AST, names: list[str]) -> int | None:
    for node in ast.walk(scope):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == names[0]:
            return _line_of(node, names[1:]) if names[1:] else node.lineno
        target = node.id if isinstance(node, ast.Name) else getattr(node, "attr", None)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store) and [target] == names:
            return node.lineno
    return None


def _digest(value: Any, depth: int = 3) -> bytes:
    with suppress(Exception):
        return hashlib.blake2b(pickle.dumps(value)).digest()
    with suppress(Exception):  # what can't be pickled, such as a defaultdict with a lambda, is taken apart
        parts = value.items() if isinstance(value, Mapping) else getattr(value, "__dict__", value)
        parts = parts.items() if isinstance(parts, dict) else parts
        if depth and hasattr(parts, "__len__"):
            return hashlib.blake2b(b"".join(_digest(part, depth - 1) for part in parts)).digest()
    return b""


def _held(space: Mapping[str, Any], module: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in list(space.items()):
        if name.startswith(("__", "_abc_")) and not inspect.isfunction(value):
            continue
        if inspect.isclass(value):
            if value.__module__ == module and not prefix:
                yield from _held(vars(value), module, f"{name}.")
        elif inspect.isfunction(value):
            with suppress(ValueError):  # an empty cell
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                held = [part for part in (value.__defaults__, value.__kwdefaults__, vars(value), cells) if part]
                if held:
                    yield prefix + name, held
        elif not inspect.ismodule(value):
            yield prefix + name, value


def snapshot(folder: Path) -> dict[Variable, bytes]:
    spaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    return {
        Variable(space["__file__"], name): _digest(value)
        for space in spaces
        if is_own(str(space.get("__file__")), folder)
        for name, value in _held(space, space["__name__"])
    }


def changed(before: Mapping[Variable, bytes], folder: Path) -> list[str]:
    """A module that was first imported during a game has nothing to be compared with, so it is only a last guess."""
    known = {variable.file for variable in before}
    differing = [variable for variable, digest in snapshot(folder).items() if before.get(variable) != digest]
    return [str(each) for each in [each for each in differing if each.file in known] or differing]
