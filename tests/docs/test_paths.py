"""The source paths that the docs name exist, and so do the pages that the source names."""

import re

import pytest

from tests.docs import pages

PATH = re.compile(r"(?<![\w/.-])(?:agent_sdk|sample_agents|server|tests|benchmarks|examples|docs|\.ci)/[\w/.-]*[\w/]")
MODULE = re.compile(r"python -m ((?:benchmarks|tests)[\w.]+)")
FOLDER_ROW = re.compile(r"^\| `((?:agent_sdk|server)/\w+)` \|(.*)", re.MULTILINE)


def missing(text):
    paths = PATH.findall(text) + [module.replace(".", "/") + ".py" for module in MODULE.findall(text)]
    # A row of the architecture's table names the folders inside its own.
    paths += [f"{folder}/{inner}" for folder, job in FOLDER_ROW.findall(text) for inner in re.findall(r"`(\w+/)`", job)]
    return [path for path in paths if not (pages.ROOT / path).exists()]


@pytest.mark.parametrize("page", pages.PAGES, ids=pages.name)
def test_the_paths_on_a_page_exist(page):
    assert missing(page.read_text(encoding="utf-8")) == []


def test_missing_paths_are_found():
    text = "| `server/course` | `auth/`, `lost/` |\n`server/app.py`, `server/gone.py`, `python -m benchmarks.none`"
    assert missing(text) == ["server/gone.py", "benchmarks/none.py", "server/course/lost/"]


def test_the_pages_that_the_source_names_exist():
    files = [*pages.ROOT.glob("*.yml"), *pages.ROOT.glob("agent_sdk/**/*.py"), *pages.ROOT.glob("server/**/*.py")]
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))}
    assert named
    assert [page for page in named if not (pages.ROOT / page).exists()] == []
