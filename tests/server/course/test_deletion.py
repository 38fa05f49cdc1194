"""Erasing a person and deleting a competition."""

import zlib

from sqlalchemy import select

from server.sandbox.archive import unpack
from server.store.models import Base
from tests.support.servers import ADMIN_TOKEN, arena
from tests.support.uploads import create, enter, mark, needs_sandbox


def stored(course):
    """Every cell of the database, unpacked, by table."""

    def opened(column, cell):
        return zlib.decompress(cell) if column == "record" else unpack(cell) if column == "content" else cell

    with course.arena.database.read() as session:
        tables = {table.name: session.execute(select(table)).mappings().all() for table in Base.metadata.sorted_tables}
    return {name: [repr([opened(*cell) for cell in row.items()]) for row in rows] for name, rows in tables.items()}


@needs_sandbox
def test_erasing_leaves_anonymous_rows_and_deleting_frees_the_name(course, tmp_path):
    create(course)
    course.entrant("yorick", team="Ants")
    enter(course, "bo", team="Ants")
    person = {"real_name": "Zelda Quux", "email": "zelda@example.edu"}
    token = enter(course, "zelda", "print('zelda was here'); assert not marked, 'zelda slipped'", **person)
    mark(course)
    run = course.run()
    course.call("PATCH", "/people/zelda", json={"team": "Bees", "competition": "c"})

    def admin(*words, stdin=""):
        return arena("admin", *words, cwd=tmp_path, stdin=stdin, ARENA_URL=course.url, ARENA_TOKEN=ADMIN_TOKEN)

    unanswered = admin("entrant", "erase", "zelda")
    assert (unanswered.returncode, "1 version of their code" in unanswered.stderr) == (1, True)
    holding = {name for name, rows in stored(course).items() if "zelda" in str(rows).lower()}
    assert holding == {"people", "archives", "submissions", "places", "games", "feedback", "staff_actions"}
    assert admin("entrant", "erase", "zelda", stdin="yes\n").returncode == 0
    assert "team Ants" in course.call("DELETE", "/people/yorick")["stays"][1]
    everything = str(stored(course)).encode() + b"".join(map(type(tmp_path).read_bytes, tmp_path.glob("arena.db*")))
    assert not [word for word in (b"zelda", b"quux", b"yorick") if word in everything.lower()]
    assert course.request("GET", "/me", token).status_code == 401
    anonymous = [row | {"name": "(erased)"} if row["name"] == "zelda-bot" else row for row in run["standings"]]
    assert course.get(f"/runs/{run['id']}")["standings"] == anonymous
    assert [row["login"] for row in course.get("/competitions/c/gradebook")["entrants"]] == ["bo"]
    game = course.get(f"/runs/{run['id']}/games")[0]["id"]
    assert "(erased)" in course.get(f"/games/{game}")["agents"]
    assert course.run()["status"] == "finished"

    assert admin("competition", "delete", "c", "--yes").returncode == 0
    assert {name for name, rows in stored(course).items() if rows} == {
        "jobs",
        "people",
        "roster_teams",
        "staff_actions",
    }
    create(course)
    assert course.get("/competitions/c/leaderboard")["run"] is None
