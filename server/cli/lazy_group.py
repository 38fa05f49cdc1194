"""A group of commands that imports a command's module only to run it, so that `--help` is quick."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any, ClassVar, NamedTuple

import typer
from typer.core import TyperGroup
from typer.main import get_group


@contextmanager
def importing() -> Iterator[None]:
    """Pause the garbage collector. Imports make no garbage, and looking for it takes a tenth of a short command."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Command(NamedTuple):
    """Where a command is. Its module has a function with the command's name, or else a Typer named `app`."""

    module: str
    summary: str


class _Commands(Mapping[str, Any]):
    def __init__(self, table: Mapping[str, Command]) -> None:
        self._table = table

    def __getitem__(self, name: str) -> Any:
        with importing():
            module = import_module(f"server.cli.{self._table[name].module}")
        holder = typer.Typer(rich_markup_mode=None)
        if function := getattr(module, name, None):
            holder.command(name)(function)
        else:
            holder.add_typer(module.app, name=name)
        return get_group(holder).commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


class LazyGroup(TyperGroup):
    table: ClassVar[Mapping[str, Command]]

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _Commands(self.table)  # type: ignore[assignment]

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.table)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, row.summary) for name, row in self.table.items()])
