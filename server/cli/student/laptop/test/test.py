"""`arena test`."""

import typer

from server.cli.lazy_group import importing
from server.cli.student.laptop.test.agent_process import AgentProcess
from server.cli.terminal import options


def test(
    agent: options.AgentArgument,
    game: options.Game = None,
    games: options.Games = 5,
    seed: options.Seed = None,
    settings: options.Set = None,
    against: options.Against = None,
    save: options.Save = None,
    as_json: options.Json = False,
    competition: options.AsIn = None,
) -> None:
    """Try an agent against a table of bots, on a real server over HTTP."""
    # The child starts first, so that it loads the agent while this process loads the server.
    with AgentProcess(agent) as child:
        if competition is None:
            child.send(game=game)
        with importing():
            from server.cli.student.laptop.target import Target
            from server.cli.student.laptop.test.against_bots import play_against_bots, tell_games
            from server.cli.terminal.saving import Saver

        saver = Saver(save)
        target = Target.of(game, settings, competition)
        if competition is not None:  # only the server could say which file is the game
            child.send(game=target.game_file)
        results = play_against_bots(child, agent, target, games, seed, against or [], saver)
    tell_games(results, as_json)
    saver.tell()
    raise typer.Exit(1 if results.broken or any(view.faults for view in results.views) else 0)
