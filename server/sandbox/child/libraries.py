"""What well-known libraries must be told before they work with no home folder and nowhere to write."""

import importlib
import logging
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from functools import wraps
from typing import Any

from agent_sdk.core.seeding import Seed, derive, seed_globals
from server.sandbox import trusted
from server.sandbox.protocol import ONE_THREAD


class _BeforeImport:
    """A finder that finds nothing. It sets a library's variables on first use, so `os.environ` starts empty."""

    def __init__(self, variables: Mapping[str, Mapping[str, str]]) -> None:
        self.waiting = dict(variables)

    def find_spec(self, name: str, *_: object) -> None:
        self.prepare(name.partition(".")[0])

    def prepare(self, library: str) -> None:
        for name, value in self.waiting.pop(library, {}).items():
            os.environ.setdefault(name, value)


def _hide_kernel_files() -> None:
    """Landlock shows that a file exists, and threadpoolctl and joblib take that to mean that they may read it."""
    exists = os.path.exists

    @wraps(exists)
    def exists_here(path: Any) -> bool:
        return not (isinstance(path, str) and path.startswith(("/proc/", "/sys/"))) and exists(path)

    os.path.exists = exists_here


def _variables(folder: str) -> dict[str, Mapping[str, str]]:
    return {
        "joblib": {"JOBLIB_MULTIPROCESSING": "0"},  # or it warns that it can't start processes
        "matplotlib": {"MPLCONFIGDIR": folder, "MPLBACKEND": "agg"},
        "sklearn": ONE_THREAD,  # or it plans for every core of the machine
        "torch": {"TORCHINDUCTOR_CACHE_DIR": folder, "USER": "agent"},
    }


def import_ahead(modules: Iterable[str], libraries: Iterable[str]) -> None:
    """Before an agent's clocks start, so that it isn't charged for these."""
    for module in (*trusted.NUMPY, "sample_agents", *modules):
        importlib.import_module(module)
    for library in libraries:
        trusted.load(library)


def prepare_libraries() -> None:
    """In the helper, before it imports any: a library may look at the machine once, and rely on that in an agent."""
    _hide_kernel_files()
    logging.getLogger("matplotlib.font_manager").addFilter(lambda record: "Could not save" not in str(record.msg))


def accommodate(folder: str) -> None:
    """The agent's folder stands in for every folder that a library wants to exist. It stays read-only."""
    tempfile.tempdir = folder  # or merely asking for its name fails, after a trial write in each usual place
    finder = _BeforeImport(_variables(folder))
    sys.meta_path.insert(0, finder)
    for library in [name for name in finder.waiting if name in sys.modules]:  # the helper has imported these
        finder.prepare(library)


def seed_libraries(seed: Seed) -> None:
    """Seed torch too, or every agent that one helper forks would draw the same numbers from it."""
    seed_globals(seed)
    if generator := getattr(sys.modules.get("torch"), "default_generator", None):
        generator.manual_seed(int(derive(seed, "torch")[:15], 16))
