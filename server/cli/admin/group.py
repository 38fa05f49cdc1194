"""`arena admin`: the list of its commands."""

import typer

from server.cli.admin import (
    baselines,
    competitions,
    deadlines,
    exports,
    grades,
    invitations,
    lms,
    materials,
    people,
    reports,
    runs,
)
from server.cli.admin.upkeep import backups, deletion, jobs

app = typer.Typer(help="Staff work, over HTTP.", no_args_is_help=True)

for command in (
    runs.run,
    runs.final,
    runs.rerun,
    runs.cancel,
    runs.freeze,
    runs.unfreeze,
    runs.runs,
    people.unlink,
    deadlines.extend,
    deadlines.extensions,
    reports.failing,
    exports.export,
    exports.download,
    reports.log,
    invitations.invite,
    invitations.mail,
    backups.backup,
    backups.restore,
    backups.prune,
    jobs.jobs,
):
    app.command()(command)
competitions.app.command()(materials.attach)
competitions.app.command()(deletion.delete)
people.entrant.command()(deletion.erase)
app.add_typer(competitions.app, name="competition")
app.add_typer(baselines.app, name="baseline")
app.add_typer(grades.app, name="grades")
app.add_typer(lms.app, name="lms")
app.add_typer(people.entrant, name="entrant")
app.add_typer(people.roster, name="roster")
people.token.command()(invitations.reissue)
app.add_typer(people.token, name="token")
app.add_typer(people.staff, name="staff")
