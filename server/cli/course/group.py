"""`arena course`: the list of its commands."""

import typer

from server.cli.course import local, remote

app = typer.Typer(help="Keep a course's labs in a folder, and put them on a server.", no_args_is_help=True)

for command in (local.new, local.check, remote.apply, remote.dump, local.shift):
    app.command()(command)
