"""Reading practices and their games."""

import zlib

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent_sdk.core.plain import adapter
from agent_sdk.referee.record import SeatView
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.errors import NotFound
from server.course.uploads.practices import allowance_of, get_practice
from server.course.uploads.submissions import why_no_upload
from server.results.anonymity import view_for
from server.store.models import Practice, PracticeGame, Submission, now
from server.wire.practice import Answer, PracticeDetail, PracticeGameInfo, PracticeInfo, PracticeList


def _ask_again_in(practice: Practice) -> int:
    """A fiftieth of the likely wait, since a class that asks every second slows the very games that it waits for."""
    waited = (now() - practice.created_at).total_seconds()
    left = waited * (1 - practice.progress) / max(practice.progress, 0.01)
    return min(10, max(1, round(left / 50)))


def _info(practice: Practice) -> PracticeInfo:
    columns = PracticeInfo.model_fields.keys() - Answer.model_fields.keys() - {"competition", "ask_again_in"}
    own = {name: getattr(practice, name) for name in columns} | {"ask_again_in": _ask_again_in(practice)}
    return PracticeInfo(competition=practice.competition.name, **own, **practice.answer)


def _game_info(game: PracticeGame) -> PracticeGameInfo:
    own = {name: getattr(game, name) for name in PracticeGameInfo.model_fields}
    return PracticeGameInfo(**own | {"id": f"p{game.id}"})


def list_practices(session: Session, name: str, entrant_id: int) -> PracticeList:
    own = session.scalars(select(Practice).where(Practice.entrant_id == entrant_id).order_by(Practice.id.desc()))
    practices = [_info(each) for each in own]
    return PracticeList(
        allowance=allowance_of(session, get_competition(session, name), entrant_id), practices=practices
    )


def _submitted_as(session: Session, practice: Practice) -> int | None:
    same = select(func.max(Submission.version)).where(
        Submission.entrant_id == practice.entrant_id,
        Submission.digest == practice.digest,
        Submission.main == practice.main,
        Submission.verdict != "rejected",
    )
    return session.scalar(same)


def practice_detail(session: Session, caller: Caller, practice_id: int) -> PracticeDetail:
    practice = get_practice(session, caller, practice_id)
    games = select(PracticeGame).where(PracticeGame.practice_id == practice.id)
    kept = session.scalars(games.order_by(PracticeGame.fault.is_(None), PracticeGame.score, PracticeGame.id))
    return PracticeDetail(
        **dict(_info(practice)),
        kept=[_game_info(each) for each in kept],
        submitted_as=_submitted_as(session, practice),
        why_no_upload=why_no_upload(session, caller, practice.competition, practice.entrant),
        allowance=allowance_of(session, practice.competition, practice.entrant_id),
    )


def get_practice_game(session: Session, caller: Caller, game_id: int) -> PracticeGame:
    game = session.get(PracticeGame, game_id)
    if game is None:
        raise NotFound(f"there is no practice game p{game_id}; it may have been pruned")
    get_practice(session, caller, game.practice_id)
    return game


def view_in(caller: Caller, game: PracticeGame) -> SeatView:
    view: SeatView = adapter(SeatView).validate_json(zlib.decompress(game.view))
    return view_for(caller, view)
