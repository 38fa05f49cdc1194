"""What every registered game must do. A new game is found through the registry and played by its house bots.

To write a missing golden record, run `python -m tests.agent_sdk.games.test_conformance`. It never overwrites one: if
the rules changed on purpose, raise the game's `rules_version`, which is in the file's name, and delete the old file.
"""

import copy
import gzip
import json
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from agent_sdk import Fault, Record
from agent_sdk.agents.player import Player
from agent_sdk.agents.samples import house_bots
from agent_sdk.core.plain import adapter
from agent_sdk.core.seeding import derive, seed_globals
from agent_sdk.games.registry import catalogue, named_game, restore_game
from agent_sdk.referee.record import seat_view, to_plain
from agent_sdk.referee.table import Table

GOLDEN = Path(__file__).with_name("golden")
SEED = derive("conformance")


@pytest.fixture(params=list(catalogue()))
def game(request):
    return named_game(request.param)


def through_json(data):
    return json.loads(json.dumps(data, allow_nan=False))


def act_locally(table, seat, player):
    action = player.act(table.observations[seat])
    assert not isinstance(action, Fault), action
    table.submit(seat, action)


def play(game, seed=SEED, act=act_locally):
    """The record, each seat's observations as they were handed out, and the final ones."""
    seed_globals(seed)
    table, bots = Table(game, seed), house_bots(game, game.players)
    assert len(bots) == game.players, f"{game.id} has no house bot"
    seeds = [derive(seed, "agent", seat) for seat in range(game.players)]
    players = [Player(bot, own) for bot, own in zip(bots, seeds, strict=True)]
    seen = [[] for _ in players]
    while not table.finished:
        for seat in table.seated:
            seen[seat].append(through_json(game.dump_observation(table.observations[seat])))
            act(table, seat, players[seat])
    last = [through_json(game.dump_observation(each)) for each in table.last_observations()]
    return table.record([bot.name for bot in bots], seeds), seen, last


def test_the_same_seed_gives_the_same_record(game):
    record = play(game)[0]
    assert record.faults == []
    assert record == play(restore_game(record.game))[0]


def test_a_record_survives_json(game, tmp_path):
    record = play(game)[0]
    record.save(tmp_path / "record.json")
    assert adapter(Record).validate_json((tmp_path / "record.json").read_bytes()) == record


def test_observations_and_actions_survive_the_wire(game):
    def act_remotely(table, seat, player):
        data = through_json(game.dump_observation(table.observations[seat]))
        assert game.load_observation(data) == table.observations[seat]
        action, fault = player.answer(type(game), data)
        table.answer(seat, through_json(action), fault)

    assert play(game, act=act_remotely) == play(game)


def test_a_view_recalls_the_observations_that_were_handed_out(game):
    record, seen, _ = play(game)
    for seat in range(game.players):
        view = through_json(game.view(record.outcomes, seat))
        assert [through_json(game.dump_observation(each)) for each in game.recall(view)] == seen[seat]


def test_a_view_can_be_told_and_drawn(game):
    view, figure = through_json(game.view(play(game)[0].outcomes, 0)), Figure()
    overview = game.tell(view).overview
    game.draw(view, figure)
    assert {len(row) for row in overview.rows} == {len(overview.columns)}
    assert figure.axes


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


def leaks(game):
    """What seats are shown that isn't theirs to know.

    The seeds are secret. So is a fact in a seat's action, or one that reaches a seat before it reaches the whole table.
    A game whose data has no ids is checked for the seeds only.
    """
    record, seen, last = play(game)
    seats = range(game.players)
    learnt, known = [set() for _ in seats], set()
    found = []
    for turn, observations in enumerate(zip(*seen, strict=True)):
        news = [facts(observation) - known for observation in observations]
        private = [each - set.intersection(*news) for each in news]
        known.update(*news)
        for seat in seats:
            learnt[seat] |= private[seat]
        if turn == 0 and any(news):
            found += [f"the whole table knows the hand of seat {seat}" for seat in seats if not private[seat]]
    for seat in seats:
        others = [other for other in seats if other != seat]
        shown = [seen[seat], last[seat], to_plain(seat_view(game, record, seat))]
        seeds, text = [record.seed, *(record.agent_seeds[other] for other in others)], json.dumps(shown)
        found += [f"seat {seat} sees a seed" for seed in seeds if seed in text or str(int(seed, 16)) in text]
        # Two seats may well hand in the same action.
        done = facts([turn[other] for turn in record.actions for other in others])
        done -= facts([turn[seat] for turn in record.actions])
        found += [f"seat {seat} sees {fact}" for fact in facts(shown) & done.union(*(learnt[o] for o in others))]
    return found


def test_no_seat_sees_a_secret_of_another_or_the_seed(game):
    assert leaks(game) == []


def test_the_check_for_leaks_finds_the_seed(game):
    game.view = lambda outcomes, seat: {"seed": SEED}
    assert leaks(game)


def test_the_check_for_leaks_finds_secrets_in_views_and_observations():
    games = [game for game in map(named_game, catalogue()) if facts(play(game)[1])]
    assert games
    for game in games:
        open_view, open_hand = copy.copy(game), copy.copy(game)
        open_view.view = lambda outcomes, seat: outcomes
        assert leaks(open_view)
        first_seats = play(game)[1][0][0]
        open_hand.dump_observation = lambda each, game=game, extra=first_seats: [game.dump_observation(each), extra]
        assert leaks(open_hand)


@pytest.mark.parametrize("everyone", [False, True], ids=["one seat", "every seat"])
@pytest.mark.parametrize("kind", ["invalid", "exception", "timeout"])
def test_a_faulting_seat_never_stops_the_game(game, kind, everyone):
    faulting = set(range(game.players)) if everyone else {0}

    def act(table, seat, player):
        if seat not in faulting:
            act_locally(table, seat, player)
        elif kind == "invalid":
            table.submit(seat, object())
        else:
            table.fault(seat, Fault(kind, "broken"))

    record = play(game, act=act)[0]
    assert {(fault.seat, fault.kind) for fault in record.faults} == {(seat, kind) for seat in faulting}
    assert len(record.faults) == len(faulting) * (len(record.actions) if kind == "invalid" else 1)
    assert len(through_json(record.scores)) == game.players
    assert game.tell(through_json(game.view(record.outcomes, 0))).overview.title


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
    assert golden_path(game).exists(), "no golden record; run `python -m tests.agent_sdk.games.test_conformance`"
    golden = adapter(Record).validate_json(gzip.decompress(golden_path(game).read_bytes()))
    table = Table(game, golden.seed)
    for turn in golden.actions:
        for seat, action in enumerate(turn):
            table.answer(seat, action, None)
    assert table.finished
    assert_close(to_plain(table.record(golden.agents, golden.agent_seeds)), to_plain(golden))


def write_missing_golden_records():
    for game in map(named_game, catalogue()):
        if not (path := golden_path(game)).exists():
            path.write_bytes(gzip.compress(json.dumps(to_plain(play(game)[0])).encode(), mtime=0))
            print(f"wrote {path}")


if __name__ == "__main__":
    write_missing_golden_records()
