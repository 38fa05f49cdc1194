"""An outside game explains itself with no code of its own."""

from tests.server.games.written import KUHN, page
from tests.server.web.support.visitors import text
from tests.support.servers import arena


def test_the_page_has_the_docstring_the_types_and_the_settings(lab):
    lab.create("explained", "pick")
    shown = page(lab, "/competitions/explained/rules")
    assert '<h3 id="picking">Picking</h3>' in shown.text
    assert "<li><strong>More</strong> is better, &lt;b&gt;always&lt;/b&gt;.</li>" in shown.text
    assert "What an agent sees int What an agent returns int" in text(shown)
    assert "whether picks count twice" in text(shown)


def test_a_terminal_has_them_too(lab):
    pick, poker = (" ".join(arena("game", "show", game, cwd=lab.folder).stdout.split()) for game in ("pick.py", KUHN))
    assert "Picking • More is better, <b>always</b>." in pick
    assert "whether picks count twice" in pick
    assert 'other_card "J" | "Q" | "K" | None only after a showdown What an agent returns "pass" | "bet"' in poker
