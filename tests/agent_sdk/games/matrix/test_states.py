"""Games with states. Expected values are the rules', or from trying every strategy."""

import random
from dataclasses import replace
from itertools import product
from statistics import fmean

import numpy as np
import pytest

from agent_sdk import MatrixAgent, UsageError, simulate
from agent_sdk.games import GameError, check_game
from agent_sdk.games.matrix.library import builtin_text
from agent_sdk.games.matrix.states.game import StatesMatch
from agent_sdk.games.registry import game_from_text, named_game
from agent_sdk.referee.turns import play_local
from sample_agents import BayesEquilibrium, Constant, Habits

MOODS = "battle-of-the-moods"
TEXT = builtin_text(MOODS)


def match(first, second, rounds):
    return simulate(MOODS, [first, second], games=1, seed=1, settings={"rounds": rounds}, fixed_seats=True).records[0]


def test_the_moods_have_one_equilibrium_and_it_earns_what_the_rules_say():
    (found,) = named_game(MOODS).describe().data["bayes_nash_equilibria"]
    assert found == {"strategies": [[1, 1], [0, 1]], "net_gains": pytest.approx([14 / 3, 13 / 3])}
    assert match(BayesEquilibrium, BayesEquilibrium, 10_000).scores == pytest.approx([14 / 3, 13 / 3], abs=0.1)


def test_only_the_second_player_is_told_the_state_and_both_learn_it():
    told = []

    class Curious(MatrixAgent):
        def get_action(self):
            told.append(self.get_state())
            return "stubborn"

    rows = match(Curious, Curious, 30).rows()
    states = [row["state"] for row in rows[:30]]
    assert (told[::2], told[1::2]) == ([None] * 30, states)
    assert [(row["state"], row["payoff"]) for row in rows[30:]] == [(it, {"good": 0, "bad": 7}[it]) for it in states]


def test_a_fault_earns_the_worst_of_any_state():
    class Broken(MatrixAgent):
        def get_action(self):
            return None

    game = game_from_text("own.toml", TEXT.replace("[7, 0], [0, 7]", "[7, 0], [-9, 7]"), {"rounds": 20})
    assert play_local(game, "0", "01", [Broken, Constant], "ab").scores[0] == -9


def test_habits_learns_the_best_reply_in_each_state():
    rows = match(Constant, Habits, 60).rows()[60:]  # against one who always compromises
    assert {(row["state"], row["action"]) for row in rows[20:]} == {("good", 1), ("bad", 0)}


def by_brute_force(tables, chances, informed):
    counts, states = tables.shape[1:-1], range(len(tables))
    strategies = [
        list(product(range(count), repeat=len(tables)))
        if seat in informed
        else [(it,) * len(tables) for it in range(count)]
        for seat, count in enumerate(counts)
    ]

    def gain(profile, seat):
        return fmean(chances[state] * tables[(state, *(own[state] for own in profile), seat)] for state in states)

    return [
        list(map(list, profile))
        for profile in product(*strategies)
        if all(
            gain((*profile[:seat], other, *profile[seat + 1 :]), seat) <= gain(profile, seat) + 1e-9
            for seat in range(len(counts))
            for other in strategies[seat]
        )
    ]


@pytest.mark.parametrize("seed", range(25))
def test_equilibria_are_those_of_a_search_of_every_strategy(seed):
    rng = random.Random(seed)
    counts = rng.choice([(2, 2), (3, 2), (2, 2, 2)])
    informed, chances = rng.sample(range(len(counts)), rng.randint(0, len(counts))), [0.25, 0.75]
    tables = np.random.default_rng(seed).integers(4, size=(2, *counts, len(counts)))
    text = f"options = {[list('abc'[:count]) for count in counts]}\ninformed = {[seat + 1 for seat in informed]}\n"
    text += "".join(
        f"[states.s{at}]\nchance = {chances[at]}\npayoffs = {it.tolist()}\n" for at, it in enumerate(tables)
    )
    found = game_from_text("own.toml", text).describe().data["bayes_nash_equilibria"]
    assert sorted(each["strategies"] for each in found) == by_brute_force(tables, chances, informed)


def test_a_file_as_people_save_it_is_the_same_game():
    messy = "\ufeff" + TEXT.replace("\n", "\r\n").replace("chance", "Chance").replace("[[states]]", "[[States]]")
    assert game_from_text("MOODS.TOML", messy).definition() == named_game(MOODS).definition()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"1/3"', "0.5", ":7: the chances add up to 1.16667"),
        ('"1/3"', '"1/0"', ":15: a chance is '1/0'"),
        ("[2]", "[0]", ":3: informed is .* from 1 to 2"),
        ("informed = [2]", "", "the file has no informed"),
        ('"bad"', '"good"', ":13: each state needs a name of its own"),
        ("[[7, 0], [0, 7]],", "", ":16: expected a list of 2"),
        ('chance = "1/3"', "prob = 1", ":15: there is no key 'prob'"),
    ],
)
def test_a_bad_file_is_refused_at_its_line(old, new, said):
    with pytest.raises(UsageError, match=said):
        game_from_text("own.toml", TEXT.replace(old, new))


def test_the_check_finds_the_second_player_s_state(monkeypatch):
    honest = StatesMatch.observe
    monkeypatch.setattr(
        StatesMatch, "observe", lambda self, seat: replace(honest(self, seat), state=honest(self, 1).state)
    )
    with pytest.raises(
        GameError, match=r"no observation holds another seat's secret: the observation of seat 0 .* state"
    ):
        check_game(MOODS, settings={"rounds": 5})


@pytest.mark.parametrize("informed", ["[]", "[1, 2]"])
def test_the_check_passes_whoever_is_told(informed, tmp_path):
    (tmp_path / "own.toml").write_text(TEXT.replace("[2]", informed))
    check_game(tmp_path / "own.toml", settings={"rounds": 5})
