"""Running Dask's scheduler, and a machine's workers."""

import asyncio
import logging
import multiprocessing
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import dask
from distributed import Scheduler, Worker

from agent_sdk.client.http import is_loopback
from agent_sdk.core.errors import UsageError
from server.logs import start_logging
from server.play.pools.cluster.security import Endpoint
from server.sandbox.worker.process import prepare_worker, unconfined

logger = logging.getLogger(__name__)

# Dask opens an HTTP port even with the dashboard off. It gets no routes and loopback, and is closed once it is up.
_NO_HTTP: dict[str, Any] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": "60s",
}


def _without_traceback(record: logging.LogRecord) -> bool:
    """A lost connection is routine, as is giving up on it, and needs only a line."""
    if record.exc_info and isinstance(error := record.exc_info[1], OSError | asyncio.CancelledError):
        record.msg, record.args = f"{record.getMessage()} {error!r}".strip(), ()
        record.exc_info = record.exc_text = None
    return True


def configure_dask() -> None:
    dask.config.set(_SETTINGS)
    for part in ("client", "core", "scheduler", "worker"):
        logging.getLogger(f"distributed.{part}").addFilter(_without_traceback)
    for name in ("distributed", "tornado.application"):
        logging.getLogger(name).handlers.clear()  # Dask's own, which aren't JSON
        logging.getLogger(name).propagate = True
        logging.getLogger(name).setLevel(logging.WARNING)


def run_scheduler(endpoint: Endpoint, ready: Callable[[str], None]) -> None:
    async def serve() -> None:
        place = {"host": endpoint.host, "port": endpoint.port, "protocol": endpoint.protocol}
        try:
            scheduler = await Scheduler(**place, security=endpoint.security(), **_NO_HTTP)
        except RuntimeError as error:
            raise UsageError(f"can't listen on {endpoint.address}: {error.__cause__ or error}") from None
        scheduler.http_server.stop()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        ready(scheduler.address)
        await stop.wait()
        await scheduler.close()

    stop = asyncio.Event()
    configure_dask()
    asyncio.run(serve())


def _work(endpoint: Endpoint, scratch: str, unsafe: bool) -> None:
    async def serve() -> None:
        worker = await Worker(
            endpoint.address,
            host=endpoint.host if is_loopback(endpoint.host) else None,
            protocol=endpoint.protocol,
            security=endpoint.security(),
            nthreads=1,
            memory_limit=0,  # agents' memory is in other processes, and capped there
            local_directory=scratch,
            death_timeout=60,
            **_NO_HTTP,
        )
        worker.http_server.stop()
        logger.info("worker joined", extra={"scheduler": endpoint.address})
        await worker.finished()

    prepare_worker()
    if unsafe:
        unconfined.set()
    start_logging()
    configure_dask()
    try:
        asyncio.run(serve())
    except (OSError, RuntimeError) as error:
        logger.warning("can't join the scheduler at %s: %s", endpoint.address, error.__cause__ or error)


def run_workers(endpoint: Endpoint, count: int, *, unsafe: bool) -> None:
    """Until interrupted. A Dask worker ends when it loses its scheduler, so each is started again, to rejoin."""
    context = multiprocessing.get_context("spawn")
    processes: list[BaseProcess] = []
    with tempfile.TemporaryDirectory(prefix="arena-worker-") as scratch, suppress(KeyboardInterrupt):
        try:
            while True:
                processes = [process for process in processes if process.is_alive()]
                while len(processes) < count:
                    process = context.Process(target=_work, args=(endpoint, scratch, unsafe))
                    process.start()
                    processes.append(process)
                time.sleep(1)
        finally:
            for each in processes:
                each.kill()  # Dask gives its game to another worker
                each.join()
