"""Starting again under the sandbox's hash seed, which decides the order of a set of strings.

Python reads the seed only when it starts. This module imports little, since whatever comes before it is done twice.
"""

import os
import signal
import sys
from collections.abc import Sequence

_CAN_EXEC = sys.platform != "win32"  # there, exec starts a new process and the shell stops waiting
_ALWAYS_PLAY = ("test", "simulate", "compare", "sweep", "play", "demo")
_PLAIN_FLAGS = "bBdEiIOPqRsStuvx"
_OBEYING_THE_SEED = str.maketrans({"E": "", "I": "sP", "R": ""})


def plays_an_agent(arguments: Sequence[str]) -> bool:
    match [word for word in arguments if word != "--"]:
        case words if "--help" in words:
            return False
        case ["replay", *rest]:
            return any(word.partition("=")[0] == "--agent" for word in rest)
        case ["game" | "course", "check", *_]:
            return True
        case words:
            return bool(words) and words[0] in _ALWAYS_PLAY


def _pythons_arguments() -> list[str]:
    """Those that started this process, less the flags with which Python would ignore PYTHONHASHSEED."""
    flags, rest = [], sys.orig_argv[1:]
    while rest and rest[0].startswith("-") and rest[0] not in ("-", "--"):
        word = rest.pop(0)[1:]
        option = word.lstrip(_PLAIN_FLAGS)  # flags may be joined, as in -EWerror
        if kept := word.removesuffix(option).translate(_OBEYING_THE_SEED) + option:
            flags.append(f"-{kept}")
        if option.startswith(("c", "m")):
            break
        if option in ("W", "X", "-check-hash-based-pycs"):
            flags.append(rest.pop(0))
    return flags + rest


def _exit_code_of(command: list[str]) -> int:
    """The child shares the console, so Ctrl-C and the keyboard reach it directly."""
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # SIG_IGN could be inherited
    code = subprocess.call(command)
    return code - 2**32 if code >= 2**31 else code  # Windows' codes are unsigned, and sys.exit takes a signed one


def use_servers_hash_seed() -> None:
    """Returns only in a process that has the seed. Its workers inherit it."""
    if sys.flags.ignore_environment:  # the new process reads these, so they must go
        for name in [name for name in os.environ if name.startswith("PYTHON")]:
            del os.environ[name]
    os.environ["PYTHONHASHSEED"] = "0"
    if not sys.flags.hash_randomization:
        return
    command = [sys.executable, *_pythons_arguments()]
    if _CAN_EXEC:
        os.execv(sys.executable, command)
    sys.exit(_exit_code_of(command))
