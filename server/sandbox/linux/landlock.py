"""Landlock: which files a process may open. See landlock(7)."""

import errno
import os
import site
import stat
import struct
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import agent_sdk
import sample_agents
from server.sandbox.linux.kernel import call

# The same numbers on every architecture that matters.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_PATH_BENEATH = 1
_READ_FILE, _READ_DIR = 1 << 2, 1 << 3

_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo")
_FILES = ("/etc/ld.so.cache", "/dev/null", "/dev/urandom")


def version() -> int:
    """0 where the kernel lacks Landlock or has it switched off."""
    try:
        return call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def shared_paths() -> list[Path]:
    """What every agent may read. Not `sys.path`: an editable install puts the whole checkout there."""
    python = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *site.getsitepackages()]
    python += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    python += (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)  # conda keeps its own time zones
    python = [path for path in python if path]
    paths = {
        Path(path).resolve() for path in (*python, *agent_sdk.__path__, *sample_agents.__path__, *_SYSTEM, *_FILES)
    }
    return sorted(path for path in paths if path.exists() and not paths.intersection(path.parents))


def _ruleset(abi: int) -> int:
    rights = {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)
    tcp, signals_and_sockets = (3 if abi >= 4 else 0), (3 if abi >= 6 else 0)
    handled = struct.pack("QQQ", (1 << rights) - 1, tcp, signals_and_sockets)
    try:
        return call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    except OSError as error:
        # Some RHEL 9 kernels report version 6 and refuse its scopes. Seccomp denies signals and sockets anyway.
        if error.errno == errno.EINVAL and abi >= 6:
            return _ruleset(5)
        raise


def restrict(readable: Iterable[str], abi: int) -> None:
    """Forbid every access that this kernel can, except reading these paths."""
    ruleset = _ruleset(abi)
    for path in readable:
        descriptor = os.open(path, os.O_PATH)
        allowed = _READ_FILE | (_READ_DIR if stat.S_ISDIR(os.fstat(descriptor).st_mode) else 0)
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, descriptor), 0)
        os.close(descriptor)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
