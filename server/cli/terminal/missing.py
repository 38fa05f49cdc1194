"""What to do about a module or a file that the server didn't find."""

import os
import re
from pathlib import Path, PureWindowsPath

from agent_sdk.agents.faults import Fault

SEND_FOLDER = "To send your own modules or data along, submit a folder that holds them and the agent."

_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'(;.*)?")  # any other ending is advice
_FILE = re.compile(r"""FileNotFoundError: (?:.*: (['"])(?P<quoted>.+)\1|(?P<bare>.+) not found\.)""")  # numpy's is bare


def advice_on_missing(fault: Fault, folder: Path, sent: set[str]) -> str | None:
    """`folder` is where the agent's file lies on this machine, and `sent` names the files that went with it."""

    def left_behind(name: str) -> bool:
        went = any(Path(file).is_relative_to(name) for file in sent)
        return not went and os.path.exists(folder / name)  # noqa: PTH110 (it never raises)

    if module := _MODULE.fullmatch(fault.message):
        path = module[1].replace(".", "/")
        if left_behind(path) or left_behind(f"{path}.py"):
            return SEND_FOLDER
        return (
            f"{module[1]} is neither among the files sent nor installed on the server. "
            "If it is a library, do without it or ask the staff to install it; `arena libraries` lists what is there."
        )
    if file := _FILE.fullmatch(fault.message):
        name = file["quoted"] or file["bare"]
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:  # it reads both kinds of slash
            return "On the server an agent has only its own folder. Put the file there, and open it by a relative path."
        if left_behind(PureWindowsPath(name).as_posix()):
            return SEND_FOLDER
    return None
