"""The docs' examples work."""

import shutil
import subprocess
import sys

import pytest

from tests.docs import pages
from tests.support.servers import ADMIN_TOKEN, environment


def run(command, folder, course, **variables):
    env = environment(folder, ARENA_URL=course.url, MPLBACKEND="agg", no_proxy="127.0.0.1", **variables)
    return subprocess.run(command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=150)


def run_python(page, folder, course):
    folder.mkdir()
    return run([sys.executable, "-P", "-B", pages.__file__, page], folder, course)


@pytest.mark.parametrize("page", [page for page in pages.PAGES if pages.blocks(page, "python")], ids=pages.name)
def test_python_examples(page, tmp_path, course):
    done = run_python(page, tmp_path / "reader", course)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_runner_shares_names_writes_files_and_blames_the_line(tmp_path, course):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\n# one.py\nvalue = 1\n```\n"
        "```text\nnot Python\n```\n"
        "- In a list:\n  ```python\n  import one\n  other = one.value + 1\n  ```\n"
        "```python\nraise ValueError(other)\n```\n"
    )
    done = run_python(page, tmp_path / "reader", course)
    assert done.returncode == 1
    assert 'page.md", line 14' in done.stderr
    assert done.stderr.endswith("ValueError: 2\n")


@pytest.mark.skipif(not all(map(shutil.which, ["bash", "curl", "jq"])), reason="needs bash, curl and jq")
def test_the_curl_game(tmp_path, course):
    script = "".join(code for code, _ in pages.blocks(pages.ROOT / "docs" / "reference" / "http.md", "bash"))
    done = run(["bash", "-euo", "pipefail", "-c", script], tmp_path, course, ARENA_ADMIN_TOKEN=ADMIN_TOKEN)
    assert done.returncode == 0, done.stdout + done.stderr
    standings = course.get("/competitions/by-hand/leaderboard")["standings"]
    assert [(row["name"], row["games"], row["faults"]) for row in standings if not row["bot"]] == [("curly", 1, 0)]
    assert '"faults": []' in done.stdout
    assert '"name":"curly"' in done.stdout
