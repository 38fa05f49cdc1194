"""`arena replay`."""

from typing import Annotated

import typer

from server.cli.terminal import options


def replay(
    record: Annotated[str, typer.Argument(metavar="RECORD", help="A record's file, or a game's id on the server.")],
    seat: Annotated[int | None, typer.Option(min=0, help="Whose side to tell, in a whole record.")] = None,
    agent: Annotated[
        str | None, typer.Option("--agent", metavar="AGENT", help="Feed the seat's game to this agent, in process.")
    ] = None,
    debug: Annotated[bool, typer.Option("--pdb", help="With --agent: open the debugger where it raises.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Play the stored actions again and check the scores.")
    ] = False,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Tell a game turn by turn, draw it, or run your agent through it again."""
    from functools import partial

    from agent_sdk.games.registry import kind_named
    from agent_sdk.referee.record import to_plain
    from agent_sdk.referee.replay import reading, view_of
    from server.cli.student.laptop import replaying
    from server.cli.terminal import output
    from server.cli.terminal.plots import check_chart_file, save_chart

    check_chart_file(plot)
    if debug and agent is None:
        raise typer.BadParameter("it needs --agent", param_hint="--pdb")
    opened = replaying.open_record(record)
    view = view_of(opened, seat)
    kind = kind_named(view.game.kind)
    story = kind.tell(view.outcomes)
    if plot:
        with reading(record):
            save_chart(partial(kind.draw, view.outcomes), plot)
    extras = [
        *([replaying.verify_record(opened)] if verify else []),
        *([replaying.retry_agent(view, agent, debug=debug)] if agent else []),
    ]
    document = to_plain(view) | {"warnings": story.warnings}
    for extra in extras:
        document |= extra.data
    output.report(as_json, document, *replaying.story_sections(view, story), *(extra.section for extra in extras))
    raise typer.Exit(0 if all(extra.ok for extra in extras) else 1)
