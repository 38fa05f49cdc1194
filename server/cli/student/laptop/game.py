"""`arena game` and `arena new`."""

import shlex
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from agent_sdk.agents.samples import samples_for, starter
from agent_sdk.client.http import competition_path
from agent_sdk.core.documents.story import MarkdownSection, Section
from agent_sdk.core.errors import UsageError
from agent_sdk.core.game_errors import game_code
from agent_sdk.core.settings import every_setting, typed
from agent_sdk.games.conformance.suite import run_checks
from agent_sdk.games.manual import rules_text
from agent_sdk.games.registry import BUILT_IN, catalogue, is_code, loading_problems, open_game
from server.cli.student.laptop.target import Target
from server.cli.terminal import options, output, remote
from server.wire.materials import Materials

app = typer.Typer(help="The games and their rules.", no_args_is_help=True)


@app.command("list")
def list_games(as_json: options.Json = False) -> None:
    """List the games: those built in, those installed, and those in ARENA_GAMES."""
    games = catalogue()
    document = {"games": [{"id": game_id, "about": about} for game_id, about in games.items()]}
    output.report(as_json, document, Section("", ["Game", "About"], list(games.items())))
    for problem in loading_problems():
        output.notice(f"A game is left out. {problem}")


@app.command()
def show(game: options.GameArgument, settings: options.Set = None, as_json: options.Json = False) -> None:
    """Show a game's rules and settings."""
    rules = open_game(game, options.settings_from(settings))
    with game_code(type(rules)):
        account = rules.describe()
    fields = type(rules.settings).model_fields
    terms = replace(rules.terms, settings=every_setting(rules.settings))
    rows = [[name, typed(value), fields[name].description] for name, value in terms.settings.items()]
    samples = [agent.name for agent in samples_for(rules.terms)]
    text = rules_text(rules.kind, rules.id)
    output.report(
        as_json,
        asdict(terms) | {"rules_version": rules.rules_version, "sample_agents": samples} | account.data,
        # The long text goes first, so that this game's own table and settings stay on the screen.
        *([MarkdownSection("", notes=text.splitlines())] if text else []),
        f"{rules.id}: {rules.players} players, rules version {rules.rules_version}\n",
        *account.sections,
        Section("Settings (--set KEY=VALUE)", ["Key", "Value", "Meaning"], rows, [] if rows else ["There are none."]),
        f"Subclass {rules.agent_type.__name__}. Sample agents: {', '.join(samples)}.",
    )


@app.command()
def check(game: options.GameArgument, settings: options.Set = None, as_json: options.Json = False) -> None:
    """Run the conformance suite on a game: your own file, or any other."""
    with output.agents_print_to_stderr():
        rules = open_game(game, options.settings_from(settings))
        checks = run_checks(rules)
    rows = [["ok" if each.ok else "FAILED", each.name, each.detail] for each in checks]
    passed = all(each.ok for each in checks)
    document = {"game": rules.id, "ok": passed, "checks": checks}
    output.report(as_json, document, Section(rules.id, ["", "Check", ""], rows))
    raise typer.Exit(0 if passed else 1)


def _staffs_starter(target: Target) -> str | None:
    if not (target.competition and target.competition.own_starter):
        return None
    with remote.connect(staff=True) as api:
        return api.get(Materials, f"{competition_path(target.competition.name)}/materials").starter


def new(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help=options.GAME_HELP)] = None,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="Where to write it; my_agent.py.")] = None,
    competition: options.AsIn = None,
) -> None:
    """Write a starter agent that already plays."""
    if competition and game and file is None and is_code(game) and not Path(game).exists():
        file, game = Path(game), None
    target, file = Target.of(game, None, competition), file or Path("my_agent.py")
    if target.game is None:
        raise UsageError(f"name the game, or a competition with --competition; the games are {', '.join(catalogue())}")
    rules = open_game(target.game, target.settings)
    if file.suffix != ".py":
        raise UsageError(f"an agent's file must end in .py, and {file} doesn't")
    if file.exists():
        raise UsageError(f"{file} already exists; name another file")
    source = _staffs_starter(target) or starter(rules)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(source, encoding="utf-8")
    implied = type(rules) in BUILT_IN and [kind.agent_type for kind in BUILT_IN].count(rules.agent_type) == 1
    which = [] if game is None or (implied and len(rules.catalogue()) == 1) else ["--game", game]
    which += ["--competition", competition] if competition else []
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    output.say(f"Wrote {file}. Try it:\n\n    {join(['arena', 'test', str(file), *which])}")
