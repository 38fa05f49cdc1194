"""A game and a match as a record keeps them, and one seat's view of the match."""

from typing import NotRequired, TypedDict

Nested = list["Nested"] | list[float]


class Definition(TypedDict):
    title: str
    options: list[list[str]]
    payoffs: Nested
    costs: list[list[float]]


class Report(TypedDict):
    rounds: int
    mean_cost: float
    mean_payoff: float
    mean_net_gain: float
    choices: list[int]  # how often each option was played
    total_cost: float


class Outcomes(TypedDict):
    moves: list[list[int]]  # by round, then seat
    faulted: list[list[int]]  # each seat's rounds, from 0
    players: list[Report]
    house_take: float
    states: NotRequired[list[int]]  # by round, in a game with states


class PlainRound(TypedDict):
    action: int
    payoff: float
    cost: float
    opponent_actions: list[int] | None


class PlainPlayer(TypedDict):
    options: list[str]
    costs: list[float]
    payoffs: Nested | None


class PlainSide(PlainPlayer):
    players: int
    rounds: int
    information: str
    noise: float
    opponents: list[PlainPlayer] | None


class View(TypedDict):
    game: PlainSide
    report: Report
    rounds: list[PlainRound]
    opponent_net_gains: list[list[float]]
    faulted: NotRequired[list[int]]  # the rounds, from 0, in which a random move was played for the seat
