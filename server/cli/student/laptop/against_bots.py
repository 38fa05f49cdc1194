"""Playing and telling the games of `arena test`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from agent_sdk.client.http import competition_path
from agent_sdk.core.errors import ServerError
from agent_sdk.core.game import Game
from agent_sdk.core.story import Cell, Section
from agent_sdk.referee.record import SeatView
from agent_sdk.tournament.local_run import choose_seed
from agent_sdk.tournament.standings import Standing
from server.cli.student.laptop.agent_process import AgentProcess
from server.cli.student.laptop.scratch_server import ScratchServer
from server.cli.terminal import lineup, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.remote import standings_in
from server.cli.terminal.saving import Saver, save_run, views_of
from server.wire.competitions import Limits

_COMPETITION = "test"
_WARNINGS_SHOWN = 12


@dataclass(frozen=True)
class Tryout:
    game: Game
    seed: int
    entrant: str
    standings: list[Standing]
    views: list[SeatView]
    cpu_seconds: float


def _blame_exit(view: SeatView, code: int) -> SeatView:
    """The server saw only a disconnection; this process knows why."""
    message = f"the agent's process ended with code {code}"
    return replace(view, faults=[replace(f, message=message) if f.kind == "disconnect" else f for f in view.faults])


def play_tryout(
    guest: AgentProcess,
    name: str | None,
    games: int | None,
    seed: int | None,
    settings: Mapping[str, str],
    against: Sequence[str],
    saver: Saver,
) -> Tryout:
    seed = choose_seed(seed)
    with output.agents_print_to_stderr(), ScratchServer() as rehearsal:
        rivals = [lineup.NamedAgent.load(reference) for reference in against]
        kinds = guest.receive(lineup.IMPORT_SECONDS + 5)["kinds"]
        game = lineup.choose_game(name, [kinds, *(rival.kinds() for rival in rivals)], settings)
        rehearsal.create(_COMPETITION, game, games)
        token = rehearsal.token()
        client = rehearsal.client(token)
        guest.send(terms=asdict(game.terms), url=rehearsal.url, token=token, competition=_COMPETITION)
        opponents = [rival.as_contender(game.terms, bot=True) for rival in rivals]
        for opponent in [*opponents, *lineup.bots(game, game.players - 1 - len(opponents))]:
            rehearsal.connect(_COMPETITION, opponent)
        connection = guest.receive(10)["connection"]

        def leave_if_dead() -> None:
            if guest.exit_code is not None:
                with suppress(ServerError):
                    client.call("DELETE", f"{competition_path(_COMPETITION)}/connections/{connection}")

        board = rehearsal.run(_COMPETITION, seed, leave_if_dead)
        views = list(views_of(client, board["run"]["id"]))
        save_run(saver, rehearsal.admin, board["run"]["id"], client)
        if (code := guest.exit_code) is not None:
            views = [_blame_exit(view, code) for view in views]
        return Tryout(game, seed, client.get("/me")["id"], standings_in(board), views, guest.cpu_seconds())


def tell_tryout(tryout: Tryout, as_json: bool) -> None:
    game, faults = tryout.game, FaultLog()
    rows: list[list[Cell]] = []
    columns: Sequence[str] = ()
    warnings: list[str] = []
    for number, view in enumerate(tryout.views, 1):
        story = game.tell(view.outcomes)
        columns = story.overview.columns
        rows += [[number, *row] for row in story.overview.rows]
        faults.add(0, view.agents[view.seat], view.faults)
        if not view.faults:  # else the fault is the explanation
            warnings += [f"Game {number}. {warning}" for warning in story.warnings]
    if tryout.cpu_seconds > Limits().cpu_seconds:
        warnings.insert(
            0,
            f"One game took {tryout.cpu_seconds:.1f} CPU seconds, imports included. "
            f"An uploaded agent is stopped at {Limits().cpu_seconds:g} by default.",
        )
    shown = warnings[:_WARNINGS_SHOWN]
    if len(warnings) > len(shown):
        shown.append(f"... and {len(warnings) - len(shown)} more; --json lists them all.")
    games = [{"score": view.scores[view.seat], **view.outcomes} for view in tryout.views]
    document = {"game": game.id, "seed": tryout.seed, "id": tryout.entrant, "standings": tryout.standings}
    output.report(
        as_json,
        document | {"games": games, "warnings": warnings, "faults": faults.data()},
        output.standings_section(f"{game.id}: {game.score_word}, seed {tryout.seed}", tryout.standings, tryout.entrant),
        Section("Your games", ["Game", *columns], rows),
        *([Section("Warnings", notes=shown)] if shown else []),
    )
    faults.tell()
