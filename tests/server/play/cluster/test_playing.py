"""Trials and runs on a real scheduler and real workers."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from server.play.pools.cluster.certificates import make_certificates
from server.play.pools.cluster.pool import ClusterPool
from server.play.pools.cluster.security import Endpoint
from tests.server.play.cluster.nodes import family, scheduler_process, stop_cleanly, worker_process
from tests.server.sandbox.jobs import agent, job_for, over
from tests.support.gates import PATIENT, Gate
from tests.support.processes import thinking
from tests.support.servers import free_port, server_process, server_thread, until
from tests.support.uploads import create, enter, needs_sandbox, send, source, unpacked

pytestmark = needs_sandbox


def test_the_standings_are_the_same_wherever_and_however_a_run_is_played(tmp_path):
    data, port, tls = tmp_path / "data", free_port(), ("--tls", str(tmp_path / "tls"))
    make_certificates(tmp_path / "tls")

    gate = Gate(tmp_path)

    @contextmanager
    def half_way():
        with gate.closed():
            run = course.start(seed=7)
            gate.let_pass_until(lambda: course.get(f"/runs/{run}")["played"] >= 3)
            yield
            assert course.get(f"/runs/{run}")["played"] < 12
        assert course.ended(run)["standings"] == expected

    with ExitStack() as stack:
        scheduler = stack.enter_context(scheduler_process(tmp_path, port, *tls))
        worker = stack.enter_context(worker_process(tmp_path, port, *tls))
        with server_thread(data, workers=1) as course:
            create(course, games=12, limits=PATIENT)
            enter(course, "ann", gate.line), enter(course, "bob"), enter(course, "cy")
            expected = course.run(seed=7)["standings"]
        assert [(row["games"], row["faults"]) for row in expected] == [(12, 0)] * 3
        assert len({row["mean"] for row in expected}) == 3

        course = stack.enter_context(server_process(data, "--scheduler", f"tls://127.0.0.1:{port}", *tls))
        assert course.run(seed=7)["standings"] == expected
        assert len(family(course)) == 1  # so the server played none of it

        (playing,) = [child for child in family(worker)[0].children() if child.children()]
        with half_way():
            playing.kill()
        worker.joined(2)

        with half_way():
            scheduler.process.kill()
            scheduler.process.wait()
            scheduler = stack.enter_context(scheduler_process(tmp_path, port, *tls))
        worker.joined(3)

        assert send(course, course.entrant("zelda"), source(secret := secrets.token_hex(8))).json()["playing"]
        assert unpacked(secret)
        course.call("DELETE", "/people/zelda")
        assert not unpacked(secret)

        for node in (course, worker, scheduler):
            stop_cleanly(node)


def test_each_worker_decides_on_its_own_confinement(tmp_path):
    port, private = free_port(), tmp_path / "private.txt"
    private.write_text("for staff")
    reader = source("reader", f"open({str(private)!r}).close()")

    def trial(server_flags, worker_flags):
        with (
            worker_process(tmp_path, port, *worker_flags) as worker,
            server_process(tmp_path / f"data{len(server_flags)}", f"--scheduler=127.0.0.1:{port}", *server_flags) as c,
        ):
            worker.joined()
            create(c)
            return send(c, c.entrant("ann"), reader).json()

    with scheduler_process(tmp_path, port):
        confined = trial(["--unsafe-no-sandbox"], [])
        assert confined["verdict"] == "rejected"
        assert "PermissionError" in str(confined)
        assert trial([], ["--unsafe-no-sandbox"])["verdict"] == "accepted"


def test_all_stop_cleanly_while_the_scheduler_is_away(tmp_path):
    port = free_port()
    with (
        scheduler_process(tmp_path, port) as scheduler,
        worker_process(tmp_path, port) as worker,
        server_process(tmp_path / "data", "--scheduler", f"127.0.0.1:{port}") as course,
    ):
        worker.joined()
        create(course)
        enter(course, "ann")
        stop_cleanly(scheduler)
        run = course.start()
        until(lambda: "waiting for the cluster's scheduler" in course.log.read_text())
        assert course.get(f"/runs/{run}")["status"] == "running"
        stop_cleanly(worker)
        stop_cleanly(course)


def test_a_batch_keeps_its_children_on_a_worker_and_gives_way_when_asked(tmp_path):
    port, gate, stop = free_port(), Gate(tmp_path), threading.Event()
    waits = f"threading.Timer(60, int).start()\n{gate.line.replace('        ', '')}"
    with (
        scheduler_process(tmp_path, port),
        worker_process(tmp_path, port) as worker,
        closing(ClusterPool(Endpoint.read(f"127.0.0.1:{port}", "server", None))) as pool,
        ThreadPoolExecutor(1) as thread,
    ):
        outcomes = pool.play(over(job_for([agent("print(os.getpid())")] * 2), "abc"), stop)
        assert len(outcomes) == 3
        assert len({output for each in outcomes for _, output in each.played.feedback.values()}) == 2
        with gate.closed():
            batch = thread.submit(pool.play, over(job_for([agent(waits), agent()]), "abc"), stop)
            until(lambda: thinking(family(worker)[0]))
            pool.give_way()
            asked_at = "__import__('sys').modules['server.sandbox.worker.process']._give_way_before.value"
            until(lambda: all(pool._client.run(eval, asked_at, {}).values()))
        assert len(batch.result()) == 1
