"""The `arena` command's tree."""

from typing import Annotated

import typer

from server.cli.lazy_group import Command, LazyGroup

COMMANDS = {
    "demo": Command(
        "student.laptop.demo", "Start a server, play ten sample agents over HTTP, and show the leaderboard."
    ),
    "new": Command("student.laptop.game", "Write a starter agent that already plays."),
    "test": Command("student.laptop.test.test", "Try an agent against a table of bots, on a real server over HTTP."),
    "simulate": Command("student.laptop.simulate", "Play a tournament on this machine, with bots in the empty seats."),
    "compare": Command(
        "student.laptop.compare", "Play two agents in the same hands of the same deals, and say which is better."
    ),
    "sweep": Command(
        "student.laptop.sweep", "Try every combination of an agent's parameters in the same hands, and rank them."
    ),
    "review": Command(
        "student.laptop.review", "Find the simple changes to an agent's moves that would have gained it most."
    ),
    "replay": Command(
        "student.laptop.replay", "Tell a game turn by turn, draw it, or run your agent through it again."
    ),
    "login": Command("student.course.login", "Sign this computer in, with a code that you confirm in a browser."),
    "get": Command("student.course.get", "Write a competition's game file, starter and handout into this folder."),
    "submit": Command(
        "student.course.submit", "Upload an agent: one file, or a folder with its helper modules and data."
    ),
    "practice": Command(
        "student.course.practice",
        "Try an agent against today's class, beside your playing version. It changes no table.",
    ),
    "revert": Command("student.course.submit", "Go back to an earlier version. It plays until you submit a newer one."),
    "status": Command(
        "student.course.status", "Show your versions, your rank, your grade, and your latest faults and output."
    ),
    "games": Command("student.course.games", "List your games of a run, worst first, and download them."),
    "market": Command(
        "student.course.market", "Show what the whole class paid or chose in the newest runs, with no names."
    ),
    "libraries": Command(
        "student.course.libraries", "List the libraries that an upload can import, beside your own versions."
    ),
    "play": Command("student.course.play", "Connect an agent to a live competition, and play every run until Ctrl-C."),
    "leaderboard": Command("student.course.leaderboard", "Show a competition's overall table, or one run's standings."),
    "serve": Command("operate.serve", "Run the server, its schedule and its local workers."),
    "doctor": Command("operate.doctor", "Check the database, the schedule and each guard of the sandbox."),
    "worker": Command("operate.cluster", "Join this machine to a cluster, and play its games until Ctrl-C."),
    "monopoly": Command(
        "student.laptop.monopoly", "Simulate how often a Monopoly token rests on each field, beside the exact answer."
    ),
    "game": Command("student.laptop.game", "The games and their rules."),
    "cluster": Command("operate.cluster", "Set up several machines to play a server's games."),
    "course": Command("course.group", "Keep a course's labs in a folder, and put them on a server."),
    "admin": Command("admin.group", "Staff work, over HTTP."),
}


class _Arena(LazyGroup):
    table = COMMANDS


app = typer.Typer(
    cls=_Arena,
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
