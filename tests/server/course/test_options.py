"""What follows from the declarations of a competition's options. Run as a module, it writes the docs' table."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

from server.course.competition_steps import ChangeCompetition
from server.course.competitions import get_competition
from server.store.database import Database, upgrade
from server.wire.competitions import CHANGEABLE, OPTIONS, CompetitionChange, NewCompetition
from tests.support.uploads import needs_sandbox

PAGE = Path(__file__).parents[3] / "docs/staff/competitions.md"
TABLE = re.compile(r"^\| Option \|.*\n(\|.*\n)+", re.MULTILINE)
LAB = """
games = 4
opponents = 2
schedule = "0 9 * * 1"
timezone = "America/New_York"
dealing = "independent"
extra_minutes = 2.5
keep_days = 30
opens = 2090-02-01
deadline = "March 1 2090 11:59 PM"
late_until = 2090-03-03T12:00:00
final_at = "deadline"
keep_playing = true
release = "auto"
"""


def table():
    rows = [["Option", "Value", "Default", "Meaning"], ["---"] * 4]
    for it in OPTIONS.values():
        label = f"[`{it.flag}`]({it.docs})" if it.docs else f"`{it.flag}`"
        value = ", ".join(f"`{part}`" for part in it.syntax.split("|") if part)
        only = f" Only for `{it.entry}` entry." if it.entry else ""
        rows.append([label, value, it.usually or f"`{it.default_text}`", it.help + only])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def differences(course, name, **options):
    with course.arena.database.read() as session:
        return ChangeCompetition(name, CompetitionChange(**options), lambda info: None).differences(session)


def typed(course, name):
    with course.arena.database.read() as session:
        return get_competition(session, name).options.typed()


def test_the_docs_table_is_the_declared_one():
    assert TABLE.search(PAGE.read_text())[0] == table(), "run `python -m tests.server.course.test_options`"


@pytest.mark.parametrize("name", OPTIONS)
def test_none_takes_away_any_options_value(name):
    meant = None if name == "schedule" else OPTIONS[name].default
    for none in ("none", " None ", None):
        assert getattr(NewCompetition(name="c", **{name: none}), name) == meant


def test_true_is_no_number():
    with pytest.raises(ValueError, match="not true or false"):
        CompetitionChange(keep_days=True)


@needs_sandbox
def test_options_are_read_from_toml_typed_back_and_copied(course):
    lab = tomllib.loads(LAB)
    course.post(
        "/competitions", {"name": "c", "game": "rps", "entry": "upload"} | json.loads(json.dumps(lab, default=str))
    )
    dates = {"opens": "2090-02-01 00:00", "deadline": "2090-03-01 23:59", "late_until": "2090-03-03 12:00:00"}
    stored = typed(course, "c")
    assert stored.items() >= (lab | dates | {"entry": "upload", "minutes": "none"}).items()
    assert differences(course, "c", **lab) == {}
    assert differences(course, "c", **{name: stored[name] for name in CHANGEABLE}) == {}
    assert differences(course, "c", minutes=5, release="none") == {
        "games": (4, "none"),
        "minutes": ("none", 5),
        "release": ("auto", "manual"),
    }

    course.post("/competitions", {"name": "d", "like": "c"})
    undated = stored | {"opens": "never", "deadline": "none", "late_until": "none", "final_at": "none"}
    assert typed(course, "d") == undated
    course.post("/competitions", {"name": "e", "like": "c", "entry": "live"})
    assert typed(course, "e") == undated | {"entry": "live", "extra_minutes": "none", "keep_playing": False}
    for name, value in {"keep_playing": True, "extra_minutes": 1, "late_until": "2090-01-01"}.items():
        assert f"{name} is only for upload" in course.request("PATCH", "/competitions/e", json={name: value}).text


def test_options_that_had_columns_outlast_the_upgrade(database_url):
    database = Database(database_url)
    with database.engine.begin() as connection:
        upgrade(connection, "0017")
        old = sa.Table("competitions", sa.MetaData(), autoload_with=connection)
        row = {"name": "c", "terms": {}, "limits": {}, "entry": "upload", "dealing": "duplicate", "games": 1}
        row |= {"timezone": "UTC", "closed": False, "secret_key": "", "created_at": sa.func.now()}
        moved = {"keep_days": 7.5, "keep_playing": True, "release": "auto"}
        connection.execute(old.insert().values(row | moved | {"extra_minutes_given": 0}))
    database.migrate()
    with Session(database.engine) as session:
        assert dict(get_competition(session, "c").options).items() >= (moved | {"extra_minutes": 0}).items()
    database.close()


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(lambda _: table(), PAGE.read_text(), count=1))
