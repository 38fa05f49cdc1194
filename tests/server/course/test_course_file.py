"""Reading, checking and shifting a course's folder."""

import io
import json
import zipfile
from datetime import date

import pytest

from agent_sdk.core.errors import UsageError
from server.course_folder.checking import check_labs
from server.course_folder.reading import pack_course, read_course, read_course_zip
from server.course_folder.shifting import shifted
from server.course_folder.sources import MAX_COURSE_BYTES
from tests.support.servers import arena

AGENT = """
from agent_sdk import MatrixAgent

class Fixed(MatrixAgent):
    def get_action(self):
        return {}
"""
RUBRIC = """
[[parts]]
name = "Sound"
points = 4
rule = "no-faults"

[[parts]]
name = "Better"
points = 6
rule = "beats"
baseline = "steady"
"""


def write(root, course, files=()):
    for path, text in {"course.toml": course, **dict(files)}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def test_a_lab_has_its_defaults_and_only_named_files_are_taken(tmp_path):
    course = """
        timezone = "Asia/Tokyo"
        [defaults]
        games = 30
        limits = { cpu_seconds = 2, memory_mb = 64 }
        [labs.a]
        game = "kota"
        minutes = 2
        limits = { cpu_seconds = 3 }
        handout = "a/handout.md"
        files = ["a/data/p.csv", "shared/q.csv"]
        baselines = { steady = "a/steady:Fixed" }
    """
    named = {"a/handout.md": "[n](n.txt)", "a/n.txt": "n", "a/data/p.csv": "p", "shared/q.csv": "q"}
    named |= {"a/steady/agent.py": AGENT.format(0), "a/steady/table.txt": "t"}
    on_disk = read_course(write(tmp_path, course, named | {"a/solution.py": "", "a/steady/.env": ""}))
    in_one_folder = zipped({f"term/{path}": content for path, content in on_disk.files.items()})
    for folder in (on_disk, read_course_zip(pack_course(on_disk)), read_course_zip(in_one_folder)):
        assert folder.files.keys() == {"course.toml", *named}
        lab, request = folder.labs["a"], folder.labs["a"].request
        assert (request.entry, request.opens, request.timezone) == ("upload", "never", "Asia/Tokyo")
        assert (request.games, request.minutes) == (None, 2)
        assert request.limits.model_dump(exclude_unset=True) == {"cpu_seconds": 3, "memory_mb": 64}
        assert (lab.files, lab.handout.files) == ({"data/p.csv": b"p", "q.csv": b"q"}, {"n.txt": b"n"})
        assert lab.baselines["steady"].main == "agent.py:Fixed"


def test_every_mistake_is_told_at_once_and_nothing_outside_is_read(tmp_path):
    course = """
        [defaults]
        keep_days = -1
        [labs.a]
        game = "kota"
        dedline = "2027-03-01"
        limits = { cpu_second = 2, memory_mb = 1 }
        starter = "../private.py"
        handout = "h.md"
        rubric = "r.toml"
        [labs.b]
        opens = "soon"
        files = ["link.txt", "missing.csv"]
    """
    root = write(tmp_path / "course", course, {"h.md": "[x](link.txt)", "r.toml": "parts = []"})
    (tmp_path / "private.py").write_text("x = 1")
    (root / "link.txt").symlink_to(tmp_path / "private.py")
    with pytest.raises(UsageError, match="has 11 mistakes") as raised:
        read_course(root)
    for told in (
        "course.toml: defaults.keep_days: ",
        "labs.a.dedline: there is no key 'dedline' (did you mean deadline?)",
        "(did you mean cpu_seconds?)",
        "labs.a.limits.memory_mb: ",
        "labs.a.starter: '../private.py' is not inside",
        "h.md: labs.a.handout: 'link.txt' leads out",
        "r.toml: labs.a.rubric: ",
        "labs.b.game: ",
        "labs.b.opens: ",
        "labs.b.files: 'link.txt' leads out",
        "labs.b.files: there is no file 'missing.csv'",
    ):
        assert told in str(raised.value)


def test_a_zip_that_is_too_large_or_is_no_zip_is_refused():
    labs = "".join(f"[labs.lab{n}]\n" for n in range(6))
    course = {"course.toml": f'[defaults]\ngame = "kota"\nfiles = ["big"]\n{labs}', "big": bytes(9_000_000)}
    for content, told in ((zipped(course), "50 MB"), (bytes(2 * MAX_COURSE_BYTES), "50 MB"), (b"x", "not a readable")):
        with pytest.raises(UsageError, match=told):
            read_course_zip(content)


def test_the_servers_rules_are_checked_without_one(tmp_path):
    course = """
        [labs.a]
        game = "adx-two-day"
        opens = "2127-03-02"
        deadline = "2127-03-01"
        schedule = "often"
        settings = { reserve = -1, reserv = 1 }
        handout = "h.md"
        rubric = "r.toml"
        [labs.over]
        game = "kota"
        deadline = "2020-03-01"
        final_at = "deadline"
        [labs.own]
        game = "lemonade-stand"
        [labs.typo]
        game = "adx-twoday"
    """
    found = check_labs(read_course(write(tmp_path, course, {"h.md": "[x](gone.png)", "r.toml": RUBRIC})))
    assert {(each.file, each.key) for lab in found.values() for each in lab.mistakes} == {
        ("course.toml", "labs.a.opens"),
        ("course.toml", "labs.a.schedule"),
        ("course.toml", "labs.a.settings.reserve"),
        ("course.toml", "labs.a.settings.reserv"),
        ("h.md", "labs.a.handout"),
        ("r.toml", "labs.a.rubric"),
        ("course.toml", "labs.typo.game"),
    }
    assert "has passed" in found["over"].notes[0]
    assert "ARENA_GAMES" in found["own"].notes[0]


def test_check_scores_the_starter_and_names_a_baseline_that_faults(tmp_path):
    course = """
        [labs.a]
        game = "prisoners-dilemma"
        settings = { rounds = 3 }
        starter = "s.py"
        rubric = "r.toml"
        baselines = { steady = "s.py", broken = "b.py" }
    """
    write(tmp_path, course, {"s.py": AGENT.format(0), "b.py": AGENT.format("1 / 0"), "r.toml": RUBRIC})
    result = arena("course", "check", ".", "--json", cwd=tmp_path)
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert [(each["file"], each["key"]) for each in report["mistakes"]] == [("b.py", "labs.a.baselines.broken")]
    assert [part["points"] for part in report["labs"]["a"]["starter"]["parts"]] == [4, 0]


def test_a_shift_keeps_times_of_day_comments_and_layout():
    term = """# Our course, since 2020-01-01
timezone = "America/New_York"
[labs]
b = {{ deadline = {}, final_at = "deadline" }}
[labs.a]
opens    = '{} 09:00'   # a Monday
deadline = {} 23:59:00  # exact
late_until = "{}"
final_at = "{}"
"""
    before = term.format("2027-02-28", "2027-02-01", "2027-02-07", "9 Feb 2027 17:00", "2027-02-10 08:00-05:00")
    after = term.format("2027-10-03", "2027-09-06", "2027-09-12", "2027-09-14 17:00", "2027-09-15 08:00-04:00")
    assert shifted(before, date(2027, 9, 6)) == (after, 217, 5, date(2027, 10, 3))


@pytest.mark.parametrize("opening", ['[labs.a]\nopens = "now"', '[defaults]\nopens = "now"\n[labs.a]'])
def test_a_shift_refuses_a_dated_lab_that_would_open_at_once(opening):
    term = f'{opening}\ndeadline = "2027-02-07"\n[labs.playground]\nopens = "now"\n'
    with pytest.raises(UsageError, match=r"labs\.a\.opens.*the day on which it opened") as refused:
        shifted(term, date(2027, 9, 6))
    assert "playground" not in str(refused.value)
    dated = term.replace('"now"', '"2027-01-25"', 1)
    assert shifted(dated, date(2027, 9, 6)).last == date(2027, 9, 19)


def test_new_dates_the_course_and_overwrites_nothing(tmp_path):
    command = ("course", "new", "term", "--start", "2031-09-01", "--timezone", "Europe/Oslo")
    assert arena(*command, cwd=tmp_path).returncode == 0
    assert "not empty" in arena(*command, cwd=tmp_path).stderr
    assert arena("course", "shift", "term", "--start", "2032-01-05", cwd=tmp_path).returncode == 0
    requests = [lab.request for lab in read_course(tmp_path / "term").labs.values()]
    assert {each.timezone for each in requests} == {"Europe/Oslo"}
    assert min(each.opens for each in requests).date() == date(2032, 1, 5)
