"""The markets of the auctions, the matrix games and a course's own game, worked by hand."""

import pytest

from agent_sdk import MatrixAgent, simulate
from agent_sdk.games import GameError, check_game
from agent_sdk.games.conformance.traces import among_bots
from agent_sdk.games.registry import named_game, open_game, restore_game
from tests.server.games.written import pick_game


def test_sealed_prices_count_only_sales():
    def sale(a, b=None):
        return {"winners": {"A": 0} | ({} if b is None else {"B": 1}), "prices": {"A": a, "B": b or 0.0, "C": 0.0}}

    games = [{"rounds": [sale(10.0, 0.0), sale(40.0)]}, {"rounds": [sale(20.0), sale(70.0)]}]
    game = named_game("sealed-bid")
    assert game.tell_market_rows(game.market_rows(iter(games)))[0].rows == [
        ["A", 10, 10, 20, 40, 70, 35, "100%"],
        ["B", 0, 0, 0, 0, 0, 0, "25%"],  # sold once, to a lone bidder
        ["C", None, None, None, None, None, None, "0%"],
    ]


def test_an_ascending_auction_gives_its_final_prices():
    rounds = [{"sold": {"A": [0, 0.1], "B": [1, 0.1]}}, {"sold": {"A": [2, 5.0]}}, {"sold": {}}]
    rows = named_game("lsvm").market_rows([{"rounds": rounds}])["prices"]
    assert [(row["good"], row["sold"], row["median"]) for row in rows[:3]] == [
        ("A", 1, 5),
        ("B", 1, 0.1),
        ("C", 0, None),
    ]


class Paper(MatrixAgent):
    def get_action(self):
        return "paper"


class RockThenNonsense(MatrixAgent):
    def get_action(self):
        return "rock" if len(self.history) < 4 else "lizard"


def test_options_are_counted_without_the_moves_of_faults():
    records = simulate("rps", [Paper, RockThenNonsense], games=1, seed=1, settings={"rounds": 10}).records
    rows = restore_game(records[0].game).market_rows(record.outcomes for record in records)
    shares = [("rock", 4, round(4 / 14, 4)), ("paper", 10, round(10 / 14, 4)), ("scissors", 0, 0)]
    assert rows == {
        "choices": [
            {"player": player, "state": None, "option": option, "rounds": rounds, "share": share}
            for player in (1, 2)
            for option, rounds, share in shares
        ]
    }


def test_options_are_counted_by_state():
    game = named_game("battle-of-the-moods")
    match = {"moves": [[0, 1], [0, 1], [1, 1], [1, 0]], "states": [0, 0, 0, 1], "faulted": [[], [3]]}
    assert [
        (part.title, [row[1:] for row in part.rows]) for part in game.tell_market_rows(game.market_rows([match]))
    ] == [
        ("Player 1, in the state good", [[2, "66.7%"], [1, "33.3%"]]),
        ("Player 1, in the state bad", [[0, "0.0%"], [1, "100.0%"]]),
        ("Player 2, in the state good", [[0, "0.0%"], [3, "100.0%"]]),
        ("Player 2, in the state bad", [[0, None], [0, None]]),
    ]


def own_game(folder, name, rows):
    text = pick_game(name).partition("    @classmethod")[0]
    (folder / f"{name}.py").write_text(f"{text}    def market_rows(self, games):\n        return {rows}\n")
    return folder / f"{name}.py"


def test_one_method_gives_a_game_the_market_of_a_replay(tmp_path):
    file = own_game(tmp_path, "counted", '{"all_picks": [{"games_seen": len(list(games))}]}')
    check_game(file)
    game = open_game(file, None)
    record = among_bots(game, "ab" * 16).record
    [section] = game.market(record.outcomes, record.agents, 0).sections
    assert (section.title, section.columns, section.rows) == ("All picks", ["Games seen"], [[1]])


@pytest.mark.parametrize(("name", "cell"), [("nested", "[1]"), ("endless", "float('nan')")])
def test_the_checks_refuse_rows_that_are_not_flat(tmp_path, name, cell):
    with pytest.raises(GameError, match="`market_rows` must give"):
        check_game(own_game(tmp_path, name, f'{{"picks": [{{"pick": {cell}}}]}}'))
