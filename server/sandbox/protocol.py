"""What a worker, its helper and the helper's children agree on."""

QUESTIONS = 3
ANSWERS = 4
"""The child's descriptors for the protocol. 1 and 2 are a third pipe, for what the agent prints."""

READY = b"ready"
"""The child's first line. It comes after confinement and before any student's code, so it can be trusted."""

INTERRUPT = b"interrupt\n"
"""Sent in place of a signal to a child that has no helper, since Windows lacks SIGUSR1."""

PYTHON_OPTIONS = ("-P", "-B", "-X", "utf8")

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "KMP_TOPOLOGY_METHOD": "flat"}
"""Otherwise a library such as scipy starts a thread for each core, at the cost of the agent's limits.

The last keeps LLVM's OpenMP, which conda's numpy may use, from aborting when it can't read /proc/cpuinfo.
"""

ENVIRONMENT = ONE_THREAD | {
    "MALLOC_ARENA_MAX": "1",  # each further arena reserves 64 MB of an agent's memory
    "PYTHONHASHSEED": "0",
    "JOBLIB_MULTIPROCESSING": "0",  # a preloaded joblib would find that it can start processes, which agents can't
}


def code_folder(folder: object) -> str:
    """Where a submission's compiled code is: beside its files, so that it sees only what it sent."""
    return f"{folder}.code"
