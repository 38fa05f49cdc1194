"""Conditions that several queries share."""

from sqlalchemy import ColumnElement

from server.store.models import Run


def finished_in(competition_id: int) -> ColumnElement[bool]:
    """The runs of a competition that have standings."""
    return (Run.competition_id == competition_id) & (Run.status == "finished")
