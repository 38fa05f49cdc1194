"""The libraries that a helper imports ahead of time, so that agents who use them pay nothing in each game.

A submission only picks among the operator's libraries. It never names a module, since that import is unconfined.
"""

import importlib
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pkgutil import resolve_name

DEFAULT = ("numpy", "scipy", "pandas", "sklearn", "torch")
"""Lightest first. An agent's helper holds every library up to the last that it uses, so there are few helpers."""
_MODULES = {"scikit-learn": "sklearn", "pytorch": "torch"}
_ALSO = {"torch": ("torch._dynamo",)}  # its optimisers import this at their first step
_FIRST_LOOKS = {
    "sklearn": "threadpoolctl:threadpool_info",  # threadpoolctl 3.6 runs programs to find the C library
    "torch": "torch.backends.cpu:get_cpu_capability",  # it reads /proc/cpuinfo, or else complains and runs slower code
}
"""Functions that make a library learn, once and for all, what it couldn't learn about the machine in an agent."""
NUMPY = ("numpy.random", "numpy.linalg", "numpy.fft", "numpy.ma", "numpy.polynomial")
"""In every helper, since the SDK needs numpy."""


def read_libraries(listed: str) -> tuple[str, ...]:
    """As an operator lists them."""
    names = (_MODULES.get(name.lower(), name) for name in listed.replace(",", " ").split())
    return tuple(dict.fromkeys(name for name in names if name.lower() != "none"))


def installed(libraries: Sequence[str]) -> list[str]:
    return [name for name in libraries if name.isidentifier() and find_spec(name)]


def _uses(files: Mapping[str, bytes], library: str) -> bool:
    name = re.escape(library.encode())
    in_code = re.compile(rb"""(\bfrom\s+|\bimport\s+([\w. ]{1,80},\s*){0,20}|import(_module|__)\(\s*["'])%s\b""" % name)
    in_a_pickle = re.compile(rb"%s(\.[a-z_]|\x94|\n)" % name)
    return any(
        library.encode() in content and (in_code if file.endswith(".py") else in_a_pickle).search(content)
        for file, content in files.items()
        if not file.endswith((".txt", ".md", ".ipynb"))
    )


def used_by(files: Mapping[str, bytes], libraries: Sequence[str]) -> list[str]:
    """The files are searched as bytes, and never parsed or run."""
    return [name for name in libraries if _uses(files, name)]


def wanted_by(files: Mapping[str, bytes], libraries: Sequence[str]) -> tuple[str, ...]:
    """Those that a submission's helper holds."""
    others = [name for name in installed(libraries) if name != "numpy"]
    last = max(map(others.index, used_by(files, others)), default=-1)
    return tuple(others[: last + 1])


def load(library: str) -> None:
    """With the subpackages that it lists as public. If that fails, an agent meets the same error for itself."""
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        top = importlib.import_module(library)
        public = [f"{library}.{name}" for name in getattr(top, "__all__", ()) if name not in vars(top)]
        for module in (*public, *_ALSO.get(library, ())):
            with suppress(Exception):
                importlib.import_module(module)
        if look := _FIRST_LOOKS.get(library):
            resolve_name(look)()
