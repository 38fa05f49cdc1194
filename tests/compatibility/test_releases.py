"""What users stored with any release opens whole."""

import gzip
import json
import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from agent_sdk.games.registry import catalogue, kind_named
from agent_sdk.referee.replay import load_record, view_of
from server.store.database import Database
from server.upkeep.backup import restore_backup
from tests.compatibility import pickled
from tests.compatibility.store_release import RELEASES, lms_links, small, submit
from tests.support.servers import server_thread
from tests.support.uploads import needs_sandbox

DROPPED = {"final_games"}
"""Keys of old answers that were never stored or documented."""

BEFORE_1_2 = ("1.0.0", "1.1.0")

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


def unzipped(path):
    return gzip.decompress(path.read_bytes())


def within(old, new):
    """The new answer cut down to the keys of the old, since a later version may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "columns" in old:  # the export's; new ones come last
            new = new | {"columns": new["columns"][: len(old["columns"])]}
        return {key: within(value, new[key]) if key not in DROPPED else value for key, value in old.items()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return new


def corrected(old):
    """The one old answer that was wrong: up to 1.2.0, a row with no margin could say that it wasn't too close."""
    if isinstance(old, list):
        return list(map(corrected, old))
    if not isinstance(old, dict):
        return old
    mended = {"too_close": True} if "too_close" in old and old["margin"] is None else {}
    return {key: corrected(value) for key, value in old.items()} | mended


def assert_whole(course, release):
    expected = json.loads(unzipped(release / "expected.json.gz"))
    for path, answer in expected["answers"].items():
        new = course.call("GET", path)
        if path.endswith("/status?login=ann"):  # the stored warning is the student's; staff have one of their own
            new["late_warning"] = course.get(path.partition("?")[0], expected["token"])["late_warning"]
        assert within(answer, new) == corrected(answer), path
    assert course.get("/me", expected["token"])["login"] == "ann"
    if "lms" in expected:
        assert within(expected["lms"], lms_links(course)) == expected["lms"]
    for archive in release.glob("submission-*.zip"):
        name = archive.stem.removeprefix("submission-")
        stored = course.request("GET", f"/competitions/{name}/submissions/2/archive", expected["token"])
        assert stored.content == archive.read_bytes()


def test_every_game_has_a_stored_record():
    stored = {path.name.removeprefix("record-").removesuffix(".json.gz") for path in RELEASES.glob("*/record-*")}
    assert stored == set(catalogue())


@pytest.mark.parametrize("path", sorted(RELEASES.glob("*/record-*")), ids=lambda path: path.name)
def test_a_record_opens_and_is_told(path, tmp_path):
    (tmp_path / "record.json").write_bytes(unzipped(path))
    record = load_record(tmp_path / "record.json")
    assert record.scores == json.loads(unzipped(path))["scores"]
    assert kind_named(record.game.kind).tell(view_of(record).outcomes).overview.rows


@each_release
def test_a_data_folder_opens_whole(release, tmp_path):
    (tmp_path / "arena.db").write_bytes(unzipped(release / "arena.db.gz"))
    with server_thread(tmp_path) as course:
        assert_whole(course, release)


@each_release
def test_its_database_restores_whole(release, tmp_path, database_url):
    (tmp_path / "backup.db").write_bytes(unzipped(release / "arena.db.gz"))
    with closing(Database(database_url)) as database:
        database.migrate()
        restore_backup(tmp_path / "backup.db", database, tmp_path)
    with server_thread(tmp_path / "data", database_url) as course:
        assert_whole(course, release)


@needs_sandbox
@each_release
def test_its_submissions_still_play(release, course):
    token = course.entrant("ann")
    for archive in release.glob("submission-*.zip"):
        name = archive.stem.removeprefix("submission-")
        course.create(name, name, entry="upload", games=1, settings=small(name))
        assert submit(course, name, token, archive.read_bytes())["verdict"] == "accepted"


@needs_sandbox
@pytest.mark.parametrize("path", sorted(RELEASES.glob("*/course.zip")), ids=lambda path: path.parent.name)
def test_its_course_folder_still_applies(path, course):
    course.call("POST", "/course", content=path.read_bytes())
    labs = course.get("/competitions")
    assert [(each["name"], each["has_handout"], bool(each["rubric"])) for each in labs] == [
        (f"lab{number}", True, True) for number in range(1, 8)
    ]


@each_release
def test_its_pickles_load(release):
    old, new = pickle.loads(unzipped(release / "values.pickle.gz")), pickled.values()
    for key in old.keys() - {"results", "agents", "comparison"}:
        assert old[key] == new[key], key
    lacked = dict.fromkeys(("leads", "lead_change", "lead_change_margin")) if release.name in BEFORE_1_2 else {}
    assert old["comparison"] == replace(new["comparison"], **lacked)
    assert [each.rows() for each in old["results"]] == [each.rows() for each in new["results"]]
    learner, bidder, trader = old["agents"]
    assert (learner.weights, learner.history) == (new["agents"][0].weights, new["agents"][0].history)
    assert bidder.get_second_campaign() == new["agents"][1].get_second_campaign()
    assert trader.seen == new["agents"][2].seen


@needs_sandbox
@each_release
def test_its_submission_with_a_pickle_still_plays(release, course):
    course.create("c", "adx-one-day", entry="upload", settings=small("adx-one-day"))
    archive = (release / "pickled-adx-one-day.zip").read_bytes()
    assert submit(course, "c", course.entrant("ann"), archive)["verdict"] == "accepted"


@pytest.mark.parametrize("release", [RELEASES / name for name in BEFORE_1_2], ids=BEFORE_1_2)
def test_its_adx_games_keep_any_targeting(release, tmp_path):
    (tmp_path / "arena.db").write_bytes(unzipped(release / "arena.db.gz"))
    with closing(Database(f"sqlite:///{tmp_path / 'arena.db'}")) as database:
        database.migrate()
    with closing(sqlite3.connect(tmp_path / "arena.db")) as stored:
        for table in "competitions", "runs":
            query = f"SELECT terms ->> '$.settings.targeting' FROM {table} WHERE terms ->> 'kind' LIKE 'adx-%'"
            assert set(stored.execute(query)) == {("any",)}
    old = pickle.loads(unzipped(release / "values.pickle.gz"))
    assert [results._game.settings.targeting for results in old["results"][1:]] == ["any", "any"]
