"""Adding baselines in a browser."""

from tests.server.web.support.browsing import press, says
from tests.support.uploads import create, needs_sandbox, source


@needs_sandbox
def test_the_page_asks_before_a_baseline_is_replaced(course, ta):
    def add(line):
        ta.goto("staff/competitions/c/entrants")
        file = {"name": "bar.py", "mimeType": "text/x-python", "buffer": source("bar", line).encode()}
        ta.locator("[name=files]").set_input_files(file)
        press(ta, "Add the baseline")

    def ids():
        return [each["id"] for each in course.get("/competitions/c/baselines")]

    create(course)
    add("pass")
    says(ta, "The baseline is accepted")
    [first] = ids()
    add("bid /= 2")
    says(ta, "c has a baseline bar already")
    assert ids() == [first]
    press(ta, "Replace the baseline bar")
    says(ta, "The baseline is accepted")
    [second] = ids()
    assert second != first
