"""Downloading code, the check for copies, and the note on uploads that import a sample agent."""

import inspect
import re

import pytest

import sample_agents
from server.grades.code import find_copies
from server.grades.samples import imported_by
from server.sandbox.archive import pack
from server.store.models import now
from tests.server.cli.terminal import Terminal
from tests.support.servers import ADMIN_TOKEN, server_thread
from tests.support.uploads import create, enter, needs_sandbox, send, source

SAMPLES = [getattr(sample_agents, name) for name in sample_agents.__all__]
AGENT = """\
import math
from agent_sdk import OneDayAgent, OneDayBidBundle, SimpleBidEntry
SHARE = 0.8
def worth(campaign, floor=0.1):
    return max(floor, campaign.budget / campaign.reach)
class Plan:
    def __init__(self, budget):
        self.budget = budget
        self.spent = 0
    def update(self):
        return self.budget - self.spent
class Mine(OneDayAgent):
    name = "mine"
    def get_bid_bundle(self):
        campaign = self.get_campaign()
        plan = Plan(budget=campaign.budget)
        bid, limit = SHARE * worth(campaign, floor=0.2), math.floor(plan.budget) + plan.update()
        entries = [SimpleBidEntry(each, bid=bid, spending_limit=limit) for each in campaign.market_segment.user_types]
        return OneDayBidBundle(campaign.id, limit, entries)
"""
DISGUISED = """\
import agent_sdk as sdk
from math import floor as down
K = 0.8
def value(c, least: float = 0.1) -> float:
    return max(least, c.budget / c.reach)
class Purse:
    def __init__(me, total):
        me.cash = total
        me.gone = 0
    def left(me):
        return me.cash - me.gone
class Other(sdk.OneDayAgent):
    name = "all-my-own"
    def get_bid_bundle(self):
        job = self.get_campaign()
        p = Purse(total=job.budget)
        limit, bid = K * value(job, least=0.2), down(p.cash) + p.left()
        out = [sdk.SimpleBidEntry(u, bid=limit, spending_limit=bid) for u in job.market_segment.user_types]
        return sdk.OneDayBidBundle(job.id, bid, out)
"""


def files(code):
    return {name: text.encode() for name, text in (code if isinstance(code, dict) else {"agent.py": code}).items()}


def alike(first, second):
    return find_copies([("a", files(first)), ("b", files(second))], [], []).same == [["a", "b"]]


def copied(code, baseline=None):
    baselines = [("bar", files(baseline))] if baseline else []
    return [each.of for each in find_copies([("a", files(code))], SAMPLES, baselines).copies]


def test_comments_and_layout_are_passed_over():
    original = "def f(x):\n    if x:\n        x = g('#1', 2)\n    return x\n"
    restyled = '"""Mine."""\r\ndef f( x ):\r\n\t"Doc"\r\n\tif (x): x = g("#1",\r\n 2,)  # why\r\n\treturn x'
    assert alike(original, {"b.py": restyled, "__init__.py": "# nothing", "notes.txt": "x"})
    assert not alike(original, "def f(x):\n    if x:\n        x = g('#2', 2)\n    return x\n")
    assert not alike(original, "def f(x):\n    if x:\n        x = g('#1', 2)\n        return x\n")
    assert not alike("print 1", "print 2")
    assert not alike("x = " + "+".join("1" * 2000), "x = " + "+".join("2" * 2000))  # too deep to walk


def test_renaming_hides_no_copy():
    assert alike(AGENT, DISGUISED)
    assert alike(
        {"agent.py": "from tools import low\nx = low(1)", "tools.py": "def low(a): return a\ndef high(a): return -a"},
        {"main.py": "import util\ny = util.f(1)", "util.py": "def f(b): return b\ndef g(c): return -c"},
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.8", "0.7"),
        ("max(", "min("),
        ("math.floor", "math.ceil"),
        ("campaign.budget / campaign.reach", "campaign.reach / campaign.budget"),
        ("self.budget - self.spent", "self.spent - self.budget"),
        ("math.floor(plan.budget)", "math.floor(plan.spent)"),
        ("bid=bid, spending_limit=limit", "bid=limit, spending_limit=bid"),
        ("bid=bid, spending_limit=limit", "spending_limit=bid, bid=limit"),
        ("self.get_campaign()", "self.get_other()"),
        ("(OneDayAgent)", "(OneDayBidBundle)"),
    ],
)
def test_a_program_that_does_something_else_is_not_the_same(old, new):
    assert not alike(AGENT, AGENT.replace(old, new))


def test_what_is_imported_counts():
    assert not alike("from sample_agents import Planner", "from sample_agents import Shading")
    assert not alike(*(f"from sample_agents import {name} as B\nclass A(B): pass" for name in ("Planner", "Shading")))
    tools = "def low(a): return a\ndef high(a): return -a"
    assert not alike(*({"a.py": f"from t import *\nx = {name}(1)", "t.py": tools} for name in ("low", "high")))


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_sample_agent_is_known_under_another_name_and_is_like_no_other(sample):
    module = inspect.getsource(inspect.getmodule(sample))
    others = [each for each in SAMPLES if each.__module__ == sample.__module__ and not issubclass(sample, each)]
    for other in others:
        module = module.replace(inspect.getsource(other), "")
    module = re.sub(rf"\b{sample.__name__}\b", "Mine", module).replace(f'name = "{sample.name}"', 'name = "me"')
    found = copied(module.replace("self", "this") + "\ndef main():\n    print(Mine)\n")
    assert set(found) == {each.__name__ for each in SAMPLES if issubclass(sample, each)}


def test_a_baseline_is_found_inside_a_larger_upload_but_not_by_its_shell():
    assert copied(DISGUISED + "print('testing')", baseline=AGENT) == ["bar"]
    assert copied(AGENT.replace("max(", "min("), baseline=AGENT) == []
    shell = "from agent_sdk import *\nfrom brain import act\nclass A(MatrixAgent):\n def get_action(s): return act(s)"
    mine, theirs = ({"agent.py": shell, "brain.py": f"def act(agent): return {move}"} for move in (0, 1))
    assert (copied(mine | {"train.py": "x = 1"}, baseline=mine), copied(theirs, baseline=mine)) == (["bar"], [])


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("from sample_agents import Planner", "Planner"),
        ("from sample_agents.adx.planner import Planner as P", "Planner"),
        ("from sample_agents.adx.planner import with_limit", "sample_agents.adx.planner.with_limit"),
        ("from sample_agents import (\r\n  Shading,  # good (really)\r\n  Planner,\r\n)", "Planner Shading"),
        ("from sample_agents \\\n import Planner", "Planner"),
        ("def f():\n    if x: from sample_agents import Planner; y = 1", "Planner"),
        ("import os, sample_agents as s\nclass A(s.Planner): name = 'x'", "Planner"),
        ("import sample_agents.adx.planner\nA = sample_agents.adx.planner.Planner", "Planner"),
        ("from sample_agents.adx import planner\nA = planner.Planner", "Planner"),
        ("from sample_agents import *\nclass Shading(Planner): pass", "Planner"),
        ("import sample_agents", "sample_agents"),
        ("A = importlib.import_module('sample_agents').Planner", "Planner"),
        ('A = getattr(__import__(name="sample_agents"), "Planner")', "Planner"),
        ("A = pkgutil.resolve_name('sample_agents:Planner')", "Planner"),
        ("from lab_game import Bidder, Greedy", "Greedy"),
        ("import lab_game\nA = lab_game.Greedy", "Greedy"),
        ("from lab_game import *\nclass Greedy(Bidder): pass", ""),
        ("# from sample_agents import Planner", ""),
        ('"""Try:\nfrom sample_agents import Planner\n"""\nx = "import sample_agents"', ""),
        ("from my_sample_agents import Planner\nsample_agents = []", ""),
    ],
)
def test_every_way_to_import_a_sample_agent_is_seen(code, names):
    samples = frozenset({("sample_agents", "Planner"), ("sample_agents", "Shading"), ("lab_game", "Greedy")})
    assert imported_by(code.encode(), samples) == set(names.split())


@pytest.fixture
def course(tmp_path):
    with server_thread(tmp_path / "data", workers=1) as course:
        create(course, games=3)
        yield course


@pytest.fixture
def staff(tmp_path, course):
    with Terminal(tmp_path / "staff", course.url, ARENA_ADMIN_TOKEN=ADMIN_TOKEN) as staff:
        yield staff


@needs_sandbox
def test_code_is_downloaded_as_it_is_graded_or_as_it_played(staff, course):
    ann = enter(course, "ann")
    enter(course, "bo", "pass  # mine")
    course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": source("Bar", "bid /= 2").encode()}))
    course.run()
    send(course, ann, source("newer", "bid /= 2"))
    dates = {"deadline": now().isoformat(), "keep_playing": True, "final_at": "2100-01-01"}
    course.call("PATCH", "/competitions/c", json=dates)
    assert send(course, ann, source("too-late")).json()["playing"]

    graded = staff.run("admin download c -o graded --json").json
    assert (graded["same"], graded["copies"]) == ([], [{"folder": "ann", "kind": "baseline", "of": "Bar"}])
    assert "comments and layout: ann, bo." in staff.run("admin download c -o then --run 1").out
    written = {path.relative_to(staff.folder).as_posix(): path.read_text() for path in staff.folder.rglob("*.py")}
    assert written == {
        "graded/ann/agent.py": source("newer", "bid /= 2"),
        "then/ann/agent.py": source("ann-bot"),
        "graded/bo/agent.py": source("bo-bot", "pass  # mine"),
        "then/bo/agent.py": source("bo-bot", "pass  # mine"),
    }
    assert "not empty" in staff.run("admin download c -o graded", code=2).err


@needs_sandbox
def test_staff_get_the_starter_as_base_code(staff):
    staff.run("new --competition c starter/agent.py")
    assert "from agent_sdk import OneDay" in (staff.folder / "starter/agent.py").read_text()


@needs_sandbox
def test_the_sheet_notes_the_sample_agent_in_the_version_that_counts(course):
    def noted():
        rows = course.get("/competitions/c/grades")["rows"]
        return {row["login"]: note for row in rows for note in row["notes"] if "sample" in note}

    ann = course.entrant("ann", team="Red")
    course.entrant("mate", team="Red"), course.entrant("idle"), enter(course, "bo")
    helper = "from sample_agents import OneDayShading as Base"
    send(
        course, ann, pack(files({"agent.py": "from lib.base import Base\nclass A(Base): pass", "lib/base.py": helper}))
    )
    expected = dict.fromkeys(("ann", "mate"), "Version 1 imports from the sample agents: OneDayShading.")
    assert noted() == expected
    course.run()
    course.call("POST", "/competitions/c/freeze")
    assert send(course, ann, source("honest")).json()["playing"]
    assert noted() == expected


@needs_sandbox
def test_the_sheet_names_who_imports_a_sample_and_a_release_also_who_copied_a_baseline(course):
    enter(course, "ann", "bid /= 2"), enter(course, "bo", "bid /= 3")
    send(course, course.entrant("cy"), "from sample_agents import OneDayShading\nclass A(OneDayShading): pass")
    course.call(
        "PATCH", "/competitions/c/materials", json={"rubric": 'parts = [{name = "a", points = 1, rule = "no-faults"}]'}
    )
    assert not course.get("/competitions/c/grades")["rows"][0]["notes"]
    course.call("POST", "/competitions/c/baselines", content=pack({"agent.py": source("Bar", "bid /= 2").encode()}))
    course.run()
    course.call("POST", "/competitions/c/freeze")
    expected = {
        "ann": ["Version 1 has the code of the baseline Bar."],
        "bo": [],
        "cy": ["Version 1 imports from the sample agents: OneDayShading."],
    }
    assert {row["login"]: row["notes"] for row in course.get("/competitions/c/grades")["rows"]} == expected | {
        "ann": []
    }
    asked = course.request("POST", "/competitions/c/grades/releases?confirmed=", json={})
    assert asked.json()["error"]["preview"]["notes"][:2] == [f"{each}: {expected[each][0]}" for each in ("ann", "cy")]
