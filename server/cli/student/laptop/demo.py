"""`arena demo`."""

import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from agent_sdk.core.game import Game
from agent_sdk.core.text import count
from agent_sdk.games.registry import named_game
from agent_sdk.tournament.field import Contender
from agent_sdk.tournament.local_run import choose_seed
from sample_agents.adx import demo as sample
from server.cli.student.laptop import demo_lab
from server.cli.student.laptop.scratch_server import ScratchServer
from server.cli.terminal import lineup, options, output
from server.cli.terminal.saving import Saver, save_run
from server.wire.runs import Leaderboard

_RUNS = 2


def _field(game: Game) -> list[Contender]:
    if game.id == sample.GAME and game.players <= len(sample.FIELD):
        return [Contender(name, factory) for name, factory in sample.FIELD.items()]
    return lineup.bots(game, max(10, game.players))


def _fill_pages(scratch: ScratchServer, tokens: list[str], seed: int) -> Leaderboard:
    """Give every page something to show: a second competition, and a history for both. Returns the last run."""
    game = named_game("prisoners-dilemma", {"rounds": 20})
    scratch.create("dilemma", game, None)
    for bot, token in zip(lineup.bots(game, 6), tokens, strict=False):
        scratch.connect("dilemma", bot, token)
    for number in range(_RUNS):
        scratch.run("dilemma", seed + number)
    return [scratch.run("demo", seed + number) for number in range(1, _RUNS)][-1]


def _wait_for_interrupt() -> None:
    sys.stdout.flush()
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)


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
    rules, seed = lineup.choose_game(game, [], options.settings_from(settings)), choose_seed(seed)
    saver = Saver(save)
    with ScratchServer(port, pages=serve) as scratch:
        whole_deals = (games or rules.default_games) % rules.players == 0 or rules.format == "round-robin"
        scratch.create("demo", rules, games, duplicate=whole_deals)
        field = _field(rules)
        tokens = {name: scratch.token() for name in sample.SHARES} if serve else {}
        student = tokens.get(sample.VISITOR)
        for place, bot in enumerate(field):
            scratch.connect("demo", bot, tokens.get(bot.name) if place else student)
        output.notice(f"{len(field)} sample agents are connected over HTTP.")
        board = scratch.run("demo", seed)
        if student:
            output.notice("Playing a few more runs, and a graded lab.")
            board = _fill_pages(scratch, list(tokens.values()), seed)
            demo_lab.add_lab(scratch, tokens, seed)
        assert board.run is not None
        save_run(saver, scratch.admin, board.run.id)
        title = f"{rules.id}: {count(board.run.total, 'game')}, {rules.score_word}, seed {seed}"
        access = {"url": scratch.url, "student_token": student, "staff_token": scratch.admin_token} if serve else {}
        output.report(
            as_json, board.document() | {"seed": seed} | access, output.standings_section(title, board.standings)
        )
        saver.tell()
        if student:
            if not as_json:
                output.say(demo_lab.tour(scratch.url, student, scratch.admin_token))
                output.say(f"Open {scratch.url}/ in a browser. Ctrl-C stops the server and deletes its data.")
            _wait_for_interrupt()
