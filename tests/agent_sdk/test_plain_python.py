"""The SDK stays plain Python."""

import inspect
import re
from pathlib import Path

import pytest

import agent_sdk
import agent_sdk.games


def test_the_sdk_reads_no_locals_heap_or_bytecode_and_changes_no_objects_class():
    magic = re.compile(r"f_locals|getargvalues|gc\.get_|import dis\b|from dis\b|co_code|__class__\s*=[^=]")
    files = Path(agent_sdk.__file__).parent.rglob("*.py")
    assert [file.name for file in files if magic.search(file.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("package", [agent_sdk, agent_sdk.games])
def test_the_source_of_every_public_class_can_be_read(package):
    classes = [value for value in map(vars(package).get, package.__all__) if inspect.isclass(value)]
    assert classes
    for value in classes:
        assert f"class {value.__name__}" in inspect.getsource(value)
