"""Whom a practice is played against."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.samples import house_bots
from agent_sdk.core.game import Game
from agent_sdk.tournament.standings import Identity, Standing
from server.course.competitions import game_of
from server.course.uploads.versions import playing_versions
from server.play.uploads.field import HostedField, todays_field
from server.results.overall import overall_table_for, pooled_standings
from server.sandbox.worker.jobs import Code
from server.store.models import OverallTable, Participant, Practice, Submission
from server.wire.competitions import Limits

_UNCHANGED_SHARE = 0.75
"""Once more of the class than the rest of this has changed, the overall table says too little about today's."""


@dataclass(frozen=True)
class PracticeField:
    """Today's field, with the student first. Positions are the same for the candidate and the version."""

    game: Game
    identities: list[Identity]
    candidate: HostedField
    playing: HostedField | None
    """The same object as `candidate`, if it is the same code."""
    version: int | None
    known: dict[int, Standing]
    """By position, the overall table's rows that still hold."""
    hanging: set[int]
    """The positions of those who forfeited in the latest run, with the same code."""

    @classmethod
    def gather(cls, session: Session, practice: Practice) -> "PracticeField":
        competition = practice.competition
        game, limits = game_of(competition.terms, competition.definition), Limits.model_validate(competition.limits)
        others = [each for each in todays_field(session, competition.id) if each.entrant_id != practice.entrant_id]
        codes = [_code_of(session.get_one(Submission, each.submission_id)) for each in others]
        bots = [bot.name for bot in house_bots(game, game.players - 1 - len(others))]
        identities = [
            Identity(practice.entrant.key, "you"),
            *(Identity(each.key, each.name, each.bot, bool(each.baseline)) for each in others),
            *(Identity("", name, bot=True) for name in bots),
        ]
        version = playing_versions(session, competition.id, practice.entrant_id).get(practice.entrant_id)
        own = [_code_of(practice), *([_code_of(version)] if version else [])]
        hosted = {code: HostedField(game, limits, identities, [code, *codes, *bots]) for code in own}
        known, hanging = {}, set()
        if table := overall_table_for(session, competition, game):
            rows = {row.id: row for row in pooled_standings(session, table)}
            unchanged = _unchanged(session, table, identities, codes)
            hanging = {at for at, participant in unchanged.items() if participant.forfeits_from is not None}
            if len(unchanged) >= _UNCHANGED_SHARE * max(len(others), len(rows) - 1):
                known = {at: rows[participant.key] for at, participant in unchanged.items() if not participant.baseline}
        known = {at: row for at, row in known.items() if row.margin is not None}
        playing = hosted[_code_of(version)] if version else None
        number = version.version if version else None
        return cls(game, identities, hosted[_code_of(practice)], playing, number, known, hanging)


def _code_of(holder: Submission | Practice) -> Code:
    return Code(holder.digest, holder.main)


def _unchanged(
    session: Session, table: OverallTable, identities: list[Identity], codes: list[Code]
) -> dict[int, Participant]:
    """By position, the places in the table's run of those who still have the same code."""
    played = (
        select(Participant, Submission.digest, Submission.main)
        .join(Submission)
        .where(Participant.run_id == table.run_id)
    )
    participants = {
        (participant.key, Code(digest, main)): participant for participant, digest, main in session.execute(played)
    }
    today = {at: (identities[at].id, code) for at, code in enumerate(codes, 1)}
    return {at: participants[agent] for at, agent in today.items() if agent in participants}
