"""Which of a student's files is the agent, and what it imports. None of their code is run."""

import ast
import warnings
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count, one_line

MAIN = "agent.py"
_STARTER = "my_agent.py"
_PARSED_BYTES = 1_000_000  # a syntax tree takes a hundred times the memory of its source

_CLUTTER = {"__pycache__", "__macosx", "node_modules", "desktop.ini", "thumbs.db", "icon\r", "icon\uf00d"}
_WHAT_TO_SEND = "an agent is a .py file, alone or in a folder or zip with its helpers and data"


def is_clutter(name: str) -> bool:
    """Whether a desktop or a tool left this file or folder, unasked."""
    return name.startswith(".") or name.lower() in _CLUTTER or name.endswith((".pyc", ".egg-info", "Zone.Identifier"))


def is_python(name: str) -> bool:
    return name.lower().endswith(".py")


def split_class(reference: str) -> tuple[str, str | None]:
    """The parts of `FILE` or `FILE:Class`."""
    name, _, class_name = reference.rpartition(":")
    return (name, class_name) if name and class_name.isidentifier() else (reference, None)


def listing(names: Collection[str], most: int = 8) -> str:
    shown = ", ".join(one_line(name, 80) for name in sorted(names)[:most])
    return f"{shown} and {count(len(names) - most, 'other file')}" if len(names) > most else shown or "no files"


def what_to_send(names: Collection[str]) -> str:
    """Advice for someone who brought these files and no agent."""
    for name in sorted(names):
        lower, shown = name.lower(), one_line(name, 80)
        if lower.endswith(".ipynb"):
            return f"{shown} is a notebook, so copy the agent's class and its imports into a .py file, and use that"
        if lower.endswith((".py.txt", ".py.rtf")):
            return f"save {shown} as plain text, with a name that ends in .py"
        if lower.endswith((".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")):
            return f"unpack {shown}, and use the files in it"
    return _WHAT_TO_SEND


def parse(source: bytes) -> ast.Module | None:
    """None if it isn't Python. Loading the file will name the line."""
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def imports(name: str, tree: ast.AST | None) -> Iterator[str]:
    """The dotted names that the file may import, wherever in it the import stands."""
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                above = [*(name.split("/")[:-level] if level else []), *([module] if module else [])]
                yield from (".".join([*above, alias.name]) for alias in names)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(module)), *_],
            ):
                yield module


def _classes(tree: ast.AST) -> Iterator[tuple[str, set[str]]]:
    """Each class, with the names in its bases as they were before any `import ... as`."""
    nodes = list(ast.walk(tree))
    origins = {
        alias.asname or alias.name: f"{getattr(node, 'module', '')}.{alias.name}".split(".")
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            parts = (part for base in node.bases for part in ast.walk(base))
            words = [getattr(part, "id", None) or getattr(part, "attr", "") for part in parts]
            yield node.name, {each for word in words for each in origins.get(word, [word])}


def _with_agents(trees: Mapping[str, ast.Module | None], class_name: str | None) -> set[str]:
    """The files that seem to define an agent. One that doesn't parse may be the very one, so it counts."""
    classes = [(file, name, bases) for file, tree in trees.items() if tree for name, bases in _classes(tree)]
    if named := {file for file, name, _ in classes if name == class_name}:
        return named
    heirs: dict[str, list[tuple[str, str]]] = {}
    for file, name, bases in classes:
        for base in bases:
            heirs.setdefault(base, []).append((file, name))
    found = {file for file, tree in trees.items() if tree is None}
    agents = [base for base in heirs if base.endswith("Agent") or base == "sample_agents"]
    while agents:
        for file, name in heirs.pop(agents.pop(), []):
            found.add(file)
            agents.append(name)
    return found


def _outermost(found: set[str], trees: Mapping[str, ast.Module | None]) -> set[str]:
    """An agent that another builds on is a helper. The starter's file is as likely imported by a training script."""
    helpers = {module.partition(".")[0] + ".py" for name in found for module in imports(name, trees[name])}
    return found - (helpers - {_STARTER})


def choose_agent(files: Mapping[str, bytes], class_name: str | None = None, holder: str = "the submission") -> str:
    """The agent's file, among those at the top: agent.py, or the only Python file, or the one that defines an agent."""
    sources = {name: data for name, data in files.items() if is_python(name) and "/" not in name}
    if not sources:
        if deeper := [name for name in files if is_python(name)]:
            raise UsageError(
                f"{holder} has Python files only inside folders: {listing(deeper)}; "
                "use just the folder that holds your agent"
            )
        raise UsageError(f"{holder} has no Python file: it holds {listing(files)}; {what_to_send(files)}")
    if len(sources) == 1:
        return min(sources)
    if MAIN in sources and (class_name or "").encode() in sources[MAIN]:
        return MAIN
    advice = f"name your agent's file {MAIN}"
    # Without its null bytes, a file in UTF-16 is found too, and loading it then says what is wrong.
    with_classes = {name: data for name, data in sources.items() if b"class " in data.replace(b"\0", b"")}
    if sum(map(len, with_classes.values())) > _PARSED_BYTES:
        raise UsageError(f"{holder} has too much code to search for the agent: {listing(sources)}; {advice}")
    trees = {name: parse(data) for name, data in with_classes.items()}
    found = _with_agents(trees, class_name)
    if len(outermost := _outermost(found, trees)) == 1:
        return min(outermost)
    if MAIN in sources:
        return MAIN
    if found:
        raise UsageError(f"{holder} has several files that may be the agent: {listing(found)}; {advice}")
    raise UsageError(f"{holder} has no file that defines an agent class: it holds {listing(sources)}; {advice}")


def agent_in(folder: Path, class_name: str | None) -> Path:
    """The agent's file in a folder, which may only wrap another."""
    entries = [each for each in folder.iterdir() if not is_clutter(each.name)]
    if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink():
        return agent_in(entries[0], class_name)
    files = {each.name: each.read_bytes() if is_python(each.name) else b"" for each in entries if each.is_file()}
    files |= {f"{each.name}/{inner.name}": b"" for each in entries if each.is_dir() for inner in each.glob("*.py")}
    return folder / choose_agent(files, class_name, f"the folder {folder}")


def agents_in(folder: Path) -> list[Path]:
    """The files, zips and folders of a folder of agents. There are none if it is no folder, or is one agent's own."""
    if not folder.is_dir() or (folder / MAIN).is_file():
        return []
    entries = sorted(each for each in folder.iterdir() if not is_clutter(each.name))
    trees = {each.name: parse(each.read_bytes()) for each in entries if each.is_file() and is_python(each.name)}
    files = _outermost(_with_agents(trees, None), trees)
    imported = {module.partition(".")[0] for name, tree in trees.items() for module in imports(name, tree)}

    def is_agent(entry: Path) -> bool:
        if entry.is_dir():
            code = {each.name: parse(each.read_bytes()) for each in entry.glob("*.py")}
            return entry.name not in imported and bool(_with_agents(code, None))
        if entry.suffix.lower() == ".zip":
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(entry) as zipped:
                return any(map(is_python, zipped.namelist()))
            return True  # so that loading it says what is wrong
        return entry.name in files

    found = list(filter(is_agent, entries))
    return found if len(found) > 1 else []
