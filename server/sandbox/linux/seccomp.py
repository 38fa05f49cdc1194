"""The seccomp allow-list, compiled by libseccomp. A system call with no rule fails with EPERM."""

import ctypes
import errno
import os
import signal
import struct

from server.sandbox.linux.kernel import PR_SET_SECCOMP, call, prctl

_ALLOW = 0x7FFF0000
_ERRNO = 0x00050000
_PRETEND = _ERRNO | 0  # the call is skipped, and seems to succeed
_KILL_PROCESS = 0x80000000
_MASKED_EQUAL = 7
_MODE_FILTER = 2
_OPTIMIZE, _BINARY_TREE = 8, 2
_CLONE_THREAD = 0x10000
_INT = 0xFFFFFFFF

_PLAIN = """
    read readv pread64 write writev lseek close dup dup2 dup3 getdents64 getcwd chdir
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list set_tid_address rseq membarrier sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep select pselect6 poll ppoll
    getpid getppid gettid getuid geteuid getgid getegid getrandom uname sysinfo umask
"""


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("op", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def library() -> ctypes.CDLL:
    """Raises OSError where libseccomp isn't installed."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    return seccomp


def _rules() -> list[tuple[int, str, tuple[int, int, int] | None]]:
    """Each is an action, a system call, and perhaps (argument, mask, value) for the calls that it applies to."""
    import fcntl
    import termios

    changing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC  # before Linux 6.2, Landlock lets O_TRUNC through
    # Not F_SETOWN and its like, which would aim SIGIO at another process.
    commands = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC)
    return [
        *((_ALLOW, name, None) for name in _PLAIN.split()),
        (_ALLOW, "open", (1, changing, 0)),
        (_ALLOW, "openat", (2, changing, 0)),
        (_ALLOW, "clone", (0, _CLONE_THREAD, _CLONE_THREAD)),
        (_ERRNO | errno.ENOSYS, "clone3", None),  # its flags can't be seen; this makes libc fall back on clone
        (_ALLOW, "prlimit64", (2, 2**64 - 1, 0)),  # reading limits, not setting them
        *((_ALLOW, "fcntl", (1, _INT, command)) for command in commands),
        *((_ALLOW, "ioctl", (1, _INT, request)) for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX)),
        # sqlite3 and dbm lock a file even to read it. Nothing here changes, so no lock is needed, and a real one
        # on a shared file would let agents talk to each other or hold up another program.
        (_PRETEND, "flock", None),
        *((_PRETEND, "fcntl", (1, _INT, command)) for command in (fcntl.F_SETLK, fcntl.F_SETLKW)),
        (_PRETEND, "sched_setaffinity", None),  # LLVM's OpenMP aborts if this fails
        # abort() signals its own thread, and crashes if it can't. No signal is sent: the caller ends, by SIGSYS.
        (_KILL_PROCESS, "tgkill", (2, _INT, signal.SIGABRT)),
        (_KILL_PROCESS, "tkill", (1, _INT, signal.SIGABRT)),
    ]


def _compile() -> bytes:
    seccomp = library()
    context = ctypes.c_void_p(seccomp.seccomp_init(_ERRNO | errno.EPERM))
    # As it loads a filter, the kernel runs it for every call there is. A tree is quicker to run than a list.
    seccomp.seccomp_attr_set(context, _OPTIMIZE, _BINARY_TREE)  # before libseccomp 2.5 it fails, which does no harm
    for action, name, condition in _rules():
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        if number < 0:  # this architecture has no such call
            continue
        comparison = condition and ctypes.byref(_Comparison(condition[0], _MASKED_EQUAL, *condition[1:]))
        if failure := seccomp.seccomp_rule_add_array(context, action, number, int(bool(condition)), comparison):
            raise OSError(-failure, f"libseccomp refused the rule for {name}")
    with os.fdopen(call("memfd_create", b"filter", 0), "w+b") as file:  # conda's `os` lacks this function
        if failure := seccomp.seccomp_export_bpf(context, file.fileno()):
            raise OSError(-failure, "libseccomp couldn't compile the filter")
        seccomp.seccomp_release(context)
        file.seek(0)
        return file.read()


class Filter:
    """Made once, and loaded by each child."""

    def __init__(self) -> None:
        program = _compile()
        self._instructions = ctypes.create_string_buffer(program, len(program))
        self._header = struct.pack("HP", len(program) // 8, ctypes.addressof(self._instructions))

    def load(self) -> None:
        prctl(PR_SET_SECCOMP, _MODE_FILTER, self._header)
