"""What nothing needs once submissions are gone."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from server.store.models import Archive, Submission


def drop_unused_archives(session: Session) -> None:
    """The same files are kept once for all who sent them."""
    session.execute(delete(Archive).where(Archive.digest.not_in(select(Submission.digest))))
