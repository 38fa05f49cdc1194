"""Finds the examples in the docs. As a script, it runs one page's Python examples in the current folder."""

import importlib
import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCE = re.compile(r"^[ \t]*(`{3,})(\w*)[^\n]*\n(.*?)^[ \t]*\1[ \t]*$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# ([\w-]+(?:/[\w-]+)*\.py)\n")


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, language):
    """Each block's code, with the number of lines above it."""
    text = page.read_text(encoding="utf-8")
    found = (match for match in _FENCE.finditer(text) if match[2] == language)
    return [(textwrap.dedent(match[3]), text.count("\n", 0, match.start(3))) for match in found]


def run_python(page):
    """The blocks share a namespace. One that starts with `# name.py` is also written to that file."""
    sys.path.insert(0, str(Path.cwd()))
    namespace = {"__name__": "__main__"}
    for code, above in blocks(page, "python"):
        if named := _FILE_NAME.match(code):
            file = Path(named[1])
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(code, encoding="utf-8")
            namespace["__file__"] = str(file.absolute())
            sys.modules.pop(".".join(file.with_suffix("").parts), None)  # a page may show a second version
            importlib.invalidate_caches()
        exec(compile("\n" * above + code, str(page), "exec"), namespace)  # so that a traceback names the page's line


if __name__ == "__main__":
    run_python(Path(sys.argv[1]))
