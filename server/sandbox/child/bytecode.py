"""A submission's compiled code. Compiling costs more than most agents' whole game, so it is done once.

A confined child that runs none of the student's code makes it, and the worker stores it without reading it.
"""

import marshal
import os
import warnings
from base64 import b64encode
from contextlib import suppress
from types import CodeType

from agent_sdk.agents.imports import compile_file
from agent_sdk.core.seeding import derive
from server.sandbox.protocol import code_folder

_MOST_BYTES = 1_400_000  # it must fit in one answer


def _key(path: str) -> str:
    return derive(ascii(path))


def compile_folder(folder: str) -> dict[str, str]:
    """A file with an error or a warning is left out, so that its games still tell of that."""
    compiled, bytes_left = {}, _MOST_BYTES
    warnings.simplefilter("error")
    for path in (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name.endswith(".py")):
        with suppress(Exception):
            code = marshal.dumps(compile_file(path))
            if (bytes_left := bytes_left - len(code)) < 0:
                break
            compiled[_key(path)] = b64encode(code).decode()
    return compiled


def stored_code(folder: str, path: str) -> CodeType:
    stored = f"{code_folder(folder)}/{_key(path)}"
    with suppress(FileNotFoundError), open(stored, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is slower)
        code: CodeType = marshal.loads(file.read())
        return code
    # Not in an `except` block, where the student's syntax error would be chained to our missing file.
    return compile_file(path)
