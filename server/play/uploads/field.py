"""Who plays in an upload run, and the job that plays one of their games."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.samples import house_bots
from agent_sdk.core.game import Game
from agent_sdk.tournament.dealing import Fixture
from agent_sdk.tournament.standings import Identity
from server.course.competitions import seat_limits
from server.course.teams import in_play
from server.course.uploads.baselines import playing_baselines
from server.course.uploads.versions import graded_versions, playing_versions
from server.sandbox.worker.jobs import Code, GameJob, Seating, pack_game
from server.schedule.rerun import repeated_field
from server.store.models import Participant, Run, Submission
from server.wire.competitions import Limits

_FORFEIT = Fault("forfeit", "not played, because the agent ran out of time in every game of an earlier deal")


def todays_field(session: Session, competition_id: int) -> list[Participant]:
    return _field(session, competition_id, playing_versions(session, competition_id))


def _field(session: Session, competition_id: int, versions: Mapping[int, Submission]) -> list[Participant]:
    """These versions of the students', and then the baselines."""
    entrants = session.scalars(in_play(competition_id))
    students = [
        Participant(
            entrant_id=entrant.id, submission_id=version.id, key=entrant.key, name=version.name, bot=entrant.bot
        )
        for entrant in entrants
        if (version := versions.get(entrant.id))
    ]
    return students + [
        Participant(
            entrant_id=each.entrant.id,
            submission_id=each.version.id,
            key=each.entrant.key,
            name=each.name,
            bot=True,
            baseline=True,
        )
        for each in playing_baselines(session, competition_id)
    ]


def submitted_field(session: Session, run: Run) -> list[Participant]:
    if run.rerun_of:
        return repeated_field(session, run.rerun_of)
    competition = run.competition
    versions = graded_versions(session, competition) if run.final else playing_versions(session, competition.id)
    return [
        participant
        for participant in _field(session, competition.id, versions)
        if participant.baseline or participant.entrant_id not in run.left_out
    ]


class HostedField:
    """Agents by position, followed by the house bots for spare seats."""

    def __init__(self, game: Game, limits: Limits, identities: list[Identity], agents: Sequence[Code | str]) -> None:
        """Each agent is uploaded code, or the name of a house bot."""
        spares = [bot.name for bot in house_bots(game, game.players - 1)]
        self.identities = identities
        self._names = [each.name for each in identities] + spares
        self._agents = [*agents, *spares]
        self._game, self._limits = pack_game(game), seat_limits(limits)

    @classmethod
    def of_run(cls, session: Session, run: Run, game: Game) -> "HostedField":
        query = (
            select(Participant, Submission.digest, Submission.main)
            .outerjoin(Submission)
            .where(Participant.run_id == run.id)
        )
        rows = session.execute(query.order_by(Participant.position)).all()
        identities = [
            Identity(participant.key, participant.name, participant.bot, participant.baseline)
            for participant, _, _ in rows
        ]
        agents = [Code(digest, main) if digest else participant.name for participant, digest, main in rows]
        return cls(game, Limits.model_validate(run.limits), identities, agents)

    def job(self, fixture: Fixture, forfeiting: Collection[int]) -> GameJob:
        """One game, in which each agent has a new process."""
        return self.batch_job([(fixture, forfeiting)])

    def batch_job(self, games: Iterable[tuple[Fixture, Collection[int]]]) -> GameJob:
        """Each game comes with the positions that forfeit it."""
        return GameJob(self._game, [self._seating(*each) for each in games], self._limits)

    def _seating(self, fixture: Fixture, forfeiting: Collection[int]) -> Seating:
        seats = [_FORFEIT if at in forfeiting else self._agents[at] for at in fixture.positions]
        return Seating(fixture, seats, [self._names[at] for at in fixture.positions])
