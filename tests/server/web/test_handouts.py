"""Handouts with maths, files and notes for staff."""

import re

import pytest

from agent_sdk.core.errors import UsageError
from server.markup.handouts import Handout, for_students, problems_in
from server.markup.markdown import markdown
from server.wire.materials import in_base64
from tests.server.cli.terminal import Terminal
from tests.server.web.support.visitors import text
from tests.support.servers import ADMIN_TOKEN

PAGE = "/competitions/c/materials"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><script>document.title="ran"</script></svg>'
REPEATED = f"[a]: https://example.edu/{'x' * 20_000}\n\n" + "[a] " * 5000


def symbols(html):
    return "".join(re.sub(r"<[^>]*>", "", each) for each in re.findall(r"<math.*?</math>", html, re.DOTALL))


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("$b^*_i = v_i/2$ when $b^*_j$", "bi*=vi/2bj*"),
        (r"$\{0,1\}$", "{0,1}"),
        ("The gain is\n$$\nv\n- p\n$$\nin all.", "v\N{MINUS SIGN}p"),
        (r"$\text{a<b}$ and $a<b$", "a&lt;ba&lt;b"),
        ("From $1 to $2.", ""),
        ("In code, `$x$`", ""),
    ],
)
def test_a_formula_keeps_all_its_symbols(typed, shown):
    html = markdown(typed)
    assert symbols(html).replace("\N{ASTERISK OPERATOR}", "*") == shown
    assert not re.search("<(em|li)>", html)


@pytest.mark.parametrize(
    "formula",
    [r"\text{<script>x</script>}", r"\href{javascript:x}{y}", r"\style{color:red}{x}", r'\text{" onclick="x}'],
)
def test_a_formula_brings_no_script_link_or_style(formula):
    assert not re.search(r"<script|<[^>]*(href|style|onclick)=", markdown(f"${formula}$"))


def test_what_is_wrong_is_named_and_a_bad_formula_is_shown_as_typed():
    typed = (
        r"# First idea" "\n[a](#first-idea) [b](#gone) [c](c.csv) ![d](../d.png) [e](rules) " r"$x^$ $\nosuch y$ $x$"
    )
    assert [each.split(": ")[0] for each in problems_in(typed, [])] == [
        "the link to c.csv is dead",
        "the link to ../d.png is dead",
        "the link to #gone is dead",
        "the formula x^ can't be read, so it is shown as typed",
        r"the formula \nosuch y can't be read, so it is shown as typed",
    ]
    assert '<h3 id="first-idea">' in markdown(typed) and "<code>$x^$</code>" in markdown(typed)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("---\r\nanswer: 7\r\n---\r\n\r\nA<!-- staff\r\n\r\nonly -->B", "AB"),
        ("+++\nanswer = 7\n+++\nA\n[//]: # (7)\n", "A\n\n"),
        ("A <!-- never closed\n7", "A "),
        ("A\n\n---\nB\n\n---\n", "A\n\n---\nB\n\n---\n"),
        ("`<!--` A <!-- `7` -->\n```\n<!-- shown -->\n```\n", "`<!--` A \n```\n<!-- shown -->\n```\n"),
        ("A<!--\n```\n7\n```\n-->", "A"),
    ],
)
def test_comments_and_front_matter_are_taken_out(typed, kept):
    assert for_students(typed) == kept


def test_a_text_that_would_make_a_huge_page_is_refused_or_shown_as_typed():
    with pytest.raises(UsageError, match="a page of over 2 MB"):
        list(problems_in(REPEATED, []))
    assert len(markdown(REPEATED)) < len(REPEATED) + 100


def test_only_linked_files_within_its_folder_are_read(tmp_path):
    (lab := tmp_path / "lab").mkdir()
    for file in (tmp_path / "out.csv", lab / "a b.csv", lab / "key.csv", lab / ".env"):
        file.write_text(file.name)
    (lab / "link.csv").symlink_to(tmp_path / "out.csv")
    (lab / "h.md").write_text("[a](./a%20b.csv#top) [b](../out.csv) [c](link.csv) [d](.env) <!-- [e](key.csv) -->")
    assert Handout.read(lab / "h.md").files == {"a b.csv": b"a b.csv"}


def test_a_handout_goes_with_its_files_and_without_its_notes(course, visit, tmp_path):
    course.create()
    token = course.entrant("ann")
    ann, stranger = visit(token), visit()
    with Terminal(tmp_path / "staff", course.url, ARENA_TOKEN=ADMIN_TOKEN) as staff:
        (staff.folder / "figures").mkdir()
        (staff.folder / "figures/p.svg").write_bytes(SVG)
        (staff.folder / "prices.html").write_text("<script>x</script>")
        (staff.folder / "lab.md").write_text("![Prices](figures/p.svg) [x](x.csv) [r](rules) <!-- staff only: 0.7 -->")
        told = staff.run("admin competition attach c --handout lab.md --file prices.html").err
        assert "the link to x.csv is dead" in told
        shown = ann.get(PAGE).text
        assert '<img src="../../competitions/c/materials/files/figures/p.svg" alt="Prices">' in shown
        assert '<a href="../../competitions/c/rules">r</a>' in shown
        assert not any("0.7" in each for each in (text(ann.get(PAGE)), ann.get(f"{PAGE}/handout").text))
        assert "0.7" not in course.get(PAGE, token)["handout"]
        for path, kind in (("figures/p.svg", "image/svg+xml"), ("prices.html", "application/octet-stream")):
            headers = ann.get(f"{PAGE}/files/{path}").headers
            assert (headers["content-type"], headers["content-disposition"].split(";")[0]) == (kind, "attachment")
            assert stranger.get(f"{PAGE}/files/{path}").url.path == "/sign-in"

        (staff.folder / "lab.pdf").write_bytes(b"%PDF-1.7 \xff")
        files = staff.run("admin competition attach c --handout lab.pdf --json").json["files"]
        assert [each["path"] for each in files] == ["handout.pdf", "prices.html"]
        assert course.request("GET", f"{PAGE}/files/handout.pdf", token).content == b"%PDF-1.7 \xff"
        assert staff.run("admin competition attach c --remove files --remove handout --json").json["files"] == []


def test_the_form_matches_files_to_links_by_their_names(course, staff):
    course.create()
    files = [("handout", ("h.md", b"![p](figures/p.svg)")), ("files", ("p.svg", SVG)), ("files", ("d.csv", b"1"))]
    assert "Attached: the handout and the files" in text(staff.send_form(f"/staff{PAGE}", files))
    assert [(each["path"], each["linked"]) for each in course.get(PAGE)["files"]] == [
        ("d.csv", False),
        ("figures/p.svg", True),
    ]


def test_files_that_students_could_not_be_given_are_refused(course):
    course.create()
    cases = {
        "outside": {"../a": b""},
        "hidden file": {".bashrc": b""},
        "of that name already": {"My_Agent.py": b""},
        "would both be": {"a.csv": b"1", "A.csv": b"2"},
        "100 files": {f"{number}.csv": b"" for number in range(101)},
        "limit of 10 MB": {"big": bytes(10_000_001)},
    }
    for cause, files in cases.items():
        assert cause in course.request("PATCH", PAGE, json={"files": in_base64(files)}).text
    assert course.get(PAGE)["files"] == []
