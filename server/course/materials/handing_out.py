"""Reading a competition's materials. A game's definition is never among them."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent_sdk.agents.samples import starter_of
from agent_sdk.core.text import show
from agent_sdk.games.origins import source_of
from server.course.competitions import get_competition, kind_or_default, require_game
from server.course.errors import NotFound
from server.course.materials.game_source import game_source
from server.course.materials.installing import install_command
from server.markup.handouts import for_students
from server.store.models import Attachment
from server.wire.materials import AttachedFile, Materials, file_name_problem


def attached_files(session: Session, competition_id: int) -> list[AttachedFile]:
    size = func.length(Attachment.content).label("size")
    files = select(Attachment.path, size, Attachment.digest, Attachment.linked).filter_by(competition_id=competition_id)
    return [
        AttachedFile(**row) for row in session.execute(files.order_by(Attachment.path, Attachment.linked)).mappings()
    ]


def attached_file(session: Session, name: str, path: str) -> bytes:
    stored = select(Attachment.content).filter_by(competition_id=get_competition(session, name).id)
    content = None if file_name_problem(path) else session.scalar(stored.filter_by(path=path).limit(1))
    if content is None:
        raise NotFound(f"{name} has no file {show(path)}")
    return content


def materials_of(session: Session, name: str, install: str | None) -> Materials:
    """`install` is the server's ARENA_INSTALL."""
    competition = get_competition(session, name)
    kind = kind_or_default(competition.terms["kind"])
    return Materials(
        competition=competition.name,
        install=install_command(install),
        game_source=game_source(kind),
        starter=competition.starter or starter_of(kind) or None,
        own_starter=competition.starter is not None,
        handout=competition.handout and for_students(competition.handout),
        files=attached_files(session, competition.id),
        rubric=competition.rubric,
    )


def game_file(session: Session, name: str) -> tuple[str, bytes]:
    """Its name and its code as the server plays it. The file on the server's disk may have been edited since."""
    source = game_source(require_game(get_competition(session, name).terms))
    if source is None or source.file is None:
        raise NotFound(f"{name} has no game file: its game is {'a package' if source else 'built in'}")
    return source.file, source_of(source.fingerprint)
