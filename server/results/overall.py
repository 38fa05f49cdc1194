"""The overall table: all games among the latest run's agents, with the same code, settings and rules."""

import hashlib
import json
from collections.abc import Sequence

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from agent_sdk.core.game import Game
from agent_sdk.games.registry import fingerprint
from agent_sdk.tournament.standings import Identity, Standing, Tally
from server.course.competitions import seat_limits
from server.results.pooling import PooledScores
from server.store.models import Competition, OverallTable, Participant, Run, Submission
from server.store.queries import finished_in
from server.wire.competitions import Limits
from server.wire.runs import Pooled

Ranks = Sequence[int | None]
"""A rank, and the two ends of its range."""


def moved(now: Ranks, before: Ranks | None) -> int:
    """Places gained, if that is more than luck could do: the two ranges have no rank in common."""
    if before is None or None in (*now, *before):
        return 0
    (rank, low, high), (was, was_low, was_high) = ([each or 0 for each in ranks] for ranks in (now, before))
    return was - rank if high < was_low or low > was_high else 0


def _code_in(session: Session, run_id: int) -> dict[str, str]:
    """What each agent is, by its key, in the field's order. A house bot's key says which bot it is."""
    field = (
        select(Participant.key, Submission.digest, Submission.main)
        .outerjoin(Submission)
        .where(Participant.run_id == run_id)
    )
    return {key: f"{digest} {main}" for key, digest, main in session.execute(field.order_by(Participant.position))}


def field_digest(session: Session, run: Run, game: Game) -> str:
    """The same for two runs only if their games measure the same thing."""
    limits = seat_limits(Limits.model_validate(run.limits))
    rules = game.spec.settings, game.rules_version, fingerprint(type(game)), repr(limits)
    return hashlib.sha256(json.dumps([list(_code_in(session, run.id).items()), rules]).encode()).hexdigest()


def overall_table_for(session: Session, competition: Competition, game: Game) -> OverallTable | None:
    """The competition's table, if it was played under today's settings, rules and limits."""
    if (table := session.get(OverallTable, competition.id)) is None:
        return None
    run = session.get_one(Run, table.run_id)
    then, today = (seat_limits(Limits.model_validate(each.limits)) for each in (run, competition))
    return table if then == today and table.field == field_digest(session, run, game) else None


def pooled_field(session: Session, table: OverallTable) -> list[Identity]:
    field = select(Participant.key, Participant.name, Participant.bot, Participant.baseline).where(
        Participant.run_id == table.run_id
    )
    return [Identity(*row) for row in session.execute(field.order_by(Participant.position))]


def pooled_standings(session: Session, table: OverallTable) -> list[Standing]:
    return PooledScores.unpack(table.scores).standings(pooled_field(session, table))


def add_games(table: OverallTable, tally: Tally) -> None:
    scores = PooledScores.unpack(table.scores)
    scores.add(tally)
    table.scores = scores.pack()


def pool_run(session: Session, run: Run, game: Game, tally: Tally) -> None:
    """Add a run that has just finished. If its field is new, the table starts again."""
    digest, code = field_digest(session, run, game), _code_in(session, run.id)
    table = session.get(OverallTable, run.competition_id, with_for_update=True)
    if table is None:
        table = OverallTable(competition_id=run.competition_id)
    else:
        table.ranks_before = {
            row.id: [row.rank, row.rank_low, row.rank_high] for row in pooled_standings(session, table)
        }
        earlier = _code_in(session, table.run_id)
        table.newcomers = [key for key in code if earlier.get(key) != code[key]]
    if table.field != digest:
        table.field, table.first_run_id, table.runs, table.extra_games = digest, run.id, 0, 0
        table.scores = PooledScores.empty(len(code)).pack()
    table.run_id, table.extra_seconds = run.id, 0.0
    session.add(table)
    # A run that repeats a seed has the same luck, so its games must not count twice.
    pooled = finished_in(run.competition_id) & ~Run.aside & Run.id.between(table.first_run_id, run.id - 1)
    if not session.scalar(select(exists().where(pooled, Run.seed == run.seed))):
        add_games(table, tally)
        table.runs += 1


def overall_rows(session: Session, table: OverallTable) -> list[Pooled]:
    return [
        Pooled(
            **vars(row),
            runs=table.runs,
            extra_games=table.extra_games,
            new=row.id in table.newcomers and not row.bot,
            moved=moved((row.rank, row.rank_low, row.rank_high), table.ranks_before.get(row.id)),
        )
        for row in pooled_standings(session, table)
    ]
