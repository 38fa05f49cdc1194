import io
import re
import zipfile

import pytest

from server.sandbox.archive import unpack
from tests.support.gates import workers_busy
from tests.support.servers import server_thread, until
from tests.support.uploads import create, enter, mark, needs_sandbox, rows, send, source

pytestmark = needs_sandbox


def versions(course, token):
    listed = course.get("/competitions/c/status", token)["versions"]
    return [(each["version"], "playing" if each["playing"] else each["verdict"]) for each in listed]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_versions_reverting_the_rate_and_the_deadline(course):
    create(course, limits={"submissions_per_hour": 4})
    mate, ann = course.entrant("bo", team="Red"), enter(course, "ann", name="first", team="Red")
    send(course, mate, source("second"))
    rejected = send(course, ann, source("third", "print('so far'); 1 / 0")).json()
    assert re.search(r'agent.py", line 7.*ZeroDivisionError', rejected["fault"]["traceback"], re.DOTALL)
    assert "server" not in rejected["fault"]["traceback"]
    assert rejected["output"] == "so far\n"
    assert versions(course, ann) == [(3, "rejected"), (2, "playing"), (1, "accepted")]

    assert "only an accepted one" in course.request("POST", "/competitions/c/submissions/3/revert", ann).text
    assert course.request("POST", "/competitions/c/submissions/9/revert", ann).status_code == 404
    course.post("/competitions/c/submissions/1/revert", token=ann)
    assert "first" in rows(course.run())
    send(course, ann, zipped({"a/b/mine.py": source("fourth", "import helper"), "a/b/helper.py": ""}))
    assert versions(course, mate)[0] == (4, "playing")
    kept = course.request("GET", "/competitions/c/submissions/2/archive", ann).content
    assert unpack(kept) == {"agent.py": source("second").encode()}

    assert "4 submissions an hour; try again in" in send(course, mate, source("fifth")).text
    other = enter(course, "cy")
    course.call("PATCH", "/competitions/c", json={"deadline": "2020-01-02 09:00", "timezone": "Asia/Tokyo"})
    assert "passed at 2020-01-02 09:00 JST" in send(course, other, source("late")).text
    assert "deadline" in course.request("POST", "/competitions/c/submissions/1/revert", ann).text
    assert {"fourth", "cy-bot"} <= rows(course.run()).keys()


def test_bad_uploads_are_refused_and_make_no_version(course):
    create(course)
    ann, link = course.entrant("ann"), zipfile.ZipInfo("data")
    link.external_attr = 0o120777 << 16
    uploads = {
        "20 MB": {"data": bytes(20_000_001)},
        "500 files": {f"{number}.txt": "" for number in range(500)},
        "leaves": {"../helper.py": ""},
        "link": {link: "agent.py"},
    }
    for cause, files in uploads.items():
        refused = send(course, ann, zipped({"agent.py": source("a")} | files))
        assert refused.is_client_error
        assert cause in refused.json()["error"]["message"]
    assert "it holds report.pdf" in send(course, ann, zipped({"report.pdf": ""})).text
    assert "not a readable zip" in send(course, ann, b"print(1)").text
    assert versions(course, ann) == []


def test_a_run_keeps_the_versions_that_it_started_with(course):
    create(course, games=9)
    ann = enter(course, "ann", name="old")
    send(course, ann, source("new", "assert not marked"))
    course.post("/competitions/c/submissions/1/revert", token=ann)
    mark(course)
    with workers_busy(course):
        run = course.start()
        until(lambda: course.get(f"/runs/{run}")["total"])
        course.post("/competitions/c/submissions/2/revert", token=ann)
        assert course.get(f"/runs/{run}")["played"] == 0
    assert rows(course.ended(run))["old"]["faults"] == 0
    assert course.get("/competitions/c/status", ann)["version_played"] == 1
    assert rows(course.run(games=3))["new"]["faults"] == 3


def test_output_and_identities_are_private(course):
    create(course, games=3)
    ann = enter(course, "alovelace", "print('my-secret')", name="engine", real_name="Ada King", team="Analysts")
    bo = enter(course, "bo")
    run = course.run()["id"]
    for token, query in ((ann, {}), (course.entrant("ta", staff=True), {"login": "alovelace"})):
        assert course.get("/competitions/c/status", token, **query)["feedback"][0]["output"] == "my-secret\n"
    for below in ("status", "submissions/1", "submissions/1/archive"):
        assert course.request("GET", f"/competitions/c/{below}?login=alovelace", bo).status_code == 403

    public = ["", "/c", "/c/leaderboard", "/c/runs"]
    seen = [course.get(f"/competitions{path}", None) for path in public] + [course.get(f"/runs/{run}", None)]
    seen += [course.get(f"/games/{game['id']}", bo) for game in course.get(f"/runs/{run}/games", bo)]
    seen.append(course.get("/competitions/c/status", bo))
    assert "engine" in str(seen)
    assert not re.search("alovelace|Ada King|Analysts|my-secret", str(seen))


@pytest.mark.parametrize("unsafe", [False, True])
def test_uploads_need_a_sandbox_or_an_explicit_flag(tmp_path, database_url, monkeypatch, unsafe):
    monkeypatch.setattr("server.sandbox.linux.landlock.version", lambda: 0)  # as on an old kernel
    with server_thread(tmp_path / "data", database_url, unsafe_no_sandbox=unsafe) as course:
        course.create("live")
        made = course.request("POST", "/competitions", json={"name": "c", "game": "adx-one-day", "entry": "upload"})
        assert made.is_success == unsafe
        if unsafe:
            enter(course, "ann")
        else:
            assert re.search("no Landlock.*--entry live.*--unsafe-no-sandbox", made.json()["error"]["message"])
