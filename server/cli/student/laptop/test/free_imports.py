"""The server doesn't charge an agent for importing a trusted library, so a laptop's clocks leave that out too."""

import importlib
from contextlib import suppress
from pathlib import Path

from agent_sdk.agents.finding import imports, parse
from agent_sdk.agents.imports import importable_names
from server.sandbox import trusted


def import_libraries_of(file: Path) -> None:
    """Those that the agent's file names, or the files beside it that it imports."""
    folder, waiting, seen = file.parent, [file], {file.stem}
    own = importable_names(str(folder))
    while waiting:
        with suppress(OSError):
            for module in imports(file.name, parse(waiting.pop().read_bytes())):
                top = module.partition(".")[0]
                if top in own and top not in seen:
                    seen.add(top)
                    waiting.append(folder / f"{top}.py")
                elif top in trusted.DEFAULT and top not in own:
                    with suppress(Exception):  # its last part may be a function's name; the rest is imported by then
                        importlib.import_module(module)
