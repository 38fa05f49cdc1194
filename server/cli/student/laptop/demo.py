"""`arena demo`."""

from typing import Annotated

import typer

from server.cli.terminal import options


def demo(
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    serve: Annotated[bool, typer.Option("--serve", help="Play a few runs, then keep the web pages up.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The server's; 0 picks a free one.")] = 0,
    save: options.Save = None,
    as_json: options.Json = False,
) -> None:
    """Start a server, play ten sample agents over HTTP, and show the leaderboard."""
    from agent_sdk.core.text import count
    from agent_sdk.tournament.local_run import choose_seed
    from server.cli.student.laptop.scratch_server import ScratchServer
    from server.cli.student.laptop.showcase import stage_showcase, wait_for_interrupt
    from server.cli.terminal import lineup, output
    from server.cli.terminal.remote import standings_in
    from server.cli.terminal.saving import Saver, save_run

    rules, seed = lineup.choose_game(game, [], options.settings_from(settings)), choose_seed(seed)
    saver = Saver(save)
    with ScratchServer(port) as rehearsal:
        rehearsal.create("demo", rules, games)
        field = lineup.bots(rules, max(10, rules.players))
        student = rehearsal.token() if serve else None
        for place, bot in enumerate(field):
            rehearsal.connect("demo", bot, None if place else student)
        output.notice(f"{len(field)} sample agents are connected over HTTP.")
        board = rehearsal.run("demo", seed)
        if student:
            board = stage_showcase(rehearsal, student, seed)
        save_run(saver, rehearsal.admin, board["run"]["id"])
        title = f"{rules.id}: {count(board['run']['total'], 'game')}, {rules.score_word}, seed {seed}"
        access = {"url": rehearsal.url, "student_token": student, "staff_token": rehearsal.admin_token} if serve else {}
        output.report(as_json, board | {"seed": seed} | access, output.standings_section(title, standings_in(board)))
        saver.tell()
        if serve:
            if not as_json:
                output.say(f"Sign in as a student with {student}\nor as staff with {rehearsal.admin_token}")
                output.say(f"Open {rehearsal.url}/ in a browser. Ctrl-C stops the server and deletes its data.")
            wait_for_interrupt()
