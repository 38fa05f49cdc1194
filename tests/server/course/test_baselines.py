"""Staff's secret agents. In the prisoner's dilemma, a round pays 3 and 3, 0 and 5, or 1 and 1."""

import pytest

from server.sandbox.archive import pack
from tests.server.cli.terminal import Terminal
from tests.support.gates import workers_busy
from tests.support.servers import ADMIN_TOKEN, arena, until
from tests.support.uploads import needs_sandbox, rows, send

pytestmark = needs_sandbox


def always(name, action):
    head = f"from agent_sdk import *\nclass Mine(MatrixAgent):\n    name = {name!r}\n"
    return f"{head}    def get_action(self): return {action}\n"


def test_a_baseline_from_entry_to_removal(course, tmp_path):
    def staff(*words):
        return arena(*words, cwd=tmp_path, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)

    def add(code, **query):
        return course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": code.encode()}), params=query)

    course.create(game="prisoners-dilemma", entry="upload", games=2, settings={"rounds": 5})
    ann, bo = course.entrant("ann"), course.entrant("bo")
    send(course, ann, always("hawk", 1)), send(course, bo, always("bar (baseline)", 0))
    course.call("PATCH", "/competitions/c", json={"deadline": "2020-01-01 00:00"})
    (tmp_path / "secret.py").write_text(always("bar", 0))
    assert "The baseline bar plays in c" in staff("admin", "baseline", "add", "c", "secret.py").stdout
    hard = add(always("Bar", 1))
    assert add(always("bar", "1/0"))["verdict"] == "rejected"
    add(always("x", 0), called="a/b")
    assert [each["name"] for each in course.get("/competitions/c/baselines")] == ["Bar", "a/b"]
    course.call("DELETE", "/competitions/c/baselines/a%2Fb")

    # Each hawk earns (5 + 1) / 2 and the dove 0. The median of the students is 1.5; with the baseline it would be 3.
    standings = rows(course.run())
    assert {name: (row["lead"], row["baseline"]) for name, row in standings.items()} == {
        "hawk": (1.5, False),
        "Bar": (1.5, True),
        "bar (baseline)": (-1.5, False),
    }
    assert [row["name"] for row in course.get("/competitions/c/leaderboard")["overall"] if row["baseline"]] == ["Bar"]
    assert [row["login"] for row in course.get("/competitions/c/gradebook")["entrants"]] == ["ann", "bo"]
    assert [tuple(course.get("/competitions/c/status", token)["baselines"][0].values()) for token in (ann, bo)] == [
        ("Bar", 0, 0, "too close"),
        ("Bar", pytest.approx(-3), 0, "loses"),
    ]
    sheet = "Username,Lab (Real)\n{}bo,{}\n"
    body = {"text": sheet.format("ann,\n", ""), "column": "Lab", "value": "beats:Bar", "points": 5}
    for choice, row in ((None, ""), ("pass", "ann,5.00\n"), ("fail", "ann,0.00\n")):
        filled = course.call("POST", "/competitions/c/gradebook/fill?run=1", json=body | {"too_close": choice})
        assert filled["text"] == sheet.format(row, "0.00")
        assert ("so left out: ann." in "".join(filled["notes"])) == (choice is None)
    marked = [line for line in staff("leaderboard").stdout.splitlines() if line.strip().startswith("baseline")]
    assert len(marked) == 1
    assert " Bar " in marked[0]
    for token, status in ((ann, 403), (ADMIN_TOKEN, 404)):
        archive = course.request("GET", "/competitions/c/submissions/1/archive", token, params={"login": hard["id"]})
        assert archive.status_code == status

    assert staff("admin", "baseline", "remove", "c", "bar").returncode == 0
    assert "Bar" not in rows(course.run())
    assert course.get("/competitions/c/baselines") == []


def offer(course, code, confirmed="", **query):
    query["confirmed"] = confirmed
    return course.request("POST", "/competitions/c/baselines", content=pack({"agent.py": code.encode()}), params=query)


def preview(course, code, **query):
    return offer(course, code, **query).json()["error"]["preview"]


def listed(course):
    return {each["name"]: each["id"] for each in course.get("/competitions/c/baselines")}


@pytest.fixture
def first(course):
    course.create(game="prisoners-dilemma", entry="upload", games=2, settings={"rounds": 5})
    return course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": always("bar", 0).encode()}))["id"]


def test_the_preview_knows_which_baseline_would_be_replaced(course, first):
    computed = always("x", 1).replace("'x'", "'rab'[::-1].title()")
    for code, query in ((always("other", 1), {"called": " BAR "}), (computed, {})):
        asked = preview(course, code, **query)
        assert (asked["action"], asked["asks"]) == ("Replace the baseline bar", True)
    for code, query in ((always("bar", 1), {"called": "hard"}), (always("other", 1), {}), (always("bar", "1/0"), {})):
        assert preview(course, code, **query)["asks"] is False
    assert listed(course) == {"bar": first}
    second = offer(course, computed, asked["digest"]).json()
    assert (second["verdict"], listed(course)) == ("accepted", {"Bar": second["id"]})
    assert offer(course, computed, asked["digest"]).json()["error"]["code"] == "unconfirmed"  # that yes was for `first`


def test_the_command_asks_before_it_replaces_a_baseline(course, first, tmp_path):
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        (staff.folder / "new.py").write_text(always("bar", 1))
        assert "Replace the baseline bar? Type yes." in staff.run("admin baseline add c new.py", code=1, stdin="").err
        hard = staff.run("admin baseline add c new.py --name hard --json").json["id"]
        assert listed(course) == {"bar": first, "hard": hard}
        second = staff.run("admin baseline add c new.py --yes --json").json["id"]
    assert listed(course) == {"bar": second, "hard": hard} != {"bar": first, "hard": hard}


def test_while_the_workers_are_busy_an_unknown_name_may_be_any(course, first, monkeypatch):
    monkeypatch.setattr("server.arena._VERDICT_SECONDS", 0)
    with workers_busy(course):
        asked = preview(course, always("other", 1))
        assert (asked["asks"], asked["notes"][0].endswith("with its name: bar.")) == (True, True)
        waiting = offer(course, always("other", 1), asked["digest"]).json()
        assert waiting["verdict"] == "pending"
        assert preview(course, always("x", 1), called="other")["notes"][0].endswith(f"its name: {waiting['id']}.")
    until(lambda: listed(course) == {"bar": first, "other": waiting["id"]})
