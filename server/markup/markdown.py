"""Markdown as a part of a page: a game's rules, a handout or a write-up."""

import posixpath
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from cachetools import LRUCache, cached
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from agent_sdk.core.text import printable
from server.markup.maths import mathml

MAX_PAGE_CHARACTERS = 2_000_000
_CACHED_CHARACTERS = 30_000_000
_TAG_CHARACTERS = 10

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(posixpath.splitext(path)[1].lower())


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            return urlsplit(url.strip()).scheme in ("", "http", "https", "mailto")
        except ValueError:
            return False


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Only our own are shown, since any other would tell its site who reads the page."""
        address = tokens[idx].attrs["src"]
        words = self.renderInlineAsText(tokens[idx].children, options, env)
        if tokens[idx].meta.get("attached") and image_type(str(address)):
            return f'<img src="{escape(address)}" alt="{escape(words)}">'
        return f'<a href="{escape(address)}">{escape(words or address)}</a>'

    def table_open(self, *_: Any) -> str:
        return '<div class="scroll" role="region" aria-label="Table" tabindex="0"><table>\n'

    def table_close(self, *_: Any) -> str:
        return "</table></div>\n"


def typeset(token: Token) -> str | None:
    """A formula's MathML, or None if it can't be read."""
    return mathml(token.content.strip(), block=token.markup == "$$")


def _formula(_: RendererHTML, tokens: Sequence[Token], idx: int, *__: Any) -> str:
    token = tokens[idx]
    shown = typeset(token) or f"<code>{escape(token.markup + token.content + token.markup)}</code>"
    return f'<span class="formula" tabindex="0">{shown}</span>' if token.markup == "$$" else shown


def _formula_ends_paragraph(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """Or else a `$$` right under a sentence would stay in its paragraph, and a `- p` inside would begin a list."""
    start = state.bMarks[line] + state.tShift[line]
    return (
        silent and state.src.startswith("$$", start) and state.src.count("$$", state.bMarks[state.line], start) % 2 == 0
    )


_FORMULAS = ("math_inline", "math_inline_double", "math_block")
_PARSER = _Parser("commonmark", {"html": False}, renderer_cls=_Renderer).enable(["table", "strikethrough"])
# With these, "$1 or $2" stays money.
_PARSER.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False, double_inline=True)
_PARSER.use(anchors_plugin, max_level=6)
_PARSER.block.ruler.before("paragraph", "formula_start", _formula_ends_paragraph, {"alt": ["paragraph"]})
for _type in _FORMULAS:
    _PARSER.add_render_rule(_type, _formula)


def local_path(address: str) -> str | None:
    """The file beside the text that an address names, if it names one."""
    parts = urlsplit(address)
    if parts.scheme or parts.netloc or not parts.path or parts.path.startswith("/"):
        return None
    return posixpath.normpath(unquote(parts.path))


class Document:
    def __init__(self, text: str) -> None:
        self._blocks = _PARSER.parse(printable(text))
        self._tokens = [token for block in self._blocks for token in (block, *(block.children or ()))]

    @property
    def is_too_large(self) -> bool:
        """Known before it is written out. Each use of a link's reference repeats its whole address."""
        sizes = (len(each.content) + sum(len(str(value)) for value in each.attrs.values()) for each in self._tokens)
        return sum(sizes) + _TAG_CHARACTERS * len(self._tokens) > MAX_PAGE_CHARACTERS

    def _links(self) -> Iterator[tuple[Token, str]]:
        """With the attribute that holds each one's address."""
        return ((token, key) for token in self._tokens for key in ("href", "src") if key in token.attrs)

    @property
    def addresses(self) -> list[str]:
        return list(dict.fromkeys(str(token.attrs[key]) for token, key in self._links()))

    @property
    def heading_ids(self) -> set[str]:
        return {str(token.attrs["id"]) for token in self._tokens if "id" in token.attrs}

    @property
    def unreadable_formulas(self) -> list[str]:
        return [token.content.strip() for token in self._tokens if token.type in _FORMULAS and not typeset(token)]

    def html(self, under: int, files: Mapping[str, str]) -> str:
        headings = [token for token in self._blocks if token.type in ("heading_open", "heading_close")]
        levels = sorted({token.tag for token in headings})
        for token in headings:
            token.tag = f"h{min(under + 1 + levels.index(token.tag), 6)}"
        for token in self._blocks:
            # A table's columns are aligned by inline styles, which the pages' policy forbids.
            if style := token.attrs.pop("style", None):
                token.attrs["class"] = str(style).removeprefix("text-align:")
        for token, key in self._links():
            if address := files.get(local_path(str(token.attrs[key])) or ""):
                token.attrs[key], token.meta["attached"] = quote(address), True
        rendered: str = _PARSER.renderer.render(self._blocks, _PARSER.options, {})
        return rendered


@cached(LRUCache(_CACHED_CHARACTERS, getsizeof=len), lock=threading.Lock())
def markdown(text: str, under: int = 2, files: tuple[tuple[str, str], ...] = ()) -> Markup:
    """`under` is the level of the page's heading above the text. `files` pairs each attached file with its address."""
    document = Document(text)
    if document.is_too_large or len(html := document.html(under, dict(files))) > MAX_PAGE_CHARACTERS:
        return Markup('<pre tabindex="0">{}</pre>').format(printable(text))
    return Markup('<div class="markdown">{}</div>').format(Markup(html))
