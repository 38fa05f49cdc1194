"""`arena demo`."""

from server.cli import options


def demo(
    game: options.Game = None,
    games: options.Games = None,
    seed: options.Seed = None,
    settings: options.Set = None,
    save: options.Save = None,
    as_json: options.Json = False,
) -> None:
    """Start a server, play ten sample agents over HTTP, and show the leaderboard."""
    from agent_sdk.core.text import count
    from agent_sdk.play.tournament import choose_seed
    from server.cli import lineup, output
    from server.cli.rehearsal import Rehearsal
    from server.cli.remote import standings_in
    from server.cli.saving import Saver, save_run

    rules, seed = lineup.choose_game(game, [], options.settings_from(settings)), choose_seed(seed)
    saver = Saver(save)
    with Rehearsal() as rehearsal:
        rehearsal.create("demo", rules, games)
        field = lineup.bots(rules, max(10, rules.players))
        for bot in field:
            rehearsal.connect("demo", bot)
        output.notice(f"{len(field)} sample agents are connected to a server at {rehearsal.url}.")
        board = rehearsal.run("demo", seed)
        save_run(saver, rehearsal.admin, board["run"]["id"])
    title = f"{rules.id}: {count(board['run']['total'], 'game')}, {rules.score_word}, seed {seed}"
    output.report(as_json, board | {"seed": seed}, output.standings_section(title, standings_in(board)))
    saver.tell()
