"""What a visitor finds at the addresses that `arena demo --serve` prints."""

import re

from sample_agents.adx import demo as sample
from server.cli.student.laptop import demo_lab
from server.cli.student.laptop.scratch_server import ScratchServer
from server.sandbox.support import sandbox_problem
from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import Visitor, text
from tests.support.servers import until


def take_the_tour(tour, part):
    url = re.search(r"(\S+)/sign-in", tour)[1]
    student_token, staff_token = re.findall(r", with (\w+)$", tour, re.MULTILINE)
    board, materials, grade, review, grades = re.findall(rf"  {url}(\S+)", tour)
    with Visitor(url) as student, Visitor(url) as staff:
        student.sign_in(student_token)
        assert all(name in text(student.get(board)) for name in sample.SHARES)
        assert "your client remembers you" in text(student.get(materials))
        assert part in text(student.get(materials))
        assert re.search(r"Grade: [\d.]+ of 10", text(student.get(grade)))
        until(lambda: "Every change that was tried" in text(student.get(review)), seconds=120)
        staff.sign_in(staff_token)
        assert f"entrant{len(sample.SHARES)}" in text(staff.get(grades))


def test_the_demo_stays_up_with_a_graded_lab_even_for_a_game_with_no_review(tmp_path):
    with Terminal(tmp_path, "") as terminal:
        demo = terminal.start("demo --serve --game prisoners-dilemma --set rounds=2 --games 1 --seed 1")
        until(lambda: demo.process.poll() is not None or "in a browser" in demo.out, seconds=300)
        uploads = sandbox_problem() is None
        take_the_tour(demo.out, "Keeps up with investor" if uploads else "Lead over the median")
        with Visitor(re.search(r"Open (\S+)", demo.out)[1]) as student:
            assert text(student.sign_in(re.search(r"arena_\w+", demo.out)[0])).count("Rank") == 3
            if uploads:
                until(lambda: "investor" in text(student.get("/practices/1")), seconds=120)
            for name in ("demo", "dilemma"):
                assert "Earlier runs" in text(student.get(f"/competitions/{name}"))
        demo.ctrl_c()
        demo.ends()
        left = [path.name for folder in (terminal.folder, terminal.temp) for path in folder.iterdir()]
        assert all(name.startswith("arena-tables-") for name in left)  # locks that all of a user's servers share


def test_without_a_sandbox_the_lab_is_played_live(monkeypatch):
    monkeypatch.setattr("server.arena.sandbox_problem", lambda *private: "the sandbox needs Linux")
    with ScratchServer(pages=True) as scratch:
        tokens = {name: scratch.token() for name in sample.SHARES}
        demo_lab.add_lab(scratch, tokens, seed=1)
        take_the_tour(demo_lab.tour(scratch.url, tokens[sample.VISITOR], scratch.admin_token), "Lead over the median")
