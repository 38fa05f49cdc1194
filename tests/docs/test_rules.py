"""A built-in game's page in the docs is the text of its rules everywhere."""

import pytest

from agent_sdk.games.manual import rules_text
from agent_sdk.games.registry import BUILT_IN

GAMES = [(kind.kind, game_id) for kind in BUILT_IN for game_id in kind.catalogue()]


@pytest.mark.parametrize(("kind", "game_id"), GAMES)
def test_every_game_has_a_text_with_no_link_into_the_docs(kind, game_id):
    text = rules_text(kind, game_id)
    assert text.startswith("# ")
    assert "\n## " in text
    assert "](" not in text


@pytest.mark.parametrize("game_id", ["adx-one-day", "adx-two-day", "adx-n-day"])
def test_adx_defines_the_quality_score(game_id):
    assert "Q = (2 / a) * (atan(a * x / R - b) - atan(-b))" in rules_text(game_id, game_id)


def test_a_game_gets_only_the_sections_that_are_about_it():
    assert "Three sellers" in rules_text("matrix", "lemonade")
    assert "Three sellers" not in rules_text("matrix", "chicken")
    assert "increment" not in rules_text("gsvm", "gsvm")
    assert "increment" not in rules_text("matrix", "lsvm")  # a game file that happens to have this name
    assert rules_text("kuhn-poker", "kuhn-poker") == ""
