"""A file past a limit is refused before the rest of it is read."""

import pytest

from agent_sdk.core.errors import UsageError
from agent_sdk.games.matrix.states.game import game_in_file


@pytest.mark.parametrize(
    ("name", "start", "piece", "times", "words"),
    [
        ("g.toml", "payoffs = [", "[1, 2], ", 270_000, "the limit is 2 MB"),
        ("g.toml", "[states.a]\npayoffs = [", "[1, 2], ", 270_000, "the limit is 2 MB"),
        ("g.nfg", 'NFG 1 R "" {', ' "p"', 1000, "too many players; the limit is 20"),
        ("g.nfg", 'NFG 1 R "" { "a" "b" } { 1 1 }', " 1", 200_000, "found over 100,003"),
        ("g.txt", "1 1\n", "1 ", 200_000, "found over 100,005"),
    ],
)
def test_a_huge_file_is_refused_early(name, start, piece, times, words):
    with pytest.raises(UsageError, match=words):
        game_in_file(name, start + piece * times, None)
