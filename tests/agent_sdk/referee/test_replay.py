import json
import random
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from agent_sdk import UsageError, simulate
from agent_sdk.agents.samples import house_bots
from agent_sdk.games.registry import open_game
from agent_sdk.referee.record import to_plain
from agent_sdk.referee.replay import load_record, parse_record, verify, view_of

SETTINGS = {"adx-two-day": {"players": 2}, "rps": {"rounds": 3}}
GONE = object()


def played(game="adx-two-day"):
    bots = house_bots(open_game(game, SETTINGS[game]), 2)
    return simulate(game, bots, games=1, seed=1, settings=SETTINGS[game]).records[0]


def changed(record, path, value):
    data = to_plain(record)
    holder = reduce(getitem, path[:-1], data)
    if value is GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return data


def paths(data):
    for key in data if isinstance(data, dict) else [0] if isinstance(data, list) and data else ():
        yield (key,)
        yield from ((key, *rest) for rest in paths(data[key]))


@pytest.mark.parametrize("game", SETTINGS)
def test_a_record_opens_from_windows_and_without_random_numbers(game, tmp_path, monkeypatch):
    record, path = played(game), tmp_path / "game.json"
    path.write_text(json.dumps(to_plain(record), indent=1), encoding="utf-8-sig", newline="\r\n")
    with monkeypatch.context() as patch:
        patch.delattr(np.random, "Generator")
        patch.delattr(random, "Random")
        opened = load_record(path)
    assert to_plain(opened) == to_plain(record)
    assert verify(opened) is None


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "game": {"ki'])
def test_a_file_that_is_not_whole(text, tmp_path):
    (tmp_path / "game.json").write_text(text)
    with pytest.raises(UsageError, match=r"game\.json is damaged"):
        load_record(tmp_path / "game.json")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], 2, "^f is from a newer version"),
        (["game", "rules_version"], 99, "^f is from a newer version"),
        (["game", "kind"], "chess", "'chess' isn't installed.*newer version"),
        (["game", "settings", "tax"], 1, "newer version.*tax"),
        (["game", "settings", "players"], 3, "damaged"),
        (["scores"], GONE, "damaged.*scores"),
        (["scores", 0], float("nan"), "damaged"),
        (["own_seat"], 2, "damaged"),
        (["actions", 1], GONE, "damaged"),
        (["outcomes", "days", 0, "seats", 0, "profit"], [], "damaged"),
    ],
)
def test_damaged_and_newer_records(path, value, message):
    with pytest.raises(UsageError, match=message):
        parse_record(changed(played(), path, value), "f")


@pytest.mark.parametrize("game", SETTINGS)
def test_any_one_damaged_field_is_refused_or_harmless(game):
    record, refusals = played(game), []
    for path in paths(to_plain(record)):
        for value in (GONE, None, "x", [], -1):
            try:
                opened = parse_record(changed(record, path, value), "f")
            except UsageError as error:
                if not str(error).startswith("f can't be read: the game 'x' isn't installed"):  # someone's own, maybe
                    refusals.append(str(error))
                continue
            if opened.game.rules_version == record.game.rules_version and verify(opened) is None:
                assert (opened.scores, opened.outcomes) == (record.scores, to_plain(record)["outcomes"]), path
    assert {refusal[:12] for refusal in refusals} == {"f is damaged"}


@pytest.mark.parametrize(
    ("path", "value", "problem"),
    [
        (["scores", 1], 1.0, "seat 1 has the score 1.0000 on record"),
        (["actions", 0, 0], None, "seat 0 has the score"),
        (["actions", 0, 0, "bid_entries", 0, "bid"], 0.123, "other outcomes"),  # it had no rival, so it paid nothing
        (["outcomes", "days", 0, "seats", 0, "profit"], 1.0, "other outcomes"),
    ],
)
def test_verify_catches_a_change(path, value, problem):
    assert problem in verify(parse_record(changed(played(), path, value), "f"))


def test_a_seat_that_is_not_there():
    with pytest.raises(UsageError, match="seats 0 to 1"):
        view_of(played(), 2)
    with pytest.raises(UsageError, match="only seat 1"):
        view_of(view_of(played(), 1), 0)
