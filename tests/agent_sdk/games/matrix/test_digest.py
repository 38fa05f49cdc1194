"""The chart of a tournament."""

import numpy as np
from matplotlib.figure import Figure

from agent_sdk.games.matrix.explain import describe_choices
from agent_sdk.games.registry import open_game
from tests.agent_sdk.games.matrix.matches import match


def curves(game, *scripts):
    record, _ = match(game, *scripts)
    digest, figure = open_game(game, {"rounds": len(scripts[0])}).digest(record.agents), Figure()
    digest.add(range(len(scripts)), record.outcomes)
    digest.draw(figure)
    return [{line.get_label(): line for line in axes.lines} for axes in figure.axes]


def test_the_chart_follows_each_players_choices():
    first, second = curves("kota", [0, 0, 1], [1, 1, 1])
    assert list(first["home"].get_ydata()) == [100, 100, 0]
    assert list(second["coaching"].get_ydata()) == [100, 100, 100]
    assert first["coaching"].get_color() == second["coaching"].get_color()


def test_rare_options_share_a_line_and_no_colour_is_used_twice():
    panels = curves("lemonade", [*range(12), 10, 11], [11] * 14, [1] * 14)
    assert list(panels[0]) == ["0", "1", "2", "10", "11", "the rest"]
    assert len({line.get_color() for line in panels[0].values()}) == 6
    assert (np.sum([line.get_ydata() for line in panels[0].values()], axis=0) == 100).all()


def test_a_long_list_of_choices_leaves_out_those_never_made():
    assert describe_choices("abcdef", [0, 3, 0, 0, 0, 1]) == "b: 75.0%, f: 25.0%"
    assert describe_choices("ab", [0, 3]) == "a: 0.0%, b: 100.0%"
