"""Making a new competition like another. Its dates, runs and students' versions are not copied."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.game import Game
from server.course.auth.tokens import Caller
from server.course.competitions import game_of, get_competition
from server.course.roster.lineup import Lineup
from server.course.uploads.archives import Upload
from server.course.uploads.baselines import add_baseline, playing_baselines
from server.store.models import Archive, Competition, Membership, now
from server.wire.competitions import OPTIONS, Limits, NewCompetition


def request_like(session: Session, new: NewCompetition, like: str) -> tuple[NewCompetition, Game]:
    """The request, with the other competition's values for all that it doesn't give itself."""
    with about("like"):
        other = get_competition(session, like)
        if new.game_file or new.game not in (None, other.terms["id"]):
            raise UsageError(f"a competition like {like} plays its game, {other.terms['id']}; leave out the game")
    game = game_of(other.terms, other.definition, new.settings)
    given = {field: getattr(new, field) for field in new.model_fields_set}
    entry = given.get("entry", other.entry)
    takes = {
        "always": True,
        "never": False,
        "same entry": entry == other.entry,
        "same format": game.format == game_of(other.terms, other.definition).format,
    }
    copied = {
        name: value for name, value in other.options if takes[OPTIONS[name].copied] and OPTIONS[name].holds_for(entry)
    }
    if new.games or new.minutes:  # either takes the place of both
        copied |= {"games": None, "minutes": None}
    limits = Limits.model_validate(other.limits | new.limits.model_dump(exclude_unset=True))
    copied["opens"] = "never"  # it has no dates yet
    return new.model_copy(update=copied | given | {"limits": limits}), game


def copy_entrants(session: Session, caller: Caller, other: Competition, competition: Competition) -> Iterator[str]:
    """Its teams, its rubric and its baselines. Yields what staff should know."""
    session.flush()
    lineup = Lineup(session, competition)
    for each in session.scalars(select(Membership).filter_by(competition_id=other.id).order_by(Membership.person_id)):
        lineup.place(each.person, each.entrant.team, each.entrant.key)
    lineup.write()
    yield f"It has the settings, limits and teams of {other.name}, but none of its dates or extensions."
    if other.rubric and competition.entry == other.entry:
        competition.rubric = other.rubric
        yield "Its rubric is copied too."
    if competition.entry == "upload" and (baselines := playing_baselines(session, other.id)):
        for entrant, version in baselines:
            upload = Upload(session.get_one(Archive, version.digest).content, version.main, now())
            add_baseline(session, caller, competition, upload, entrant.team)
        yield f"These baselines are copied, and get a new trial: {', '.join(each.name for each in baselines)}."
