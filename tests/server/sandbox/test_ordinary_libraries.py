"""What students' libraries do behind the scenes works, and what can't work is explained."""

import dbm.dumb
import fcntl
import io
import shelve
import sqlite3
import sysconfig
from contextlib import closing

import pytest

from server.sandbox.child import refusals
from server.sandbox.linux import landlock
from server.sandbox.support import SandboxOptions
from server.sandbox.worker.batch import play_on
from server.sandbox.worker.launcher import Launcher
from tests.server.sandbox.jobs import agent, job_for, play

QUERY = ".execute('select n from t').fetchone()[0])"

WORKS = {
    "sqlite3": "import sqlite3; print(sqlite3.connect('plain.db')" + QUERY,
    "sqlite3, read-only": "import sqlite3; print(sqlite3.connect('file:plain.db?mode=ro', uri=True)" + QUERY,
    "sqlite3, as advised": "import sqlite3; print(sqlite3.connect('file:wal.db?immutable=1', uri=True)" + QUERY,
    "shelve": "import shelve; print(shelve.open('native', 'r')['n'])",
    "shelve, portable": "import shelve; print(shelve.open('dumb')['n'])",
    "pyplot": "import io, matplotlib.pyplot as p; p.plot([1, 2]); p.savefig(io.BytesIO()); print(42)",
    "joblib": "import joblib as j; print(sum(j.Parallel(2)(j.delayed(abs)(n) for n in (-40, 2))))",
    "time zones": "import datetime as d, zoneinfo as z; print(41 + z.ZoneInfo('CET').utcoffset(d.datetime(2020, 1, 1))"
    ".seconds // 3600)",
    "the temporary folder's name": "import tempfile; os.makedirs(tempfile.gettempdir(), exist_ok=True); print(42)",
}

# Each gives the mean of 40 and 44.
SCIKIT_LEARN = {
    "KMeans": "print(cluster.KMeans(2, init=[[0], [40]]).fit(X).cluster_centers_.max().round(6))",
    "neighbours": "print(*neighbors.KNeighborsRegressor(2, algorithm='brute').fit(X, y).predict([[41]]))",
    "n_jobs": "forest = ensemble.RandomForestRegressor(2, bootstrap=False, max_depth=1, n_jobs=2)\n"
    "print(*forest.fit(X, y).predict([[41]]))",
}

REFUSED = {
    "open": ("open('log.txt', 'w')", refusals.WRITE),
    "devnull": ("open(os.devnull, 'w')", refusals.WRITE),
    "mkdir": ("os.mkdir('out')", refusals.WRITE),
    "temporary file": ("import tempfile; tempfile.TemporaryFile()", refusals.WRITE),
    "temporary folder": ("import tempfile; tempfile.mkdtemp()", refusals.WRITE),
    "np.save": ("import numpy; numpy.save('w', [1])", refusals.WRITE),
    "logging": ("import logging; logging.FileHandler('log')", refusals.WRITE),
    "a new shelf": ("import shelve; shelve.open('new')", refusals.WRITE),
    "wrapped by a library": ("import shutil; shutil.copytree('.', 'copy')", refusals.WRITE),
    "wrapped by the agent": ("try: open('a', 'w')\nexcept OSError as e: raise ValueError('no') from e", refusals.WRITE),
    "insert": ("import sqlite3; sqlite3.connect('plain.db').execute('insert into t values (1)')", refusals.DATABASE),
    "WAL": ("import sqlite3; print(sqlite3.connect('wal.db')" + QUERY, refusals.DATABASE),
    "read": ("os.listdir('..')", refusals.READ),
    "subprocess": ("import subprocess; subprocess.run(['true'])", refusals.PROCESS),
    "Pool": ("import multiprocessing; multiprocessing.Pool(1)", refusals.PROCESS),
    "executor": ("from concurrent.futures import ProcessPoolExecutor as P; P(1).submit(abs, 1)", refusals.PROCESS),
    "fork": ("os.fork()", refusals.PROCESS),
    "socket": ("import socket; socket.socket()", refusals.SOCKET),
    "asyncio": ("import asyncio; asyncio.new_event_loop()", refusals.SOCKET),
    "signal": ("os.kill(os.getpid(), 0)", refusals.SIGNAL),
    "anything else": ("os.setsid()", refusals.OTHER),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, mode in (("plain.db", "delete"), ("wal.db", "wal")):
        with closing(sqlite3.connect(folder / name)) as database:
            database.executescript(f"pragma journal_mode={mode}; create table t (n); insert into t values (42)")
    with shelve.open(str(folder / "native")) as native, shelve.Shelf(dbm.dumb.open(folder / "dumb")) as dumb:
        native["n"] = dumb["n"] = 42
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("work", WORKS)
def test_it_works_without_a_warning(launcher, files, work):
    assert play(launcher, WORKS[work], files) == (None, "42\n")


@pytest.mark.parametrize("attempt", REFUSED)
def test_a_refusal_names_its_rule(launcher, files, attempt):
    body, rule = REFUSED[attempt]
    fault, _ = play(launcher, body, files)
    assert fault.where == f"agent.py:{5 + len(body.splitlines()) - 1}"
    assert fault.message.endswith(rule)


def test_a_refusal_at_import_names_its_rule(launcher):
    fault, _ = play_on(launcher, job_for(["open('log', 'w')\n" + agent(), agent()]))[0].played.feedback[0]
    assert fault.where == "agent.py:1"
    assert fault.message.endswith(refusals.WRITE)


def test_a_refusal_that_the_agent_handled_is_not_blamed_for_its_next_error(launcher):
    fault, _ = play(launcher, "try: open('log', 'w')\nexcept OSError: 1 / 0")
    assert fault.message == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize("lock", ["flock", "lockf"])
def test_an_agent_holds_no_real_lock(launcher, lock):
    """A real one would be refused, since this process holds the file."""
    job = job_for(
        [agent(f"import fcntl; fcntl.{lock}(open('own'), fcntl.LOCK_SH | fcntl.LOCK_NB)")] * 2, files={"own": b""}
    )
    digest = job.batch[0].seats[0].digest
    with (launcher.unpacked.take([digest], job.archives)[digest].folder / "own").open("w") as held:
        getattr(fcntl, lock)(held, fcntl.LOCK_EX)
        assert [seat.faults for seat in play_on(launcher, job)[0].played.seats] == [0, 0]


@pytest.mark.parametrize("work", SCIKIT_LEARN)
def test_scikit_learn_fits_and_predicts_without_a_warning(launcher, work):
    body = "from sklearn import cluster, ensemble, neighbors\nX, y = [[0], [40], [44]], [0, 40, 44]\n"
    assert play(launcher, body + SCIKIT_LEARN[work]) == (None, "42.0\n")


def test_torch_loads_and_learns_without_a_warning(launcher):
    """torch is too large for the dev group. One step of 0.5 down the slope of (w - 42)^2 ends at 42."""
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(40.0), saved := io.BytesIO())
    body = "import torch; w = torch.load('w.pt').requires_grad_(); ((w - 42) ** 2).backward()\n"
    body += "torch.optim.SGD([w], lr=0.5).step(); print(w.item(), torch.backends.cpu.get_cpu_capability())"
    expected = f"42.0 {torch.backends.cpu.get_cpu_capability()}\n"
    assert play(launcher, body, {"w.pt": saved.getvalue()}) == (None, expected)


def test_native_libraries_find_their_variables_and_may_ask_for_cores(launcher):
    body = "get = ctypes.CDLL(None).getenv; get.restype = ctypes.c_char_p; print(get(b'KMP_TOPOLOGY_METHOD'))"
    assert play(launcher, body + "; os.sched_setaffinity(0, os.sched_getaffinity(0))") == (None, "b'flat'\n")


def test_a_missing_file_is_named_as_the_student_knows_it(launcher):
    fault, _ = play(launcher, "open(os.path.dirname(__file__) + '/weights.npy')")
    assert fault.message == "FileNotFoundError: [Errno 2] No such file or directory: 'weights.npy'"


def test_the_time_zones_that_python_was_built_with_are_readable(monkeypatch, tmp_path):
    monkeypatch.setitem(sysconfig.get_config_vars(), "TZPATH", str(tmp_path))
    assert tmp_path in landlock.shared_paths()


def test_a_preloaded_joblib_starts_no_process(sandbox):
    with Launcher(SandboxOptions(preload=("joblib",))) as launcher:
        assert play(launcher, WORKS["joblib"]) == (None, "42\n")
