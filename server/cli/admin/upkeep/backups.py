"""`arena admin`: backup, restore and prune."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import count
from server.cli.admin.upkeep.jobs import wait_for
from server.cli.terminal import options, output, remote
from server.wire.upkeep import Pruned

File = Annotated[Path, typer.Argument(metavar="FILE")]


def _copy_directly(data: Path, path: Path) -> None:
    # Here and in `restore`, the database is imported late, since the other staff commands start quicker without it.
    from server.config import Config
    from server.store.database import Database, latest_revision, plain_errors
    from server.upkeep.backup import write_backup

    with closing(Database(Config.read(data=data).database)) as database, plain_errors():
        if not all(file.exists() for file in database.files) or database.revision() != latest_revision():
            raise UsageError(f"there is no database of this version in {data}, or at ARENA_DATABASE_URL")
        write_backup(database, path)


def backup(
    file: File,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Read the database directly, not over HTTP.")] = None,
    as_json: options.Json = False,
) -> None:
    """Copy the whole course, submissions included, while the server runs."""
    from server.upkeep.scratch import scratch_folder

    if file.exists() or not file.parent.is_dir():
        raise UsageError(f"{file} already exists" if file.exists() else f"there is no folder {file.parent}")
    # Moved into place when it is whole, so that half a backup never looks like one.
    with scratch_folder(file.parent) as folder:
        partial = folder / "backup.db"
        if data:
            _copy_directly(data, partial)
        else:
            with remote.connect(staff=True) as api:
                api.client.download("POST", "/backup", partial)
        partial.chmod(0o600)
        partial.rename(file)
    size = file.stat().st_size
    output.report(as_json, {"file": file, "bytes": size}, f"Wrote {file} ({size / 1e6:,.1f} MB). Keep it private.")


def restore(file: File, data: options.Data = None, as_json: options.Json = False) -> None:
    """Load a backup into a new data folder, or an empty ARENA_DATABASE_URL. Run it before the server."""
    from server.arena import open_database
    from server.config import Config
    from server.store.database import plain_errors
    from server.upkeep.backup import restore_backup

    file.open("rb").close()
    config = Config.read(data=data)
    with closing(open_database(config)) as database, plain_errors():
        restore_backup(file, database, config.data)
        address = database.engine.url.render_as_string(hide_password=True)
    output.report(as_json, {"file": file, "database": address}, f"Restored {file} into {address}.")


def prune(
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Runs that ended longer ago than this.")
    ] = 14,
    competition: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count.")] = False,
    as_json: options.Json = False,
) -> None:
    """Drop the records and output of old games. Standings, submissions, finals and frozen runs stay."""
    if not older_than <= 36_500:
        raise typer.BadParameter("it must be at most 36,500", param_hint="--older-than")
    with remote.connect(staff=True) as api:
        request = {"older_than_days": older_than, "competition": competition, "dry_run": dry_run}
        pruned = wait_for(api, api.call(Pruned, "POST", "/prune", json=request, timeout=None))
    verb = "Would drop" if dry_run else "Dropped"
    document = pruned.model_dump(exclude={"job"})
    output.report(as_json, document, f"{verb} {count(pruned.games, 'game')} of {count(pruned.runs, 'run')}.")
