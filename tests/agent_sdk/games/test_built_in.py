"""The built-in games pass the suite that any game must, and still give their golden records.

To write a missing golden record, run `python -m tests.agent_sdk.games.test_built_in`. It never overwrites one: if
the rules changed on purpose, raise the game's `rules_version`, which is in the file's name, and delete the old file.
"""

import gzip
import json
from pathlib import Path

import pytest

from agent_sdk.core.seeding import derive, seed_globals
from agent_sdk.games import check_game
from agent_sdk.games.conformance import leaks
from agent_sdk.games.conformance.traces import Failed, among_bots
from agent_sdk.games.registry import BUILT_IN, catalogue, named_game, restore_game
from agent_sdk.referee.record import seat_view, to_plain
from agent_sdk.referee.replay import parse_record, play_again
from tests.compatibility.store_release import small

GOLDEN = Path(__file__).with_name("golden")
SEED = derive("conformance")


@pytest.fixture(params=[name for kind in BUILT_IN for name in kind.catalogue()])
def game(request):
    return named_game(request.param)


def play(game):
    seed_globals(SEED)
    return among_bots(game, SEED)


@pytest.mark.slow
def test_it_passes_the_conformance_suite(game):
    check_game(game.id, settings=small(game.id))


def parts(data):
    """Every dict and list within plain data."""
    if isinstance(data, dict | list):
        yield data
        for part in data.values() if isinstance(data, dict) else data:
            yield from parts(part)


def facts(data):
    """The dicts that are detailed enough for two seats not to hold equal ones by chance: those with an id."""
    named = (part for part in parts(data) if isinstance(part, dict))
    return {json.dumps(part, sort_keys=True) for part in named if any(f"_{key}".endswith("_id") for key in part)}


def others_actions_seen(game):
    """In AdX nobody ever learns another's bids. That is no rule of games in general, so the suite can't ask it."""
    played = play(game)
    for seat in range(game.players):
        others = facts([played.actions_of(other) for other in range(game.players) if other != seat])
        shown = [list(played.seen[seat].values()), to_plain(seat_view(game, played.record, seat))]
        yield from facts(shown) & others - facts(played.actions_of(seat))


@pytest.mark.parametrize("name", ["adx-one-day", "adx-two-day", "adx-n-day"])
def test_adx_keeps_its_secrets_and_the_checks_would_notice(name):
    game = named_game(name, small(name))
    assert not any(others_actions_seen(game))
    played, view = play(game), game.view
    game.view = lambda outcomes, seat: view(outcomes, seat) | {"bids": played.record.actions}
    assert any(others_actions_seen(game))
    game.view = lambda outcomes, seat: view(outcomes, seat) | {"all": outcomes}
    with pytest.raises(Failed, match="the view of seat"):
        leaks.views_hold_only_what_was_shown(game, [played])

    def start(chance):
        state = type(game).start(game, chance)
        state.observe = lambda seat: type(state).observe(state, 0)
        return state

    game.start = start
    with pytest.raises(Failed, match="the observation of seat 1"):
        leaks.observations_keep_secrets(game, [played])


def golden_path(game):
    return GOLDEN / f"{game.id}.v{game.rules_version}.json.gz"


def assert_close(found, expected, path="record"):
    """Equal, but for the last digits of floats, in which maths libraries differ."""
    if isinstance(expected, dict) and isinstance(found, dict):
        assert found.keys() == expected.keys(), path
        for key in expected:
            assert_close(found[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(found, list):
        assert len(found) == len(expected), path
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_close(*pair, f"{path}[{index}]")
    else:
        assert found == (pytest.approx(expected, rel=1e-9, abs=1e-9) if isinstance(expected, float) else expected), path


def test_the_golden_actions_give_the_golden_record(game):
    """The recorded actions are played again, so that changing a bot doesn't look like changing the rules."""
    assert golden_path(game).exists(), "no golden record; run `python -m tests.agent_sdk.games.test_built_in`"
    golden = parse_record(json.loads(gzip.decompress(golden_path(game).read_bytes())), "the golden record")
    table = play_again(restore_game(golden.game), golden.seed, golden.actions)
    assert not table.to_move
    assert_close(to_plain(table.record(golden.agents, golden.agent_seeds)), to_plain(golden))


def write_missing_golden_records():
    for game in map(named_game, catalogue()):
        if not (path := golden_path(game)).exists():
            path.write_bytes(gzip.compress(json.dumps(to_plain(play(game).record)).encode(), mtime=0))
            print(f"wrote {path}")


if __name__ == "__main__":
    write_missing_golden_records()
