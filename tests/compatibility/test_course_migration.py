"""A course with default teams, overrides and entrants' extensions keeps everyone's code, team, deadline and grade."""

import gzip
import sqlite3
from contextlib import closing
from datetime import datetime

import sqlalchemy as sa

from server.store.database import Database, upgrade
from tests.compatibility.store_release import RELEASES
from tests.support.servers import server_thread

LAB, PROJECT, THEN = 1, 2, datetime(2026, 1, 1)  # noqa: DTZ001
ENTRANTS = {  # id: team, withdrawn, competition
    1: (None, False, None),
    2: ("Ants", False, None),
    3: ("ANTS", False, PROJECT),
    4: (None, False, None),
    5: ("Gone", True, None),
}
PEOPLE = {"ann": (2, 1), "bo": (2, None), "cy": (4, 4), "dee": (5, None)}  # their default, and their own


def fill_as_the_release_did(connection):
    tables = sa.MetaData()
    tables.reflect(connection)

    def add(table, **row):
        connection.execute(tables.tables[table].insert(), row)

    terms = {"kind": "matrix", "id": "rps", "players": 2, "settings": {}}
    shared = {"terms": terms, "dealing": "duplicate", "games": 1, "limits": {}, "created_at": THEN}
    for name in ("lab", "project"):
        about = {"entry": "upload", "timezone": "UTC", "closed": False, "secret_key": "", "deadline": THEN}
        add("competitions", name=name, **about, **shared)
    for key, (team, withdrawn, competition) in ENTRANTS.items():
        add("entrants", key=f"key{key}", team=team, bot=False, withdrawn=withdrawn, competition_id=competition)
    for login, (default, own) in PEOPLE.items():
        add("people", login=login, folded_login=login, real_name="", staff=False, entrant_id=default, solo_id=own)
    add("memberships", competition_id=LAB, person_id=1, entrant_id=1)
    add("memberships", competition_id=PROJECT, person_id=3, entrant_id=3)
    add("extensions", competition_id=PROJECT, entrant_id=2, until=THEN.replace(year=2100))
    add("archives", digest="d", content=b"")
    for competition, entrant in ((LAB, 1), (PROJECT, 2), (PROJECT, 3), (PROJECT, 4)):
        sent = {"version": 1, "digest": "d", "main": "", "output": "", "submitted_at": THEN, "chosen_at": THEN}
        whose = {"competition_id": competition, "entrant_id": entrant, "name": f"code{entrant}"}
        add("submissions", verdict="accepted", **whose, **sent)
    for run, mean in ((1, 5.0), (2, 7.0)):
        state = {"status": "finished", "final": True, "frozen": True, "seed": str(run), "rules_version": 1}
        add("runs", competition_id=PROJECT, left_out=[4], played=1, total=1, **state, **shared)
        row = {"rank": 1, "mean": mean, "lead": 0, "games": 1, "faults": 0, "too_close": False, "bot": False}
        who = {"entrant_id": 2, "submission_id": 2, "key": "key2", "name": "code2", "logins": ["ann", "bo"]}
        add("places", run_id=run, position=0, **who, **row)


def test_everyone_keeps_what_they_had(tmp_path, database_url):
    with closing(Database(database_url)) as database, database.engine.begin() as connection:
        upgrade(connection, "0005")
        fill_as_the_release_did(connection)
    with server_thread(tmp_path / "data", database_url) as course:

        def held(name, login):
            status = course.get(f"/competitions/{name}/status", login=login)
            return status["id"], [each["name"] for each in status["versions"]], status["extension"]

        extended = ("key2", ["code2"], "2100-01-01T00:00:00Z")
        assert [held("lab", login) for login in ("ann", "bo")] == [("key1", ["code1"], None), ("key2", [], None)]
        assert [held("project", login) for login in ("ann", "bo", "cy")] == [
            *(extended, extended),
            ("key3", ["code3"], None),
        ]
        people = {each["login"]: (each["id"], each["team"], each["withdrawn"]) for each in course.get("/people")}
        ants = ("key2", "Ants", False)
        assert people == {"ann": ants, "bo": ants, "cy": ("key4", None, False), "dee": ("key5", "Gone", True)}
        rows = course.get("/competitions/project/gradebook")["entrants"]
        assert [(row["login"], row["mean"], row["team"]) for row in rows] == [
            *((login, 7, "Ants (2)") for login in ("ann", "bo")),
            ("cy", None, "ANTS"),
        ]
        assert [run["frozen"] for run in course.get("/competitions/project/runs")] == [True, False]
        course.call("PATCH", "/people/cy", json={"team": None, "competition": "project"})
        assert held("project", "cy") == ("key4", ["code4"], None)


def test_work_that_the_first_release_orphaned_can_be_given_back(tmp_path):
    (tmp_path / "arena.db").write_bytes(gzip.decompress((RELEASES / "1.0.0" / "arena.db.gz").read_bytes()))
    with closing(sqlite3.connect(tmp_path / "arena.db")) as database, database:  # as its `entrant team` did
        database.execute("UPDATE entrants SET team = NULL")
        database.execute("INSERT INTO entrants VALUES (9, 'abc', 'Bees', 0, 0)")
        database.execute("UPDATE people SET entrant_id = 9 WHERE login = 'ann'")
    with server_thread(tmp_path) as course:
        assert {(each["versions"], *each["logins"]) for each in course.get("/orphans")} == {(2, "ann")}
        course.call("PATCH", "/people/ann", json={"team": None, "competition": "kota"})
        assert len(course.get("/competitions/kota/status", login="ann")["versions"]) == 2


def test_the_graded_run_is_the_frozen_one_or_else_the_last_play_of_the_newest_final(database_url):
    with closing(Database(database_url)) as database:
        with database.engine.begin() as connection:
            upgrade(connection, "0016")
            tables = sa.MetaData()
            tables.reflect(connection)
            shared = {"terms": {}, "dealing": "duplicate", "games": 1, "limits": {}, "created_at": THEN}
            for name in ("frozen", "unfrozen", "unfinished"):
                about = {"entry": "upload", "timezone": "UTC", "closed": False, "secret_key": ""}
                connection.execute(tables.tables["competitions"].insert(), {"name": name, **about, **shared})
            plain = {"status": "finished", "final": False, "frozen": False, "rerun_of": None, "aside": False}
            plain |= {"seed": "", "rules_version": 1, "left_out": [], "played": 1, "total": 1, **shared}
            runs = [
                (1, {"frozen": True}),
                (1, {"final": True}),
                (2, {"final": True}),
                (2, {"final": True}),
                (2, {"rerun_of": 4}),
                (2, {"rerun_of": 3}),
                (2, {}),
                (3, {"final": True, "status": "failed"}),
                (3, {}),
            ]
            for competition, run in runs:
                connection.execute(tables.tables["runs"].insert(), plain | run | {"competition_id": competition})
        database.migrate()
        with database.read() as session:
            assert list(session.scalars(sa.text("SELECT id FROM runs WHERE graded ORDER BY id"))) == [1, 5]
