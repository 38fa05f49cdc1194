"""`arena course`: the list of its commands."""

import typer

app = typer.Typer(help="Keep a course's labs in a folder, and put them on a server.", no_args_is_help=True)
