"""Whether two pieces of code are the same but for names, comments and layout. None of it is run.

A name that the code itself gives becomes a number, in the order of first use. Any other counts as it is spelled.
"""

import ast
import builtins
import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from agent_sdk.agents.finding import is_python, parse

_PARSED_BYTES = 500_000  # a syntax tree takes a few hundred times the memory of its source
_PARSED_IN_ALL = 2_000_000
_MOST_AGENTS = 50  # each is read with all that it uses
_OURS = ("agent_sdk", "sample_agents")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NAME_FIELDS = ("name", "names", "arg", "rest")
_IDLE_FIELDS = ("annotation", "returns", "type_comment", "kind", "ctx")


@dataclass(frozen=True)
class Essence:
    shape: bytes
    """A digest of all that a renaming leaves as it is."""
    own: Sequence[str] = ()
    """The names that the code gives, by their number."""
    loose: Sequence[str] = ()
    """The names that may be the code's own or a library's, as `b` in `a.b` and in `a(b=1)`."""

    def is_like(self, other: "Essence") -> bool:
        if self.shape != other.shape:
            return False
        renamed = set(zip(self.own, other.own, strict=True))
        return all(pair[0] == pair[1] or pair in renamed for pair in zip(self.loose, other.loose, strict=True))


def _is_idle(node: object) -> bool:
    """A statement that says nothing of how an agent plays: a docstring, an import, or the agent's name."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Pass() | ast.Import() | ast.ImportFrom():
            return True
        case ast.Assign([ast.Attribute(ast.Name(), "name")], ast.Constant(str())):
            return True
    return False


def _names_the_agent(node: object) -> bool:
    match node:
        case ast.Assign([ast.Name("name")], ast.Constant(str())) | ast.AnnAssign(ast.Name("name"), _, ast.Constant()):
            return True
    return False


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these give in their own scope."""
    names, outer, waiting = set[str](), set[str](), list(nodes)
    while waiting:
        match node := waiting.pop():
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.Global(listed) | ast.Nonlocal(listed):
                outer.update(listed)
            case ast.AST(name=str(name)) if not isinstance(node, ast.alias):  # type: ignore[misc]
                names.add(name)
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)
    return names - outer


class _Scope(NamedTuple):
    node: ast.AST
    names: set[str]
    attributes: frozenset[str] = frozenset()
    """Of a class: what its body defines, and what its methods set."""
    instance: str | None = None
    """Of a method: what it calls `self`."""


def _class_scope(node: ast.ClassDef) -> _Scope:
    names, attributes = _bound(each for each in node.body if not _names_the_agent(each)), set()
    for method in node.body:
        instance = _first_argument(method)
        for each in ast.walk(method):
            match each:
                case ast.Attribute(ast.Name(owner), attribute, ast.Store()) if owner == instance:
                    attributes.add(attribute)
    return _Scope(node, names, frozenset(names | attributes))


def _first_argument(node: ast.AST) -> str | None:
    if not isinstance(node, _FUNCTIONS):
        return None
    if any(getattr(each, "id", "") == "staticmethod" for each in getattr(node, "decorator_list", ())):
        return None
    return next((each.arg for each in (*node.args.posonlyargs, *node.args.args)), None)


class _File:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.definitions: defaultdict[str, list[ast.stmt]] = defaultdict(list)
        for statement in tree.body:
            for name in _bound([statement]):
                self.definitions[name].append(statement)
        self.origins: dict[str, list[str]] = {}
        """The dotted name that each imported name stands for."""
        self.starred: list[str] = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                above = node.module.split(".") if isinstance(node, ast.ImportFrom) and node.module else []
                for alias in node.names:
                    parts = alias.name.split(".")
                    if alias.name == "*":
                        self.starred += above[-1:]
                    else:
                        self.origins[alias.asname or parts[0]] = above + (parts if alias.asname else parts[:1])


class Program:
    """The Python files of an upload, whatever they are called."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files: list[tuple[_File | None, bytes]] = []
        self._modules: dict[str, _File] = {}
        room = _PARSED_IN_ALL
        for name, source in sorted(files.items(), key=lambda each: len(each[1])):
            if is_python(name):
                room -= len(source)
                tree = parse(source) if len(source) <= _PARSED_BYTES and room >= 0 else None
                self._files.append((file := _File(tree) if tree else None, source))
                if file:
                    path = PurePosixPath(name)
                    self._modules[path.parent.name if path.stem == "__init__" else path.stem] = file

    def find(self, file: _File, dotted: list[str]) -> tuple[_File | None, list[str]]:
        """Follow a name from the top level of a file: the file that defines it, if any, and its name there."""
        first, *rest = dotted
        if first in file.definitions:
            return file, dotted
        starred = (each for each in file.starred if each in self._modules and first in self._modules[each].definitions)
        dotted = (file.origins.get(first) or [*list(starred)[-1:], first]) + rest
        if dotted[0] in _OURS:
            return None, dotted[next((at for at, each in enumerate(dotted) if each[0].isupper()), -1) :]
        if dotted[0] not in sys.stdlib_module_names:
            for at, part in enumerate(dotted[:-1], 1):
                if (other := self._modules.get(part)) and dotted[at] in other.definitions:
                    return other, dotted[at:]
        return None, dotted

    def whole(self) -> Essence:
        parts = sorted(filter(None, (self._essence_of(*each) for each in self._files)), key=lambda each: each.shape)
        return Essence(
            hashlib.sha256(b"".join(each.shape for each in parts)).digest(),
            [name for each in parts for name in each.own],
            [name for each in parts for name in each.loose],
        )

    def pieces(self) -> list[Essence]:
        """The whole, and then each agent class."""
        return [self.whole(), *(essence for _, essence in self.agents())]

    def _essence_of(self, file: _File | None, source: bytes) -> Essence | None:
        """None for a file with no code. One that can't be parsed only loses its white space."""
        if file:
            with suppress(RecursionError, ValueError):  # too deep a tree, or too long a number
                reading = _Reading(self, follows=False)
                if not any(isinstance(each, ast.ClassDef) for each in file.tree.body):  # its agent may be imported
                    reading.words += sorted(each[-1] for each in file.origins.values() if self._is_foreign(each))
                essence = reading.read(file, file.tree.body)
                return essence if reading.words else None
        return Essence(hashlib.sha256(b"".join(source.split())).digest())

    def _is_foreign(self, dotted: list[str]) -> bool:
        return dotted[0] in _OURS or (
            dotted[0] not in sys.stdlib_module_names and self._modules.keys().isdisjoint(dotted)
        )

    def _is_agent(self, file: _File, node: ast.stmt) -> bool:
        """Whether it is a class that descends from one which isn't Python's own."""
        for dotted in filter(None, map(_dotted, getattr(node, "bases", ()))):
            home, (name, *_) = self.find(file, dotted)
            if home:
                if any(self._is_agent(home, each) for each in home.definitions[name][:1] if each is not node):
                    return True
            elif name not in sys.stdlib_module_names and not hasattr(builtins, name):
                return True
        return False

    def agents(self) -> Iterator[tuple[str, Essence]]:
        """Each agent class by its name, with the functions, classes and constants that it uses."""
        found = 0
        for file in filter(None, (file for file, _ in self._files)):
            for node in file.tree.body:
                with suppress(RecursionError, ValueError):
                    if found < _MOST_AGENTS and isinstance(node, ast.ClassDef) and self._is_agent(file, node):
                        found += 1
                        yield node.name, _Reading(self, follows=True).read(file, [node])


def _dotted(node: ast.AST) -> list[str]:
    """The parts of `a.b.c`, or none if it is anything else."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return [node.id, *reversed(parts)] if isinstance(node, ast.Name) else []


class _Reading:
    """One pass over some statements. If it `follows`, it goes on to the definitions that they use."""

    def __init__(self, program: Program, *, follows: bool) -> None:
        self._program, self._follows = program, follows
        self.words: list[str] = []
        self._numbers: dict[tuple[ast.AST, str], int] = {}
        self._loose: list[str] = []
        self._scopes: list[_Scope] = []
        self._waiting: list[tuple[_File, ast.stmt]] = []

    def read(self, file: _File, statements: Iterable[ast.stmt]) -> Essence:
        self._waiting += [(file, each) for each in statements if not _is_idle(each)]
        done = set()
        for self._file, statement in self._waiting:  # noqa: B020 - the list grows meanwhile
            if statement not in done:
                done.add(statement)
                self._node(statement)
        shape = hashlib.sha256(ascii(self.words).encode()).digest()
        return Essence(shape, [name for _, name in self._numbers], self._loose)

    def _own(self, scope: ast.AST, name: str) -> None:
        is_special = name.startswith("__") and name.endswith("__")
        self.words.append(name if is_special else f"#{self._numbers.setdefault((scope, name), len(self._numbers))}")

    def _loosely(self, names: Iterable[str]) -> None:
        for name in names:
            self.words.append("?")
            self._loose.append(name)

    def _name(self, dotted: list[str]) -> None:
        first, *rest = dotted
        for depth, scope in reversed(list(enumerate(self._scopes))):
            is_hidden = isinstance(scope.node, ast.ClassDef) and scope is not self._scopes[-1]
            if first in scope.names and not is_hidden:
                self._own(scope.node, first)
                if rest and first == scope.instance and rest[0] in (owner := self._scopes[depth - 1]).attributes:
                    self._own(owner.node, rest.pop(0))
                return self._loosely(rest)
        home, (first, *rest) = self._program.find(self._file, dotted)
        if home is None:
            return self.words.append(".".join([first, *rest]))
        if self._follows and (home.tree, first) not in self._numbers:
            self._waiting += [(home, each) for each in home.definitions[first]]
        if self._follows or home is self._file:
            self._own(home.tree, first)
            return self._loosely(rest)
        return self._loosely([first, *rest])

    def _scope_of(self, node: ast.AST) -> _Scope:
        if isinstance(node, ast.ClassDef):
            return _class_scope(node)
        is_method = self._scopes and isinstance(self._scopes[-1].node, ast.ClassDef)
        return _Scope(node, _bound(ast.iter_child_nodes(node)), instance=_first_argument(node) if is_method else None)

    def _node(self, node: ast.AST) -> None:
        if dotted := _dotted(node):
            return self._name(dotted)
        if isinstance(node, ast.AnnAssign) and node.value:
            node = ast.Assign([node.target], node.value)
        self.words.append(f"({type(node).__name__}")
        fields = {field: value for field, value in ast.iter_fields(node) if field not in _IDLE_FIELDS}
        if isinstance(node, _SCOPES):
            for field in ("name", "decorator_list", "bases"):  # these belong to the scope around it
                self._field(node, field, fields.pop(field, None))
            self._scopes.append(self._scope_of(node))
        for field, value in fields.items():
            self._field(node, field, value)
        if isinstance(node, _SCOPES):
            self._scopes.pop()
        return self.words.append(")")

    def _field(self, node: ast.AST, field: str, value: object) -> None:
        if isinstance(value, list):
            for each in value:
                if not (_is_idle(each) or (isinstance(node, ast.ClassDef) and _names_the_agent(each))):
                    self._field(node, field, each)
            self.words.append("]")
        elif isinstance(value, ast.AST):
            self._node(value)
        elif isinstance(value, str) and (isinstance(node, ast.keyword) or field in ("attr", "kwd_attrs")):
            self._loosely([value])
        elif isinstance(value, str) and field in _NAME_FIELDS:
            self._name([value])
        else:
            self.words.append(repr(value))
