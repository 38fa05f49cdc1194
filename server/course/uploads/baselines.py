"""Staff's own secret agents, which play in every run of a competition.

A baseline is an entrant with no members and one version. It goes by its agent's name, unless staff give it another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.errors import suggestion
from agent_sdk.core.text import one_line, show
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition, require_game
from server.course.errors import NotFound, Refusal
from server.course.steps import GradeNeutralStep
from server.course.teams import new_key
from server.course.uploads.archives import Upload
from server.course.uploads.submissions import list_versions, store_version
from server.store.models import Competition, Entrant, Submission
from server.wire.steps import Preview, by_command
from server.wire.submissions import BaselineInfo


class Baseline(NamedTuple):
    entrant: Entrant
    version: Submission

    @property
    def name(self) -> str:
        return self.entrant.team or self.version.name or ""


def added_baselines(session: Session, competition_id: int) -> list[Baseline]:
    query = select(Entrant, Submission).join(Submission).where(Submission.competition_id == competition_id)
    return [
        Baseline(*row) for row in session.execute(query.where(Entrant.baseline, ~Entrant.removed).order_by(Entrant.id))
    ]


def accepted_baselines(session: Session, competition_id: int) -> list[Baseline]:
    """Also those that were replaced."""
    return [each for each in added_baselines(session, competition_id) if each.version.verdict == "accepted"]


def playing_baselines(session: Session, competition_id: int) -> list[Baseline]:
    """Of those with one name, the newest plays. So adding one again replaces it, but only once it is accepted."""
    return list({each.name.casefold(): each for each in accepted_baselines(session, competition_id)}.values())


def replaceable(session: Session, competition_id: int) -> list[Baseline]:
    """Those that play, and those that will if their trial accepts them."""
    waiting = [each for each in added_baselines(session, competition_id) if each.version.verdict == "pending"]
    return playing_baselines(session, competition_id) + waiting


def _info(session: Session, baseline: Baseline) -> BaselineInfo:
    (version,) = list_versions(session, baseline.version.competition_id, baseline.entrant.id)
    return BaselineInfo(**dict(version) | {"name": baseline.name or None, "id": baseline.entrant.key})


def baseline_info(session: Session, submission_id: int) -> BaselineInfo:
    version = session.get_one(Submission, submission_id)
    return _info(session, Baseline(session.get_one(Entrant, version.entrant_id), version))


def list_baselines(session: Session, name: str) -> list[BaselineInfo]:
    """Those that play, and the last that was added if it doesn't, so that staff see how its trial went."""
    competition_id = get_competition(session, name).id
    latest = [each for each in added_baselines(session, competition_id)[-1:] if each.version.verdict != "accepted"]
    return [_info(session, each) for each in playing_baselines(session, competition_id) + latest]


def add_baseline(
    session: Session, caller: Caller, competition: Competition, upload: Upload, called: str | None
) -> Submission:
    team = one_line(called or "") or None
    entrant = Entrant(competition_id=competition.id, key=new_key(), team=team, bot=True, baseline=True)
    session.add(entrant)
    session.flush()
    caller.log(session, f"added the baseline {entrant.team or entrant.key} to {competition.name}")
    version = store_version(session, caller, competition, entrant.id, upload)
    version.missed_deadline = None
    return version


@dataclass(frozen=True)
class AddBaseline(GradeNeutralStep[Submission]):
    """Store a baseline, which then waits for its trial. Deadlines don't apply to it."""

    competition: str
    upload: Upload
    called: str | None
    tried: Mapping[str, Any] | None = None
    """The version's columns, if its trial was held beforehand. Only a trial tells an agent's own name."""

    def _rivals(self, session: Session, competition_id: int, name: str) -> list[Baseline]:
        """Those that it would replace. A name that isn't known yet may be any."""
        if self.tried and self.tried["verdict"] != "accepted":
            return []
        others = replaceable(session, competition_id)
        return [each for each in others if not (name and each.name) or each.name.casefold() == name.casefold()]

    def preview(self, session: Session) -> Preview:
        competition = get_competition(session, self.competition)
        if competition.entry != "upload":
            raise Refusal(
                f"a baseline is uploaded code, and {competition.name} takes live entries; make a competition that "
                f"takes uploads{by_command('admin competition create NAME --entry upload')}",
                code="wrong-entry",
            )
        require_game(competition.terms)
        name = one_line(self.called or "") or (self.tried and self.tried["name"]) or ""
        if not (rivals := self._rivals(session, competition.id, name)):
            return Preview(action=f"Add a baseline to {competition.name}")
        notes = [
            "New runs play the new code in its place, and are graded against that. Earlier runs stay as they are.",
            "To keep both, give the new one another name.",
        ]
        if name and rivals[0].name:
            action = f"Replace the baseline {rivals[0].name}"
            clash = f"{competition.name} has a baseline {rivals[0].name} already, with the id {rivals[0].entrant.key}."
        else:
            action = f"Add a baseline to {competition.name}, which may replace another"
            listed = ", ".join(each.name or each.entrant.key for each in rivals)
            clash = (
                f"Not every name is known until the trials are over. It replaces any of these with its name: {listed}."
            )
        return Preview(action=action, notes=[clash, *notes], irreversible=True)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> Submission:
        version = add_baseline(session, caller, get_competition(session, self.competition), self.upload, self.called)
        for column, value in (self.tried or {}).items():
            setattr(version, column, value)
        return version


@dataclass(frozen=True)
class RemoveBaseline(GradeNeutralStep[BaselineInfo]):
    competition: str
    which: str
    """Its name or its id."""

    def _found(self, session: Session) -> list[Baseline]:
        """The baseline, and the older ones that it replaced, which would play again if it alone were removed."""
        added, which = added_baselines(session, get_competition(session, self.competition).id), self.which
        called = next((each.name for each in added if each.entrant.key == which), one_line(which)).casefold()
        found = [each for each in added if each.entrant.key == which or (called and each.name.casefold() == called)]
        if not found:
            hint = suggestion(which, (each.name for each in added))
            raise NotFound(f"{self.competition} has no baseline {show(which)}{hint}")
        return found

    def preview(self, session: Session) -> Preview:
        notes = ["It plays in no new run, so those can't be graded against it.", "Earlier runs stay as they are."]
        return Preview(action=f"Remove the baseline {self._found(session)[-1].name or self.which}", notes=notes)

    def apply(self, session: Session, caller: Caller, preview: Preview) -> BaselineInfo:
        found = self._found(session)
        for each in found:
            each.entrant.removed = True
        caller.log(session, f"removed the baseline {found[-1].name or self.which} from {self.competition}")
        return _info(session, found[-1]).model_copy(update={"playing": False})
