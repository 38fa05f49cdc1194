"""`arena review`."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from agent_sdk.core.documents.hindsight import PastGame
from agent_sdk.core.errors import ServerError, UsageError
from agent_sdk.core.seeding import run_seed
from agent_sdk.core.text import count
from agent_sdk.tournament.bench import usual_games
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.explain_review import draw_review, map_axes, tell_review
from agent_sdk.tournament.local_run import LocalRun, choose_seed
from agent_sdk.tournament.review import Review, require_hindsight, review_games
from server.cli.student.laptop.progress import playing
from server.cli.student.laptop.target import Target
from server.cli.terminal import lineup, options, output
from server.cli.terminal.faults import FaultLog
from server.cli.terminal.plots import check_chart_file, save_chart

_TIMES_A_COMPARISON = 3  # only half of the deals measure


def _report(review: Review, about: dict[str, Any], title: str, plot: Path | None, as_json: bool) -> None:
    output.report(as_json, about | asdict(review), f"{title}\n", *tell_review(review))
    if plot and not map_axes(review):
        output.notice(f"This review has no map, so {plot} was not drawn.")
    elif plot:
        save_chart(partial(draw_review, review), plot)


def _ask_server(competition: str | None, plot: Path | None, as_json: bool) -> None:
    from agent_sdk.client.http import competition_path  # the HTTP client is slow to import
    from server.cli.terminal import remote
    from server.wire.review import AgentReview

    with remote.connect() as api:
        path = f"{competition_path(remote.choose_competition(api, competition).name)}/review"
        try:
            found = api.get(AgentReview, path)
        except ServerError as error:
            if error.code == "not-found":
                output.notice("`arena review my_agent.py` needs no run: it plays games on this computer.")
            raise
        if found.review is None:
            output.notice("The server is working the review out. Its games come first, so this may take a while.")
        while found.review is None:
            found = api.get(AgentReview, path)
    about = found.model_dump(exclude={"review"})
    _report(found.review, about, f"{found.competition}: {found.title.lower()}, in {found.source}", plot, as_json)


def review(
    agent: Annotated[
        str | None,
        typer.Argument(metavar="[AGENT]", help=f"{options.AGENT_HELP} Without it, your version on the server."),
    ] = None,
    against: options.Against = None,
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    workers: options.Workers = None,
    plot: options.Plot = None,
    as_json: options.Json = False,
    competition: options.AsIn = None,
) -> None:
    """Find the simple changes to an agent's moves that would have gained it most."""
    check_chart_file(plot)
    if agent is None:
        if any(each is not None for each in (against or None, game, games, seed, settings or None, workers)):
            raise UsageError("those options are for games on this computer, so name an agent: arena review my_agent.py")
        return _ask_server(competition, plot, as_json)
    faults, seed = FaultLog(), choose_seed(seed)
    with output.agents_print_to_stderr(), playing(suggest_workers=False) as advance:
        target = Target.of(game, settings, competition)
        rules, (own, *rivals) = target.line_up([agent, *lineup.opponents(against)])
        lineup.require_start(own)
        require_hindsight(rules)
        field = [own, *lineup.opposition(rules, rivals)]
        plan = Plan.of(
            rules, len(field), games or _TIMES_A_COMPARISON * usual_games(rules), "duplicate", run_seed(seed)
        )
        fixtures = [each for each in plan if 0 in each.positions]
        run = LocalRun(rules, field, (), target.turn_seconds, target.time_limits)

        def played() -> Iterator[tuple[int, PastGame]]:
            for done, (fixture, record) in enumerate(run.play(fixtures, 1 if workers is None else workers), 1):
                for fault in record.faults:
                    faults.add(fixture.positions[fault.seat], record.agents[fault.seat], [fault])
                advance(done, len(fixtures))
                yield (
                    plan.deal_of(fixture),
                    PastGame(record.seed, record.actions, record.outcomes, fixture.positions.index(0)),
                )

        found = review_games(rules, played())
    about = {"game": rules.id, "agent": agent, "seed": seed}
    _report(found, about, f"{rules.id}: {agent}, in {count(found.games, 'game')} with seed {seed}", plot, as_json)
    faults.tell()
    raise typer.Exit(1 if faults else 0)
