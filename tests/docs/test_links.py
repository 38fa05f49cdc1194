"""Every relative link in the docs leads to a file, and to a heading in it if it names one."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.docs import pages


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens, seen = parse(page), Counter()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens[at + 1].children)
            slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def links(page):
    """Each relative link or image: as written, its file and its anchor."""
    for token in parse(page):
        for part in token.children or []:
            if link := part.attrs.get("href") or part.attrs.get("src"):
                url = urlsplit(link)
                if not url.scheme:
                    file = page.parent / unquote(url.path) if url.path else page
                    yield link, file.resolve(), unquote(url.fragment)


def broken(page):
    return [link for link, file, anchor in links(page) if not file.exists() or (anchor and anchor not in anchors(file))]


@pytest.mark.parametrize("page", [*pages.PAGES, pages.ROOT / "CHANGELOG.md"], ids=pages.name)
def test_links_resolve(page):
    assert broken(page) == []


def test_the_readme_leads_to_each_first_page_and_that_to_the_rest_of_its_folder():
    readme, *others = pages.PAGES
    for page in others:
        first = readme if page.name == "README.md" else page.with_name("README.md")
        assert page.resolve() in {file for _, file, _ in links(first)}, f"{first} doesn't lead to {page.name}"


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# 4. Don't use `x`\n\n## Twice\n\n## Twice\n\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n[a](#top) [b](other.md#4-dont-use-x) [c](other.md#twice-1) [d](https://example.edu) `[e](code.md)`\n"
        "[f](#bottom) [over two\nlines](gone.md) ![g](gone.png)\n\n| h |\n| --- |\n| [i](other.md#comment) |\n"
    )
    assert broken(page) == ["#bottom", "gone.md", "gone.png", "other.md#comment"]
