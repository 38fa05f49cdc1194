"""Markdown in a terminal."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from agent_sdk.core.text import printable

_WIDEST = 100


def print_markdown(console: Console, text: str) -> None:
    # Links show their addresses, and code takes the terminal's own colours.
    document = Markdown("", hyperlinks=False, code_theme="ansi_light")
    # Rich's own parser would drop whatever looks like HTML, such as <seat>.
    document.parsed = (
        MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).parse(printable(text))
    )
    width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    for segments in console.render_lines(document, console.options.update_width(width), pad=False):
        line = Text.assemble(*((printable(segment.text), segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)
