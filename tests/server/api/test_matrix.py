"""What a live agent in a matrix game is sent."""

import json

import pytest

from tests.support.clocks import time_agents_by_hand
from tests.support.live_agents import Steered

ROUNDS = 4


def everything_sent(course, information, other_move, unseen):
    """Ann's responses while she plays 0 against Bob's one move, in a game where `unseen` fills the other cells."""
    name = f"{information}-{other_move}"
    game = f'options = ["x", "y"]\npayoffs = [[[7, 7], [7, {unseen}]], [[{unseen}, 7], [{unseen}, {unseen}]]]'
    settings = {"rounds": ROUNDS, "information": information}
    time_agents_by_hand(course)
    course.create(name, "g.toml", game_file=game, settings=settings)
    ann, bob = (Steered(course, f"{who}-{name}", who, competition=name) for who in ("ann", "bob"))
    joined = course.post(f"{ann.path}/connections", {"name": "ann"}, ann.token)
    ann.connection = joined["connection"]
    run, turns = course.start(name), []
    while len(ann.ended) < 2 or len(bob.ended) < 2:
        mine = ann.exchange(wait=0.02)["turns"]
        turns += mine
        ann.exchange({"turn": turn["id"], "action": 0} for turn in mine)
        bob.exchange({"turn": turn["id"], "action": other_move} for turn in bob.exchange(wait=0.02)["turns"])
    assert course.ended(run)["status"] == "finished"
    games = course.get(f"/runs/{run}/games", ann.token)
    views = [course.get(f"/games/{each['id']}", ann.token) for each in games]
    for each, view in zip(games, views, strict=True):
        other = course.request("GET", f"/games/{each['id']}", ann.token, params={"seat": 1 - view["seat"]})
        assert other.status_code == 403
        assert course.request("GET", f"/games/{each['id']}", None).status_code == 401
    paths = ["/competitions", ann.path, f"{ann.path}/runs", f"{ann.path}/leaderboard", f"/runs/{run}"]
    public = [course.get(path, None) for path in paths]
    return {"joined": joined, "turns": turns, "ended": ann.ended, "games": games, "views": views, "public": public}


def play_of(sent):
    """All that Ann learns of the play itself, without ids, clocks and the final scores."""
    parts = [each["observation"] for each in sent["turns"] + sent["ended"]]
    parts += [[view["actions"], view["outcomes"], view["faults"]] for view in sent["views"]]
    return sorted(map(json.dumps, [sent["joined"]["game"], *parts]))


@pytest.mark.parametrize(("information", "hidden"), [("payoff", True), ("actions", False)])
def test_only_actions_information_sends_the_table_or_the_others_moves(course, information, hidden):
    # Ann is paid 7 whatever Bob does, so only a leak could tell these two competitions apart.
    one = everything_sent(course, information, other_move=0, unseen=987654321)
    two = everything_sent(course, information, other_move=1, unseen=123456789)
    assert len(one["turns"]) == 2 * ROUNDS
    assert (play_of(one) == play_of(two)) is hidden
    assert ("987654321" not in json.dumps(one)) is hidden  # Bob never earns it, so no score holds it either
    assert ('"opponent_actions": [' not in json.dumps(two)) is hidden
    assert '"moves"' not in json.dumps(two)


def test_bad_options_over_http_are_faults(course):
    bad = [2, -1, 0.5, True, None, "nap", [0]]
    time_agents_by_hand(course)
    course.create(game="chicken", settings={"rounds": len(bad)})
    ann = Steered(course, "ann")
    run = course.start()
    ann.play(2, lambda turn: {"turn": turn["id"], "action": bad[turn["number"] - 1]})
    assert [ending["score"] for ending in ann.ended] == [-5, -5]
    assert {fault["kind"] for fault in ann.faults()} == {"invalid"}
    assert course.ended(run)["status"] == "finished"


def test_a_bad_game_file_is_refused_with_its_line(course):
    response = course.request("POST", "/competitions", json={"name": "c", "game": "g.txt", "game_file": "2 2\n1 x"})
    assert response.is_client_error
    assert "g.txt:2: 'x' is not a finite number" in response.json()["error"]["message"]
