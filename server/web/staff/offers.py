"""Whether a page may offer a step's button."""

from typing import Any

from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError
from server.course.steps import Step
from server.wire.steps import without_commands


def objection(session: Session, step: Step[Any]) -> str | None:
    """Why the step would be refused, whoever asked. It takes no lock, so a page that updates itself may call it."""
    try:
        step.preview(session)
    except ArenaError as error:
        return without_commands(str(error))
    return None
