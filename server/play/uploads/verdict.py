"""The rule by which a submission is accepted. The server and `arena test` both follow it."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass

from agent_sdk.agents.faults import Fault
from agent_sdk.agents.samples import house_bots
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import Seed, derive
from agent_sdk.core.text import one_line
from agent_sdk.tournament.dealing import Fixture
from server.course.competitions import seat_limits
from server.sandbox.worker.jobs import Code, GameJob, Outcome, Seating, pack_game
from server.wire.competitions import Limits

TRIAL_GAMES = 3


@dataclass(frozen=True)
class Verdict:
    name: str
    fault: Fault | None
    """The first, which rejects the submission."""
    output: str

    @property
    def word(self) -> str:
        return "rejected" if self.fault else "accepted"


def hold_trial(
    game: Game, code: Code, limits: Limits, play: Callable[[GameJob], Outcome], seed: Seed | None = None
) -> Verdict:
    """Games against house bots, from another seat each time, up to the first fault."""
    packed, bots = pack_game(game), [bot.name for bot in house_bots(game, game.players - 1)]
    for number in range(TRIAL_GAMES):
        seat, deal = number % game.players, derive(seed, number) if seed else secrets.token_hex(16)
        seats: list[Code | str] = [*bots[:seat], code, *bots[seat:]]
        fixture = Fixture(number, deal, tuple(range(game.players)), deal)
        outcome = play(GameJob(packed, [Seating(fixture, seats, [""] * game.players)], seat_limits(limits), trial=True))
        fault, output = outcome.played.feedback.get(seat, (None, ""))
        if fault:
            break
    return Verdict(one_line(outcome.agent_names.get(seat, "")), fault, output)
