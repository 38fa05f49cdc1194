"""Times matrix games between agents' files, as the commands play them, against OpenSpiel.

Run it as `python -m benchmarks.laptop.matrix`. Exits 1 on a missed target.
"""

import gc
import sys
import time
from functools import partial
from pathlib import Path

import pyspiel

from agent_sdk import simulate
from agent_sdk.agents.loader import AgentFile

REPEATS = 7
COMPARED = (300, 1_000, 10_000)
LONGEST = 100_000  # without OpenSpiel, whose rounds get slower as a match goes on
BATCH = 10_000  # short matches are repeated, to about this many rounds in each order
GROWTH_TARGET = 1.5  # a round's cost at 100,000 rounds over that at 1,000; quadratic growth would give 100

OPTIONS = ["cooperate", "defect"]
DILEMMA = pyspiel.create_matrix_game("pd", "pd", OPTIONS, OPTIONS, [[3, 0], [5, 1]], [[3, 5], [0, 1]])
FOLDER = Path(__file__).with_name("matrix_agents")
AGENTS = [AgentFile(FOLDER / "tit_for_tat.py"), AgentFile(FOLDER / "contrarian.py")]


# The same two for OpenSpiel, whose observation is each player's last move: one-hot in a tensor, or named in a string.
def tensor_agents(seat):
    """(tit for tat in `seat`, the contrarian in the other)."""
    own, other = 2 * seat, 2 * (1 - seat)
    return (lambda seen: 1 if seen[other + 1] else 0), (lambda seen: 1 if seen[own] else 0)


def string_agents(seat):
    own, other = seat, 1 - seat
    return (
        lambda seen: 1 if seen and seen.split()[other] == "defect" else 0,
        lambda seen: 1 if seen and seen.split()[own] == "cooperate" else 0,
    )


def arena(rounds, passes):
    """A round robin of two: a match in each order for each pass. Gives the scores, by match and seat."""
    settings = {"rounds": rounds}
    results = simulate("prisoners-dilemma", AGENTS, games=passes, seed=1, settings=settings)
    return sorted(record.scores for record in results.records)


def open_spiel(reader, agents, rounds, passes):
    """The same matches in a bare loop, which checks no action and keeps no record."""
    game = pyspiel.create_repeated_game(DILEMMA, {"num_repetitions": rounds})
    scores = []
    for seat in (0, 1) * passes:
        first, second = agents(seat)[:: -1 if seat else 1]
        state = game.new_initial_state()
        observe, apply = getattr(state, reader), state.apply_actions
        for _ in range(rounds):
            apply([first(observe(0)), second(observe(1))])
        scores.append([total / rounds for total in state.returns()])
    return sorted(scores)


ENGINES = {
    "simulate": arena,
    "OpenSpiel, tensor": partial(open_spiel, "observation_tensor", tensor_agents),
    "OpenSpiel, string": partial(open_spiel, "observation_string", string_agents),
}


def rounds_a_second(cases):
    """For each (engine, rounds), in CPU time. They take turns and each one's best counts."""
    best = dict.fromkeys(cases, 0.0)
    for _ in range(REPEATS):
        for name, rounds in cases:
            passes = max(1, BATCH // rounds)
            start = time.process_time()
            ENGINES[name](rounds, passes)
            best[name, rounds] = max(best[name, rounds], 2 * passes * rounds / (time.process_time() - start))
    return best


def main():
    gc.freeze()  # as the commands do
    for rounds in range(1, 10):  # equal scores at every length mean equal moves
        scores = {name: engine(rounds, 1) for name, engine in ENGINES.items()}
        if any(each != scores["simulate"] for each in scores.values()):
            sys.exit(f"the engines played different matches of {rounds} rounds: {scores}")
    speeds = rounds_a_second([(name, rounds) for rounds in COMPARED for name in ENGINES] + [("simulate", LONGEST)])
    print(f"{'Rounds a second, in matches of':<30}" + "".join(f"{name:>19}" for name in ENGINES) + f"{'ratio':>9}")
    for rounds in COMPARED:
        ours, *theirs = row = [speeds[name, rounds] for name in ENGINES]
        columns = "".join(f"{speed:>19,.0f}" for speed in row)
        print(f"{rounds:>30,}{columns}{ours / max(theirs):>8.2f}x")
    print(f"{LONGEST:>30,}{speeds['simulate', LONGEST]:>19,.0f}")
    growth = speeds["simulate", 1_000] / speeds["simulate", LONGEST]
    verdict = "met" if growth <= GROWTH_TARGET else "MISSED"
    print(f"A round's cost at {LONGEST:,} rounds over 1,000: {growth:.2f}x  at most {GROWTH_TARGET}x {verdict}")
    return 0 if growth <= GROWTH_TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
