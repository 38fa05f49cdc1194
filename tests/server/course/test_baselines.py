"""Staff's secret agents. In the prisoner's dilemma, a round pays 3 and 3, 0 and 5, or 1 and 1."""

import pytest

from server.sandbox.archive import pack
from tests.support.servers import ADMIN_TOKEN, arena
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
        filled = course.call("POST", "/competitions/c/gradebook/fill", json=body | {"too_close": choice})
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
