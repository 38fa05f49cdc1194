"""What simple changes to one seat's moves would have gained, had the other seats done just as they did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent_sdk.core.plain import Plain
from agent_sdk.core.seeding import Seed


class PastGame(NamedTuple):
    """A recorded game, and the seat to ask "what if?" about."""

    seed: Seed
    actions: list[list[Plain]]
    """By turn, then by seat; None where the seat faulted or wasn't to move."""
    outcomes: Plain
    seat: int


class Tweak(NamedTuple):
    words: str
    """As advice, such as "bid 30% less"."""
    values: Mapping[str, float]
    """Its keys in the JSON. Tweaks that have two are drawn as a map."""


@dataclass(frozen=True)
class Hindsight:
    """The same tweaks to one turn, tried in many games."""

    turn: int
    """From 1."""
    tweaks: Sequence[Tweak]
    """The mildest first."""
    gains: Sequence[Sequence[float]]
    """For each game, what each tweak would have added to the seat's score."""
    circumstances: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """Figures to break a gain down by, under their titles. Each has a value for each game."""
    estimate: str | None = None
    """Why the gains are not exact, if they aren't."""
    doubts: Sequence[float] = ()
    """For each tweak, the margin that an estimate has of its own, since it is as wrong in every game."""
