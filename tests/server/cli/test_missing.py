import pytest

from agent_sdk.agents.faults import Fault
from server.cli.terminal.missing import advice_on_missing

NO_FILE = "FileNotFoundError: [Errno 2] No such file or directory: "


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("ModuleNotFoundError: No module named 'helper'", "submit a folder"),
        ("ModuleNotFoundError: No module named 'torch'", "ask the staff"),
        (NO_FILE + "'weights.txt'", "submit a folder"),
        ("FileNotFoundError: weights.txt not found.", "submit a folder"),
        (NO_FILE + "'/Users/ann/weights.txt'", "relative path"),
        (NO_FILE + repr("C:\\ann\\weights.txt"), "relative path"),
        (NO_FILE + "'weights.txt'. To mend it, write 'Weights.txt' and not 'weights.txt': on the server", None),
        (NO_FILE + "'typo.txt'", None),
        ("FileNotFoundError: [Errno 2] No usable temporary directory found in ['/tmp']", None),
    ],
)
def test_a_folder_is_advised_only_for_what_was_left_behind(tmp_path, message, advice):
    for name in ("helper.py", "weights.txt"):
        (tmp_path / name).touch()
    said = advice_on_missing(Fault("exception", message), tmp_path, {"mine.py", "data/table.csv"})
    assert said is None if advice is None else advice in said
