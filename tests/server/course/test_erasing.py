"""Erasing finds all of one person, and nothing of anyone else."""

import secrets

import psycopg
import pytest

from server.course.deletion.mentions import LogMentions, TeamMentions
from server.store.models import Person
from tests.server.course.test_deletion import stored
from tests.support.postgres import postgres_server
from tests.support.servers import server_thread
from tests.support.uploads import create, enter, mark, needs_sandbox, send, source, unpacked


def person(login, real_name="", email=""):
    return Person(login=login, real_name=real_name, email=email)


@pytest.mark.parametrize(
    ("erased", "other", "line"),
    [
        (person("s1", email="s1@example.edu"), person("s1@example.edu"), "invited {}, s1@example.edu"),
        (person("s1@example.edu"), person("s1", email="s1@example.edu"), "invited s1, {}"),
        (person("al1", "Ann Lee"), person("al2", "Ann Lee"), "moved {} to the team Ann Lee"),
        (person("al1", "bo"), person("bo"), "invited bo, {}"),
        (person("token"), person("bo"), "reset the token of {}"),
        (person("final"), person("bo"), "started final run 3 of final without {}"),
        (person("run"), person("bo"), "started run 3 of c without {}"),
        (person("to"), person("bo"), "moved {} to the team Ants"),
        (person("3"), person("bo"), "submitted version 3 in c for {}"),
        (person("added"), person("bo"), "added entrant {}"),
    ],
)
def test_the_log_loses_only_their_login(erased, other, line):
    assert LogMentions(erased, [other]).blank(line.format(erased.login)) == line.format("(erased)")


def test_a_team_s_text_loses_their_names_and_keeps_a_teammate_s():
    mentions = TeamMentions(person("zq1", "Zelda Lee"), [person("zq12", "Bo Lee")])
    blanked = mentions.blank("ZeldaBot zq1_v2 zq12 by Zelda Lee and Bo Lee, asleep")
    assert blanked == "(erased)Bot (erased)_v2 zq12 by (erased) and Bo Lee, asleep"


@needs_sandbox
def test_teams_caches_and_workers_forget(course):
    create(course)
    token = course.entrant("zelda", real_name="Zelda Quux", team="Quux and Bo")
    enter(course, "bo", "print('by Zelda Quux, bo'); assert not marked, 'ask zelda'", "ZeldaBot", team="Quux and Bo")
    mark(course)
    run = course.run()
    course.call("PATCH", "/people/zelda", json={"team": "Alone", "competition": "c"})
    secret = secrets.token_hex(8)
    assert send(course, token, source("solo", f"pass  # {secret}")).json()["verdict"] == "accepted"
    course.call("PATCH", "/people/zelda", json={"team": "Quux and Bo", "competition": "c"})
    assert "ZeldaBot" in str(course.get("/competitions/c/leaderboard")["overall"])
    assert unpacked(secret)

    assert "1 version of their code" in course.call("DELETE", "/people/zelda")["goes"]
    tables = stored(course)
    assert len(tables.pop("archives")) == 1  # the team's code stays as it is
    assert not [word for word in ("zelda", "quux") if word in str(tables).lower()]
    assert "by (erased), bo" in str(tables["feedback"])
    assert "(erased)Bot" in str(course.get("/competitions/c/leaderboard")["overall"])
    game = course.get(f"/runs/{run['id']}/games")[0]["id"]
    assert "(erased)Bot" in course.get(f"/games/{game}")["agents"]
    assert not unpacked(secret)

    assert unpacked("ask zelda")
    preview = course.request("DELETE", "/competitions/c", params={"confirmed": ""}).text
    assert '["bo"]' in preview
    course.call("DELETE", "/competitions/c")
    assert not unpacked("ask zelda")


def test_postgresql_s_files_forget(tmp_path):
    def holding(word):
        files = (file for file in postgres.data.rglob("*") if file.is_file())
        return {file.relative_to(postgres.data).parts[0] for file in files if word in file.read_bytes()}

    with postgres_server() as postgres:
        url = postgres.new_database()
        with server_thread(tmp_path, url) as course, psycopg.connect(url, autocommit=True) as direct:
            direct.execute("ALTER SYSTEM SET wal_recycle = off")  # as docker-compose.yml has it
            direct.execute("SELECT pg_reload_conf()")
            course.create(games=1, timezone="Pacific/Kiritimati")
            for login in ("zeldaquux", "bo", "cy"):
                course.entrant(login)
            course.run()
            course.create("d", timezone="Pacific/Kiritimati")
            direct.execute("ANALYZE")
            direct.execute("CHECKPOINT")
            assert holding(b"zeldaquux") == {"base", "pg_wal"}
            course.call("DELETE", "/people/zeldaquux")
            assert holding(b"zeldaquux") == set()
            assert holding(b"Kiritimati")
            for name in "cd":
                course.call("DELETE", f"/competitions/{name}")
            assert holding(b"Kiritimati") == set()
            assert [job["note"] for job in course.get("/jobs")] == [None] * 3
