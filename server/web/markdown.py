"""Markdown that staff wrote, such as a game's rules, as a part of a page."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from agent_sdk.core.text import printable


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            return urlsplit(url.strip()).scheme in ("", "http", "https", "mailto")
        except ValueError:
            return False


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A link in its place, since an image would tell another site who reads the page."""
        address = tokens[idx].attrs["src"]
        words = self.renderInlineAsText(tokens[idx].children, options, env)
        return f'<a href="{escape(address)}">{escape(words or address)}</a>'

    def table_open(self, *_: Any) -> str:
        return '<div class="scroll" role="region" aria-label="Table" tabindex="0"><table>\n'

    def table_close(self, *_: Any) -> str:
        return "</table></div>\n"


_PARSER = _Parser("commonmark", {"html": False}, renderer_cls=_Renderer).enable(["table", "strikethrough"])


def markdown(text: str, under: int = 2) -> Markup:
    """`under` is the level of the page's heading above the text. The text's largest headings come one below it."""
    tokens = _PARSER.parse(printable(text))
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    levels = sorted({token.tag for token in headings})
    for token in headings:
        token.tag = f"h{min(under + 1 + levels.index(token.tag), 6)}"
    for token in tokens:
        # A table's columns are aligned by inline styles, which the pages' policy forbids.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")
    return Markup('<div class="markdown">{}</div>').format(Markup(_PARSER.renderer.render(tokens, _PARSER.options, {})))
