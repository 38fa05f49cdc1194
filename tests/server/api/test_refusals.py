"""Every refusal is a 4xx in one shape that names its cause."""

import json

import pytest

from tests.support.live_agents import JSON

TURNS = "/competitions/c/turns"


def refusal(response, status):
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    assert list(response.json()["error"]) == ["code", "message"]
    assert len(response.text) < 1500
    return response.json()["error"]["message"]


BODIES = {
    "cut short": (b'{"connection": ', 400, "not JSON"),
    "not UTF-8": (b'{"connection": "\xff"}', 400, "UTF-8"),
    "deep": (b"[" * 200_000 + b"]" * 200_000, 400, "nested too deeply"),
    "long number": (b'{"wait": ' + b"9" * 5000 + b"}", 400, "digits"),
    "empty": (b"", 422, "body: Field required"),
    "a list": (b"[]", 422, "dictionary"),
    "misspelt": (b'{"connection": "x", "answer": []}', 422, "answer: Extra"),
    "NaN": (b'{"connection": "x", "wait": NaN}', 422, "wait"),
    "surrogate": (b'{"connection": "x", "answers": [{"turn": "\\ud800"}]}', 422, "answers.0.turn"),
    "surrogate key": (b'{"connection": "x", "\\ud800": 1}', 422, "unicode"),
    "many answers": (json.dumps({"connection": "x", "answers": [{"turn": "t"}] * 1001}), 422, "at most 1000"),
    "large": (b" " * 2_000_001, 413, "2 MB"),
    "not joined": (b'{"connection": "x"}', 409, "connect first"),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_bad_body(shared, case):
    body, status, cause = BODIES[case]
    assert cause in refusal(shared.request("POST", TURNS, shared.ann, content=body, headers=JSON), status)


def test_a_large_body_that_does_not_declare_its_length(shared):
    chunks = iter([b" " * 100_000] * 21)
    assert "2 MB" in refusal(shared.request("POST", TURNS, shared.ann, content=chunks, headers=JSON), 413)


def test_a_form_in_place_of_json(shared):
    assert "Content-Type" in refusal(shared.request("POST", TURNS, shared.ann, data={"connection": "x"}), 415)


@pytest.mark.parametrize(
    ("method", "path", "status", "cause"),
    [
        ("GET", "/nowhere", 404, "Not Found"),
        ("PUT", "/me", 405, "Method"),
        ("GET", "/competitions/cc/leaderboard", 404, "did you mean c?"),
        ("GET", "/competitions/%00%ff", 404, "no competition"),
        ("GET", "/runs/99", 404, "no run 99"),
        ("GET", "/games/99", 404, "no game 99"),
        ("GET", f"/runs/{2**70}", 422, "run_id"),
        ("GET", "/competitions/c/runs?limit=0", 422, "limit"),
    ],
)
def test_a_bad_address(shared, method, path, status, cause):
    assert cause in refusal(shared.request(method, path), status)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"name": "c"}, 409, "already"),
        ({"name": "a/b"}, 422, "can't name"),
        ({"game": "adx-too-day"}, 422, "adx-two-day"),
        ({"settings": {"playrs": 3}}, 422, "playrs"),
        ({"settings": {"reserve": float("nan")}}, 422, "reserve"),
        ({"settings": {"\ud800": 1}}, 422, "setting"),
        ({"schedule": "hourly"}, 422, "not a cron line"),
        ({"schedule": "0 0 31 2 *"}, 422, "not a cron line"),
        ({"timezone": "America/New_Yrok"}, 422, "America/New_York"),
        ({"timezone": "America"}, 422, "no time zone"),
        ({"dealing": "duplicate"}, 422, "remember a deal"),
        ({"games": 0}, 422, "games"),
        ({"limits": {"turn_seconds": 0}}, 422, "turn_seconds"),
    ],
)
def test_a_bad_competition(shared, fields, status, cause):
    body = json.dumps({"name": "d", "game": "adx-two-day"} | fields)
    assert cause in refusal(shared.request("POST", "/competitions", content=body, headers=JSON), status)
    assert [each["name"] for each in shared.get("/competitions")] == ["c"]


@pytest.mark.parametrize(
    ("login", "status", "cause"), [("ANN", 409, "already"), ("Admin", 422, "kept"), ("a b", 422, "not a login")]
)
def test_a_bad_login(shared, login, status, cause):
    assert cause in refusal(shared.request("POST", "/people", json={"login": login}), status)


def test_a_closed_competition_takes_no_agent_and_has_no_next_run(course):
    assert course.create(schedule="0 * * * *")["next_run"]
    assert course.call("PATCH", "/competitions/c", json={"closed": True})["next_run"] is None
    joined = course.request("POST", "/competitions/c/connections", course.entrant("ann"), json={"name": "x"})
    assert "closed" in refusal(joined, 409)
