"""Playing and telling the games of `arena test`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace

from agent_sdk.agents.faults import Fault, placed
from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import Cell, Section
from agent_sdk.core.errors import ServerError
from agent_sdk.core.game import Game
from agent_sdk.core.text import count
from agent_sdk.referee.record import SeatView
from agent_sdk.tournament.local_run import choose_seed
from agent_sdk.tournament.standings import Standing
from server.cli.student.laptop.scratch_server import ScratchServer
from server.cli.student.laptop.target import Target
from server.cli.student.laptop.test.agent_process import AgentProcess
from server.cli.student.laptop.test.forecast import Forecast
from server.cli.terminal import lineup, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.saving import Saver, save_run, views_of
from server.wire.people import Me

_COMPETITION = "test"
_WARNINGS_SHOWN = _ROWS_SHOWN = 12
_SECTIONS_SHOWN = 4


@dataclass(frozen=True)
class Results:
    game: Game
    seed: int
    name: str
    broken: Fault | None = None
    """Why the agent can't start, in which case nothing was played."""
    entrant: str | None = None
    standings: list[Standing] = field(default_factory=list)
    views: list[SeatView] = field(default_factory=list)
    forecast: Forecast | None = None
    differences: list[str] = field(default_factory=list)
    """Warnings of what would go otherwise for an upload."""


def _with_exit_fault(view: SeatView, code: int) -> SeatView:
    """The server saw only a disconnection; this process knows why."""
    message = f"the agent's process ended with code {code}"
    return replace(view, faults=[replace(f, message=message) if f.kind == "disconnect" else f for f in view.faults])


def play_against_bots(
    child: AgentProcess,
    reference: str,
    target: Target,
    games: int | None,
    seed: int | None,
    against: Sequence[str],
    saver: Saver,
) -> Results:
    seed = choose_seed(seed)
    with output.agents_print_to_stderr(), ExitStack() as stack:
        rivals = [lineup.NamedAgent.load(rival) for rival in lineup.opponents(against)]
        kinds = child.receive(lineup.IMPORT_SECONDS + 5)["kinds"]
        game = lineup.choose_game(target.game, [kinds, *(rival.kinds() for rival in rivals)], target.settings)
        limits = target.limits(game)
        limits_name = f"the limits of {target.competition.name}" if target.competition else "the default limits"
        child.send(terms=asdict(game.terms))
        opponents = [rival.as_contender(game.terms, bot=True) for rival in rivals]
        loaded = child.receive(lineup.IMPORT_SECONDS + 5)
        if loaded["fault"]:
            return Results(game, seed, loaded["name"], placed(Fault(**loaded["fault"]), 0, 1))
        forecast = stack.enter_context(
            Forecast(reference, game, seed, limits, limits_name, stand_in=target.is_stand_in)
        )
        scratch = stack.enter_context(ScratchServer())
        scratch.create(_COMPETITION, game, games, limits)
        token = scratch.token()
        student = scratch.signed_in(token)
        child.send(url=scratch.url, token=token, competition=_COMPETITION)
        for opponent in [*opponents, *lineup.bots(game, game.players - 1 - len(opponents))]:
            scratch.connect(_COMPETITION, opponent)
        connection = child.receive(10)["connection"]

        def leave_if_dead() -> None:
            if child.exit_code is not None:
                with suppress(ServerError):
                    student.client.call("DELETE", f"{competition_path(_COMPETITION)}/connections/{connection}")

        board = scratch.run(_COMPETITION, seed, leave_if_dead)
        assert board.run is not None
        views = list(views_of(student, board.run.id))
        save_run(saver, scratch.admin, board.run.id, student)
        if (code := child.exit_code) is not None:
            views = [_with_exit_fault(view, code) for view in views]
        entrant = student.get(Me, "/me").id
        differences = forecast.warnings(child, healthy=not any(view.faults for view in views))
        return Results(game, seed, loaded["name"], None, entrant, board.standings, views, forecast, differences)


def _worst_in_detail(views: Sequence[SeatView]) -> Iterator[Section]:
    number, view = min(enumerate(views, 1), key=lambda each: each[1].score)
    detail = view.tell().detail
    for at, section in enumerate(detail[:_SECTIONS_SHOWN], 1):
        cut = len(section.rows) > _ROWS_SHOWN or at == _SECTIONS_SHOWN < len(detail)
        notes = ["... and more. With --save DIR, `arena replay` tells all of a game."] if cut else section.notes
        yield Section(f"Game {number}, your worst. {section.title}", section.columns, section.rows[:_ROWS_SHOWN], notes)


def _as_json(view: SeatView) -> dict[str, object]:
    """A course's own game may have any plain data as its view."""
    shown = view.outcomes if isinstance(view.outcomes, dict) else {"view": view.outcomes}
    return {"score": view.score, **shown}


def _whether_it_works(results: Results) -> str:
    faulty, games = [view for view in results.views if view.faults], count(len(results.views), "game")
    if results.forecast and results.forecast.stand_in:
        if not faulty:
            return f"{results.name} played {games} of a stand-in without a fault."
        return (
            f"{results.name} had a fault in {len(faulty)} of {games} of a stand-in, whose options and payoffs may not "
            f"be the real game's. The first: {faulty[0].faults[0]}"
        )
    if not faulty:
        return f"{results.name} works: it played {games} without a fault."
    return f"{results.name} doesn't work: it had a fault in {len(faulty)} of {games}. The first: {faulty[0].faults[0]}"


def tell_games(results: Results, as_json: bool) -> None:
    game, faults = results.game, FaultLog()
    rows: list[list[Cell]] = []
    columns: Sequence[str] = ()
    warnings = list(results.differences)
    for number, view in enumerate(results.views, 1):
        story = view.tell()
        columns = story.overview.columns
        rows += [[number, *row] for row in story.overview.rows]
        faults.add(0, view.agents[view.seat], view.faults)
        if not view.faults:  # else the fault is the explanation
            warnings += [f"Game {number}. {warning}" for warning in story.warnings]
    shown = warnings[:_WARNINGS_SHOWN]
    if len(warnings) > len(shown):
        shown.append(f"... and {len(warnings) - len(shown)} more; --json lists them all.")
    games = [_as_json(view) for view in results.views]
    document = {"game": game.id, "seed": results.seed, "id": results.entrant, "standings": results.standings}
    if results.broken:
        faults.add(0, results.name, [results.broken])
    parts: list[Section | str] = [f"{results.name} can't start, so no game was played. An upload would be rejected."]
    if results.forecast:
        title = f"{game.id}: {game.score_word}, seed {results.seed}"
        parts = [
            _whether_it_works(results),
            f"{results.forecast.summary()}\n",
            *([Section("Warnings", notes=shown)] if shown else []),
            Section("Your games", ["Game", *columns], rows),
            *_worst_in_detail(results.views),
            output.standings_section(title, results.standings, results.entrant),
            "A few games are mostly luck. To learn which of two agents is better, use `arena compare`.",
        ]
    trial = results.forecast.data() if results.forecast else None
    output.report(
        as_json, document | {"games": games, "warnings": warnings, "faults": faults.data(), "trial": trial}, *parts
    )
    faults.tell()
