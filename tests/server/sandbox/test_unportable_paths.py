"""Paths that only Windows or macOS would find."""

import pytest

from server.sandbox.child.unportable_paths import backslash_is_typed, misspelling
from tests.server.sandbox.jobs import play

FILES = {"data/table.json": b"1", "lib/tools.py": b"", "helper.py": b"", "loud.PY": b""}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        (r"open('data\\Table.json')", r"write 'data/table.json' and not 'data\Table.json'"),
        (r"open(os.getcwd() + '\\data\\table.json')", r"write 'data/table.json' and not 'data\table.json'"),
        ("import numpy; numpy.loadtxt('Data/table.json')", "write 'data/table.json' and not 'Data/table.json'"),
        ("os.listdir('DATA')", "write 'data' and not 'DATA'"),
        ("import Helper", "import helper and not Helper"),
        ("import lib.Tools", "import lib.tools and not lib.Tools"),
        ("sys.path.append('Lib'); import tools", "write 'lib' and not 'Lib'"),
        ("import loud", "rename 'loud.PY' to 'loud.py'"),
        ("open('data/other.json')", None),
        ("import other", None),
    ],
)
def test_the_server_gives_the_right_spelling(launcher, body, advice):
    fault, _ = play(launcher, body, FILES)
    assert fault.where == "agent.py:5"
    assert (fault.message.partition(". To mend it, ")[2].partition(":")[0] or None) == advice


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        (r"open('data\\table.json')", True),
        (r"open(HERE / r'.\data\table.json')", True),
        (r"open(f'{HERE}\\data\\{name}.json')", True),
        (r"open(folder + '\\' + name)", True),
        ("open(os.path.join('data', 'table.json'))", False),
        (r"re.split(r'\d', text.replace('\\', '/')); print('a\\b'); open(Path('data') / name)", False),
    ],
)
def test_a_backslash_that_windows_adds_is_not_the_students(tmp_path, code, typed):
    (source := tmp_path / "agent.py").write_text(code)
    assert backslash_is_typed(r"C:\ann\bot\data\table.json", [str(source)]) is typed


def test_an_accent_in_either_form_and_names_that_differ_only_in_case_are_no_mistake(tmp_path):
    for name in ("cafe\u0301.txt", "a.txt", "A.txt"):
        (tmp_path / name).touch()
    for name in ("caf\u00e9.txt", "a.txt", "A.txt"):
        assert misspelling(str(tmp_path / name), tmp_path) is None
