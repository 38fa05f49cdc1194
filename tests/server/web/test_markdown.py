import re

import pytest

from server.markup.markdown import markdown


def test_markup_is_rendered_and_html_stays_text():
    html = markdown("**100** for `a < b`\n\n<script>alert(1)</script>\n\n- one <b onclick=x>")
    assert "<strong>100</strong> for <code>a &lt; b</code>" in html
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html
    assert "<li>one &lt;b onclick=x&gt;</li>" in html


@pytest.mark.parametrize(
    "address", ["javascript:alert(1)", "JaVa&#115;cript:alert(1)", "data:image/png;base64,AA", "file:///a", "ssh://a"]
)
def test_an_unsafe_address_is_no_link(address):
    assert "<a" not in markdown(f"[a]({address}) ![b]({address}) <{address}>")


@pytest.mark.parametrize("address", ["https://example.edu/a", "mailto:staff@example.edu", "../rules", "#top"])
def test_an_ordinary_address_is_a_link(address):
    assert f'<a href="{address}">a</a>' in markdown(f"[a]({address})")


def test_an_image_becomes_a_link():
    html = markdown("![a <plot>](https://example.edu/a.png)")
    assert "<img" not in html
    assert '<a href="https://example.edu/a.png">a &lt;plot&gt;</a>' in html


def test_headings_fit_under_the_pages_own():
    assert re.findall(r"</?h(\d)", markdown("# a\n### b\n# c")) == list("334433")
    assert re.findall(r"<h(\d)", markdown("## a\n### b", under=1)) == list("23")
    assert re.findall(r"<h(\d)", markdown("# a\n## b", under=5)) == list("66")


def test_a_table_is_aligned_without_inline_styles():
    html = markdown("| a | b |\n| --- | --: |\n| 1 | 2 |")
    assert '<td class="right">2</td>' in html
    assert "style" not in html
