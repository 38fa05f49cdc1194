import numpy as np

from agent_sdk.games.matrix.analysis import analyse
from agent_sdk.games.matrix.payoffs import PayoffTable
from agent_sdk.games.registry import open_game


def test_lemonades_grid_gives_every_payoff_of_every_player():
    game = open_game("lemonade")
    _, grid, _ = game.describe().sections
    assert [grid.rows[row][1 + column] for row, column in [(0, 0), (0, 5), (5, 5), (3, 7)]] == [8, 6, 12, 8]
    for player, *spots in np.ndindex(3, 12, 12, 12):
        row, column = ((spot - spots[player]) % 12 for seat, spot in enumerate(spots) if seat != player)
        assert grid.rows[row][1 + column] == game.table.payoffs[player][tuple(spots)]


def test_a_table_that_is_nearly_a_circle_is_summed_up_instead():
    payoffs = open_game("lemonade").table.payoffs.copy()
    payoffs[2, 5, 6, 7] += 1
    assert analyse(PayoffTable.make("", payoffs)).sections[1].title == "Payoffs, by option"


def test_a_large_table_is_summed_up_by_option():
    first, second = np.indices((3, 101), dtype=float)
    grid = analyse(PayoffTable.make("", np.stack([first * second, second - first]))).sections[1]
    assert (grid.rows[2], grid.rows[3 + 7]) == ([1, "2", 0, 100, 200], [2, "7", 5, 6, 7])
    assert (len(grid.rows), grid.notes[1]) == (103, "Only a player's first 100 options are listed.")
