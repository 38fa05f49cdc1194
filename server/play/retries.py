"""Trying again when the platform fails."""

import logging
import threading

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from server.sandbox.errors import RETRIES, RunStopped
from server.store.database import cause_of

logger = logging.getLogger(__name__)


def _log(state: RetryCallState) -> None:
    if state.outcome and isinstance(error := state.outcome.exception(), Exception):
        logger.warning("trying again: %s", cause_of(error))


def retrying(failure: type[Exception], stop: threading.Event, *, pause: float) -> Retrying:
    """Call it with a function and its arguments. The last failure is raised as it is."""

    def sleep(seconds: float) -> None:
        if stop.wait(seconds):
            raise RunStopped

    return Retrying(
        sleep=sleep,
        stop=stop_after_attempt(1 + RETRIES),
        wait=wait_fixed(pause),
        retry=retry_if_exception_type(failure),
        before_sleep=_log,
        reraise=True,
    )
