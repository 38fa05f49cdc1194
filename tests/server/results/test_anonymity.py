"""Where hands are private, nothing that a student can download links a seat to a name."""

import gzip
import json
from itertools import product
from statistics import fmean

import pytest

from agent_sdk.referee.replay import parse_record
from tests.compatibility.store_release import RELEASES
from tests.server.web.support.visitors import Visitor, text
from tests.support.live_agents import Steered, answer
from tests.support.servers import ADMIN_TOKEN, server_thread, until

BIDS = {"ann": 0.3, "rival-one": 0.9137, "rival-two": 0.6421}
RIVALS = {"rival-one", "rival-two"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Three agents at tables of three, so that each of them plays in every game."""
    with server_thread(tmp_path_factory.mktemp("lab")) as course:
        course.create(games=3, settings={"players": 3})
        agents = {name: Steered(course, name) for name in BIDS}
        run = course.start(seed=1)

        def step():
            for name, agent in agents.items():
                agent.exchange(answer(turn, BIDS[name]) for turn in agent.exchange(wait=0.02)["turns"])
            return all(len(agent.ended) == 3 for agent in agents.values())

        until(step)
        course.standings, course.ann = course.ended(run)["standings"], agents["ann"]
        course.games = course.get(f"/runs/{run}/games", course.ann.token)
        course.paths = {name: f"/competitions/c/agents/{agent.id}" for name, agent in agents.items()}
        yield course


def by_name(lab, views, token):
    return {name for view in views for name in view["agents"]}


def by_listed_scores(lab, views, token):
    """Look up each seat's score in the list of each agent's scores."""
    seen = {score for view in views for score in view["scores"]}
    return {name for name, path in lab.paths.items() if seen & set(lab.get(path, token)["scores"])}


def by_means(lab, views, token):
    """Pick a seat in each game, until their scores average to an agent's public mean."""
    scores = [[score for score in view["scores"] if score is not None] for view in views]
    means = list(map(fmean, product(*scores)))
    return {row["name"] for row in lab.standings if pytest.approx(row["mean"]) in means}


@pytest.mark.parametrize("attack", [by_name, by_listed_scores, by_means])
def test_what_names_the_seats_for_staff_fails_for_a_student(lab, attack):
    def found(token):
        views = [lab.get(f"/games/{game['id']}", token, seat=game["seat"]) for game in lab.games]
        return attack(lab, views, token) & RIVALS

    assert found(ADMIN_TOKEN) == RIVALS
    assert found(lab.ann.token) == set()


def test_a_student_keeps_their_own_side_and_it_is_still_explained(lab):
    prices = set()
    for game in lab.games:
        path, seat = f"/games/{game['id']}", game["seat"]
        own, whole = lab.get(path, lab.ann.token), lab.get(path, seat=seat)
        assert own["agents"] == ["ann" if at == seat else "opponent" for at in range(3)]
        assert own["scores"] == game["scores"] == [whole["scores"][at] if at == seat else None for at in range(3)]
        assert game["faults"] == [0 if at == seat else None for at in range(3)]
        assert parse_record(own, path).tell() == parse_record(whole, path).tell()
        prices |= {each["highest"] for each in own["outcomes"]["outbid"]}
    assert prices and prices <= {0.9137, 0.6421}
    assert "rival" not in str(lab.ann.ended)


def test_scores_game_by_game_are_for_the_owner_and_staff(lab):
    path, game = lab.paths["ann"], lab.games[0]
    rival = lab.entrant("other")
    for token, allowed in (ADMIN_TOKEN, True), (lab.ann.token, True), (rival, False), (None, False):
        assert len(lab.get(path, token)["scores"]) == (3 if allowed else 0)
        with Visitor(lab.url) as visitor:
            assert token is None or visitor.sign_in(token).is_success
            assert ("The spread of its games" in text(visitor.get(path))) == allowed
            assert visitor.get(f"{path}/spread.svg").status_code == (200 if allowed else 403)
            if allowed:
                page = visitor.get(f"/games/{game['id']}", params={"seat": game["seat"]}).raise_for_status()
                assert ("rival-one" in page.text) == (token == ADMIN_TOKEN)


def test_a_head_to_head_table_is_for_staff_where_hands_are_private(lab, monkeypatch):
    monkeypatch.setattr("agent_sdk.games.adx.game.AdxGame.head_to_head", True)
    asked = {"run": lab.get("/competitions/c/leaderboard")["run"]["id"]}  # which no earlier answer is cached for
    assert {each["name"] for each in lab.get(lab.paths["ann"], **asked)["against"]} == RIVALS
    assert lab.get(lab.paths["ann"], lab.ann.token, **asked)["against"] == []


def test_runs_that_an_earlier_release_stored_name_only_a_matrix_games_seats(tmp_path):
    release = RELEASES / "1.2.0"
    token = json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))["token"]
    (tmp_path / "arena.db").write_bytes(gzip.decompress((release / "arena.db.gz").read_bytes()))
    named = {}
    with server_thread(tmp_path) as course:
        for competition in course.get("/competitions", token):
            run = course.get(f"/competitions/{competition['name']}/leaderboard")["run"]
            for game in course.get(f"/runs/{run['id']}/games", token, limit=1) if run else ():
                view = course.get(f"/games/{game['id']}", token)
                other = view["seat"] - 1
                told = (
                    view["agents"][other] != "opponent",
                    *(each["scores"][other] is not None for each in (view, game)),
                )
                assert len(set(told)) == 1
                named[view["game"]["kind"]] = told[0]
    assert {"adx-one-day", "adx-two-day", "adx-n-day"} < named.keys()
    assert {kind for kind in named if named[kind]} == {"matrix", "matrix-states"}
