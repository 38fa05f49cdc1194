"""What a server would say of a lab, found with no server. No agent is run here."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from sqlalchemy import create_engine
from sqlalchemy.orm import Session

from agent_sdk.core.errors import ArenaError, UnknownGame, field_of, suggestion
from agent_sdk.core.game import Game
from agent_sdk.games.registry import catalogue, loading_problems, outside_origin
from server.course.calendar.dates import FinalOverdue
from server.course.competition_steps import checked_competition, read_game
from server.course.errors import Checks
from server.course_folder.reading import HOW_TO_INSTALL, CourseFolder, Lab, Mistake
from server.markup.handouts import problems_in
from server.store.models import Base
from server.wire.rubric import read_rubric


@dataclass
class Findings:
    game: Game | None = None
    """None if it can't be played here."""
    mistakes: list[Mistake] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _LabChecks(Checks):
    """Puts each of the server's objections at its place in the file."""

    def __init__(self, lab: Lab, found: Findings) -> None:
        super().__init__()
        self._lab, self._found = lab, found
        self._bad_deadline = "deadline" in lab.places.keys() - lab.request.model_fields_set

    def add(self, error: ArenaError) -> None:
        key = field_of(error) or ""
        self._bad_deadline |= key == "deadline"
        if self._bad_deadline and key in ("late_until", "final_at"):  # they would only miss the deadline
            return
        if isinstance(error, FinalOverdue):  # as every finished lab's is, in the middle of a term
            self._found.notes.append(
                "Its final's time has passed, so only a server that has the lab already will take it. "
                "`arena course shift` moves the dates."
            )
        elif key != "name":  # reading has told of that
            self._found.mistakes.append(self._lab.mistake(key, str(error)))


def _find_game(lab: Lab, found: Findings) -> None:
    request = lab.request
    if request.game is None:
        return
    try:
        found.game = read_game(request.model_copy(update={"settings": {}}))
    except UnknownGame:
        advice = f"If it is the course's own game, {HOW_TO_INSTALL}. To check it here, set ARENA_GAMES to its file"
        found.notes += loading_problems()
        if close := get_close_matches(request.game, catalogue(), n=1, cutoff=0.8):
            words = f"there is no game {request.game} (did you mean {close[0]}?). {advice}"
            found.mistakes.append(lab.mistake("game", words))
        else:
            found.notes.append(f"The game {request.game} isn't installed here, so nothing was played. {advice}.")
        return
    except ArenaError as error:
        if not request.settings:  # or else it may only lack one of them
            found.mistakes.append(lab.mistake("game", str(error)))
            return
    if found.game and outside_origin(type(found.game)):
        found.notes.append(f"The game {request.game} is the course's own: {HOW_TO_INSTALL}.")
    _apply_settings(lab, found)


def _apply_settings(lab: Lab, found: Findings) -> None:
    """A game may refuse only the first bad setting, so each is also tried alone."""

    def problem(settings: dict[str, object]) -> str | None:
        try:
            read_game(lab.request.model_copy(update={"settings": settings}))
        except ArenaError as error:
            return str(error)
        return None

    left = dict(lab.request.settings)
    if not (together := problem(left)):
        found.game = read_game(lab.request)
        return
    if found.game is None:
        found.mistakes.append(lab.mistake("game", together))
        return
    found.game = None
    alone = {key: problem({key: value}) for key, value in left.items()}
    while together and (key := next((key for key in left if (words := alone[key]) and words in together), None)):
        found.mistakes.append(lab.mistake(f"settings.{key}", alone[key] or together))
        del left[key]
        together = problem(left)
    if together:
        found.mistakes.append(lab.mistake("settings", together))


def _in_materials(lab: Lab) -> Iterator[Mistake]:
    if lab.handout:
        for problem in problems_in(lab.handout.text, {*lab.handout.files, *lab.files}):
            yield lab.mistake("handout", problem)
    names = [key.removeprefix("baselines.") for key in lab.places if key.startswith("baselines.")]
    if names and lab.request.entry == "live":
        yield lab.mistake("baselines", "a baseline is uploaded code, and this lab takes live entries")
    for name in read_rubric(lab.rubric).baselines if lab.rubric else ():
        if name.casefold() not in map(str.casefold, names):
            yield lab.mistake("rubric", f"{lab.request.name} has no baseline {name}{suggestion(name, names)}")


def check_labs(folder: CourseFolder) -> dict[str, Findings]:
    """The options go through the server's own rules, against an empty database in memory."""
    engine, findings = create_engine("sqlite://"), {name: Findings() for name in folder.labs}
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        for name, lab in folder.labs.items():
            found = findings[name]
            _find_game(lab, found)
            checked_competition(session, lab.request, found.game, _LabChecks(lab, found))
            found.mistakes += _in_materials(lab)
    engine.dispose()
    return findings
