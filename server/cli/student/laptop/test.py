"""`arena test`."""

import typer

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
) -> None:
    """Try an agent against a table of bots, on a real server over HTTP."""
    import gc

    from server.cli.student.laptop.agent_process import AgentProcess

    # The child starts first, so that it loads the agent while this process loads the server.
    with AgentProcess(agent) as guest:
        gc.disable()  # imports make no garbage, and searching them for some takes a tenth of this command's time
        from server.cli.student.laptop.against_bots import play_tryout, tell_tryout
        from server.cli.terminal.saving import Saver

        gc.freeze()
        gc.enable()
        saver = Saver(save)
        tryout = play_tryout(guest, game, games, seed, options.settings_from(settings), against or [], saver)
    tell_tryout(tryout, as_json)
    saver.tell()
    raise typer.Exit(1 if any(view.faults for view in tryout.views) else 0)
