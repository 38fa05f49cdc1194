"""Small games, and a way to play one match with chosen moves."""

from agent_sdk import MatrixAgent, simulate

# Every payoff differs, so a swapped index shows.
LOPSIDED = """\
2 3
11 12 13
14 15 16
21 22 23
24 25 26
1 2
3 4 5
"""

# Player p gets the digits p, a, b, c when the options a, b and c are played.
THREE = 'NFG 1 R "" {"A" "B" "C"} {2 3 4}\n' + "\n".join(
    f"1{a}{b}{c} 2{a}{b}{c} 3{a}{b}{c}" for c in range(4) for b in range(3) for a in range(2)
)


def saved(folder, text, name="game.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def match(game, *scripts, **settings):
    """The record and the agents of a match in which each seat plays its script, and raises what is an exception."""
    made = []

    class Scripted(MatrixAgent):
        def __init__(self, seat):
            self.seat, self.updates = seat, []
            made.append(self)

        def get_action(self):
            move = scripts[self.seat][len(self.history)]
            if isinstance(move, Exception):
                raise move
            return move

        def update(self, round):
            self.updates.append(round)

    names = [str(seat) for seat in range(len(scripts))]
    field = {name: type("Seat", (Scripted,), {"__init__": _seated(Scripted, int(name))}) for name in names}
    for seed in range(100):  # seats are dealt, so look for the match that has them in order
        made.clear()
        records = simulate(game, field, games=1, seed=seed, settings={"rounds": len(scripts[0])} | settings).records
        for number, record in enumerate(records):
            if record.agents == names:
                agents = made[number * len(names) : (number + 1) * len(names)]
                return record, sorted(agents, key=lambda agent: agent.seat)
    raise AssertionError("the seats were never dealt in order")


def _seated(base, seat):
    return lambda self: base.__init__(self, seat)
