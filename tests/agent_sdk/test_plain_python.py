"""The SDK stays plain Python."""

import re
from pathlib import Path

import agent_sdk


def test_the_sdk_reads_no_locals_heap_or_bytecode_and_changes_no_objects_class():
    magic = re.compile(r"f_locals|getargvalues|gc\.get_|import dis\b|from dis\b|co_code|__class__\s*=[^=]")
    files = Path(agent_sdk.__file__).parent.rglob("*.py")
    assert [file.name for file in files if magic.search(file.read_text(encoding="utf-8"))] == []
