"""The staff steps that create and change a competition."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import inspect, select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.game import Game
from agent_sdk.core.text import one_line, show
from agent_sdk.games.registry import game_from_text, named_game
from server.course.auth.tokens import Caller
from server.course.calendar.dates import dates_in_new_zone, notes_on_dates, set_dates
from server.course.calendar.deadlines import extensions_in_new_zone, notes_on_deadline, windows_of
from server.course.calendar.drafts import opening_is_due, require_unentered, settle_draft
from server.course.calendar.slots import check_zone, five_fields
from server.course.competitions import (
    NAME,
    check_opponents,
    competition_info,
    default_limits,
    game_of,
    get_competition,
    plan_next_slot,
)
from server.course.copying import copy_entrants, request_like
from server.course.errors import Checks, Refusal
from server.course.roster.lineup import copy_roster
from server.course.steps import CompetitionStep, GradeNeutralStep
from server.course.teams import members
from server.store.database import Database
from server.store.models import Competition
from server.wire.competitions import CHANGEABLE, CompetitionChange, CompetitionInfo, CompetitionSaved, NewCompetition
from server.wire.option import Typed
from server.wire.steps import Effect, Preview
from server.wire.times import time_in
from server.wire.windows import Window

Warn = Callable[[CompetitionInfo], str | None]
"""What this server has to say about a competition, such as that its memory is too small."""

_NEED_NO_GAME = CompetitionChange.model_fields.keys() - {"games", "opponents"}


def _set_times(
    session: Session, competition: Competition, change: CompetitionChange, fields: set[str], checks: Checks
) -> None:
    old_zone = competition.timezone
    if "timezone" in fields and change.timezone != old_zone:
        with checks.field("timezone"):
            competition.timezone = check_zone(change.timezone)
    set_dates(session, competition, change, fields, old_zone, checks)
    if "closed" in fields:
        competition.closed = change.closed
    with checks.field("schedule"):
        if "schedule" in fields:
            competition.schedule = five_fields(one_line(change.schedule, 200)) if change.schedule else None
        if fields & {"schedule", "timezone", "closed", "opens"}:
            plan_next_slot(competition)


def _set_fields(
    session: Session, competition: Competition, change: CompetitionChange, fields: set[str], checks: Checks
) -> None:
    """Plain options are stored as they are given. Those with a column each have rules of their own."""
    for name, option in CHANGEABLE.items():
        if name in fields:
            with checks.field(name):
                value = getattr(change, name)
                if value and value != option.default and not option.holds_for(competition.entry):
                    raise UsageError(
                        f"{name} is only for {option.entry} entries, and this competition's are {competition.entry}"
                    )
                if not option.column:
                    competition.plain_options = (competition.plain_options or {}) | {name: value}
    _set_times(session, competition, change, fields, checks)
    if "games" in fields:
        competition.games = change.games or game_of(competition.terms, competition.definition).default_games
    if "minutes" in fields or change.games:
        competition.minutes = change.minutes
    if "opponents" in fields:
        with checks.field("opponents"):
            check_opponents(competition, change.opponents)
        competition.opponents = change.opponents
    if "dealing" in fields:
        with checks.field("dealing"):
            if competition.entry == "live" and change.dealing == "duplicate":
                raise UsageError("a live competition can't deal in duplicate, since a live agent could remember a deal")
        competition.dealing = change.dealing or ("independent" if competition.entry == "live" else "duplicate")
    competition.limits = competition.limits | change.limits.model_dump(exclude_unset=True)


def _saved(session: Session, competition: Competition, old_deadline: datetime | None, warn: Warn) -> CompetitionSaved:
    info = competition_info(competition)
    notes = notes_on_deadline(session, competition, old_deadline)
    return CompetitionSaved(
        **dict(info), notes=[*notes, *notes_on_dates(session, competition), *filter(None, [warn(info)])]
    )


def read_game(new: NewCompetition) -> Game:
    if new.game is None:
        with about("game"):
            raise UsageError("name its game, or another competition for it to be like")
    if new.game_file is None:
        return named_game(new.game, new.settings)
    with about("game_file"):
        return game_from_text(one_line(new.game), new.game_file, new.settings)


def checked_competition(session: Session, new: NewCompetition, game: Game | None, checks: Checks) -> Competition:
    """Not yet stored. Without a game, `checks` holds the reason, and gains whatever else is wrong."""
    with checks.field("name"):
        if not NAME.fullmatch(new.name):
            raise UsageError(f"{show(new.name)} can't name a competition: use up to 64 letters, digits and - _ .")
        if session.scalar(select(Competition.id).where(Competition.name == new.name)):
            get_competition(session, new.name)  # which says so if it is being deleted
            raise Refusal(f"there is already a competition named {new.name}")
    competition = Competition(
        name=new.name, entry=new.entry, timezone="UTC", limits={}, secret_key=secrets.token_hex(16)
    )
    if game:
        competition.terms, competition.definition = asdict(game.terms), game.spec.definition
        competition.limits, competition.games = default_limits(game).model_dump(), new.games or game.default_games
    _set_fields(session, competition, new, _NEED_NO_GAME | ({"opponents"} if game else set()), checks)
    checks.finish()
    return competition


def _stored(session: Session, caller: Caller, new: NewCompetition, game: Game) -> Competition:
    competition = checked_competition(session, new, game, Checks())
    session.add(competition)
    session.flush()
    settle_draft(session, competition)
    like = f", like {new.like}" if new.like else ""
    caller.log(session, f"created {new.entry} competition {new.name} of {game.id}{like}")
    return competition


def create_competition(session: Session, caller: Caller, new: NewCompetition, game: Game) -> Competition:
    copy_roster(session, competition := _stored(session, caller, new, game))
    return competition


class CreateCompetition(GradeNeutralStep[CompetitionSaved]):
    def __init__(
        self, database: Database, new: NewCompetition, warn: Warn, upload_problem: Callable[[], str | None]
    ) -> None:
        """The game is read here, since a large file must not be read while others wait to write."""
        self._new, self._warn, self._checks = new, warn, Checks()
        self._game: Game | None = None
        with self._checks.field():
            if new.like is None:
                self._game = read_game(new)
            else:
                with database.read() as session:
                    self._new, self._game = request_like(session, new, new.like)
        with self._checks.field("entry"):
            if self._new.entry == "upload" and (problem := upload_problem()):
                raise Refusal(problem, code="no-sandbox")

    def preview(self, session: Session) -> Preview:
        checked_competition(session, self._new, self._game, self._checks)
        return Preview(action=f"Create {self._new.name}")

    def apply(self, session: Session, caller: Caller, preview: Preview) -> CompetitionSaved:
        assert self._game  # or else there would be no preview
        if self._new.like is None:
            created, notes = create_competition(session, caller, self._new, self._game), []
        else:
            created = _stored(session, caller, self._new, self._game)
            notes = list(copy_entrants(session, caller, get_competition(session, self._new.like), created))
        saved = _saved(session, created, None, self._warn)
        saved.notes += notes
        return saved


def _deadlines_moved(session: Session, old: Competition, new: Competition) -> list[Effect]:
    if old.entry != "upload" or (old.deadline, old.timezone) == (new.deadline, new.timezone):
        return []
    moved: defaultdict[str, list[str]] = defaultdict(list)
    extensions: defaultdict[int, list[datetime]] = defaultdict(list)
    for membership, until in extensions_in_new_zone(session, new, old.timezone).items():
        extensions[membership.entrant_id].append(until)
    windows = windows_of(session, old)
    for entrant_id, people in members(session, old.id).items():
        was, due = windows[entrant_id].due, Window.of(new, extensions[entrant_id]).due
        if was != due:
            before, after = (time_in(end, it.timezone) if end else "none" for end, it in ((was, old), (due, new)))
            moved[f"their deadline moves from {before} to {after}"] += [person.login for person in people]
    return [Effect(logins=logins, competition=old.name, how=how) for how, logins in moved.items()]


@dataclass(frozen=True)
class ChangeCompetition(CompetitionStep[CompetitionSaved]):
    competition: str
    change: CompetitionChange
    warn: Warn

    def _change(self, session: Session, competition: Competition) -> None:
        checks = Checks()
        if self.change.settings:
            with checks.field():
                game = game_of(competition.terms, competition.definition, self.change.settings)
                # The size counts games at tables and passes in a round robin, so it doesn't carry over.
                if game.format != game_of(competition.terms, competition.definition).format:
                    competition.games, competition.opponents = game.default_games, None
                competition.terms = asdict(game.terms)
        _set_fields(session, competition, self.change, self.change.model_fields_set, checks)
        checks.finish()

    def _before_and_after(self, session: Session) -> tuple[Competition, Competition]:
        """The second is a copy, which is never stored."""
        stored = get_competition(session, self.competition)
        changed = Competition(
            **{column.key: getattr(stored, column.key) for column in inspect(Competition).column_attrs}
        )
        self._change(session, changed)
        return stored, changed

    def differences(self, session: Session) -> dict[str, tuple[Typed, Typed]]:
        """The options that it would change, each as it is typed before and after."""
        before, after = (each.options.typed() for each in self._before_and_after(session))
        return {name: (was, after[name]) for name, was in before.items() if was != after[name]}

    def preview(self, session: Session) -> Preview:
        stored, changed = self._before_and_after(session)
        if changed.draft and not stored.draft:
            with about("opens"):
                require_unentered(session, stored)
        preview = Preview(action=f"Change {self.competition}", touched=_deadlines_moved(session, stored, changed))
        if changed.timezone != stored.timezone:
            preview.notes += dates_in_new_zone(stored, changed)
        if opening_is_due(changed):
            preview.notes.append("It opens to students now. Its runs so far stay hidden from them.")
        return preview

    def apply(self, session: Session, caller: Caller, preview: Preview) -> CompetitionSaved:
        competition = get_competition(session, self.competition)
        old_zone, old_deadline, was_draft = competition.timezone, competition.deadline, competition.draft
        self._change(session, competition)
        for membership, until in extensions_in_new_zone(session, competition, old_zone).items():
            membership.extension = until
        settle_draft(session, competition)
        given = self.change.model_dump(mode="json", exclude_unset=True)
        given = given.pop("settings", {}) | given.pop("limits", {}) | given
        changes = ", ".join(f"{key}={'none' if value is None else value}" for key, value in given.items())
        caller.log(session, one_line(f"changed {self.competition}: {changes or 'nothing'}", 1000))
        saved = _saved(session, competition, old_deadline, self.warn)
        if was_draft and not competition.draft:
            saved.notes.insert(0, "It is open to students now.")
        return saved
