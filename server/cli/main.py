"""The `arena` command's tree, and its exit codes."""

import signal
import sys
from typing import Annotated

import typer

from server.cli.admin import competitions as admin_competition
from server.cli.admin import people as admin_people
from server.cli.admin import reports as admin_reports
from server.cli.admin import runs as admin
from server.cli.admin import upkeep as admin_upkeep
from server.cli.operate import cluster, doctor, serve
from server.cli.student.course import login as student
from server.cli.student.course import submit as submitting
from server.cli.student.laptop import compare, demo, game, monopoly, replay, simulate, test

app = typer.Typer(
    help="Write an agent, test it against bots, and enter it in a course's competition.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("adx-arena"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


for command in (
    demo.demo,
    game.new,
    test.test,
    simulate.simulate,
    compare.compare,
    replay.replay,
    student.login,
    submitting.submit,
    submitting.revert,
    submitting.status,
    student.play,
    student.leaderboard,
    serve.serve,
    doctor.doctor,
    cluster.worker,
    monopoly.monopoly,
):
    # Left to itself, the list of commands cuts each summary off at the terminal's edge.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)
app.add_typer(game.app, name="game")
app.add_typer(cluster.app, name="cluster")
app.add_typer(admin.app, name="admin")
for report in (
    admin_reports.failing,
    admin_reports.export,
    admin_reports.log,
    admin_upkeep.backup,
    admin_upkeep.restore,
    admin_upkeep.prune,
):
    admin.app.command()(report)
admin.app.add_typer(admin_competition.app, name="competition")
admin.app.add_typer(admin_people.entrant, name="entrant")
admin.app.add_typer(admin_people.roster, name="roster")
admin.app.add_typer(admin_people.token, name="token")
admin.app.add_typer(admin_people.staff, name="staff")


def main() -> None:
    # As an interrupt, so that `finally` blocks clean up and no agent can take it for its own sys.exit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app()
    except SystemExit as leaving:
        # Typer has refused the command line and said why on stderr; a program that asked for JSON is owed it too.
        if "--json" in sys.argv and (explain := getattr(leaving.__context__, "format_message", None)):
            from server.cli.terminal.output import print_error

            print_error("usage", explain())
        raise
    except Exception as error:
        from server.cli.terminal.output import fail

        sys.exit(fail(error, as_json="--json" in sys.argv))
