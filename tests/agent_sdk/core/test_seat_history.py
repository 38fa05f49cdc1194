"""What a game shows with no code of its own."""

from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Literal, NamedTuple

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType, TypedDict

from agent_sdk.core.documents.declared import tell_types
from agent_sdk.core.documents.seat_history import changes, in_full, tell_shown

PAST = [{"by": by, "shares": [100 / 3, 200 / 3], "agreed": False} for by in range(40)]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ({"a": 1, "b": 2}, {"a": 1, "b": 100.0}, ["b: 100"]),
        (None, [2 / 3, 0.0004, -0.0, 1965.704, 1e20], ["[0.667, 0.0004, 0, 1965.7, 1e+20]"]),
        ({"bids": {"x": 1, "y": 2}}, {"bids": {"x": 1, "z": ""}}, ['bids.z: ""', "bids.y is gone"]),
        ({"past": PAST[:7]}, {"past": PAST[:8]}, ["past[7]: by: 7, shares: [33.33, 66.67], agreed: False"]),
        ({"board": [0] * 20}, {"board": [0] * 19 + [1]}, ["board[19]: 1"]),
        ({"hand": [1, 2, 3]}, {"hand": [1, 3]}, ["hand: [1, 3]"]),
        ({"moves": ["pass"]}, {"moves": ["pass", "bet"]}, ["moves: [pass, bet]"]),
        ("a", "X.\n.O\x1b", ["X.", ".O\ufffd"]),
    ],
)
def test_what_changed(old, new, lines):
    assert list(changes(old, new)) == lines


def test_a_long_value_is_whole_and_narrow():
    lines = list(in_full({"prices": list(range(500))}))
    assert max(map(len, lines)) <= 72
    assert " ".join(map(str.strip, lines)) == f"prices: {list(range(500))}"


def test_the_story_tells_each_event_once_and_then_the_whole_ending():
    seen = [{"seat": 1, "past": PAST[:1]}, None, {"seat": 1, "past": PAST[:2]}, {"seat": 1, "past": PAST[:2]}]
    view = {"observations": seen, "actions": ["no", None, None, {"ask": 1 / 3}], "score": 2.0}
    story = tell_shown(view | {"last": {"seat": 1, "past": PAST}}, "step")
    events = [f"past[{by}]: by: {by}, shares: [33.33, 66.67], agreed: False" for by in range(40)]
    moves, ending = story.detail
    assert story.overview.rows == [[3, 1, 2.0]]
    assert moves.rows[1:] == [
        [3, events[1], "(fault)"],
        [4, "(nothing)", "ask: 0.333"],
        ["end", "\n".join(events[2:]), ""],
    ]
    assert ending.rows == [["\n".join(["seat: 1", *events])]]


def test_a_long_game_keeps_its_ending():
    view = {"observations": list(range(250)), "actions": [1] * 250, "last": 250, "score": 0.0}
    moves, ending = tell_shown(view, "turn").detail
    assert (len(moves.rows), ending.rows) == (200, [["250"]])
    assert "50 more" in moves.notes[0]


class Suit(Enum):
    RED = "r"
    BLACK = "b"


class Card(NamedTuple):
    suit: Suit
    rank: int


class Bid(BaseModel):
    """An offer to buy."""

    price: float = Field(description="in chips")


class Tally(TypedDict):
    won: int


Hand = TypeAliasType("Hand", tuple[Card, ...])


@dataclass
class Seen:
    hand: Annotated[Hand, Field(description="yours")]
    before: "Seen | None"
    tallies: dict[str, Tally] = Field(description="by name")  # noqa: RUF009


def told(*types):
    return [(each.title, list(each.rows), list(each.notes)) for each in tell_types(*types)]


def test_the_types_are_listed_with_all_that_they_are_made_of():
    fields = [["hand", "Hand", "yours"], ["before", "Seen | None", ""], ["tallies", "dict[str, Tally]", "by name"]]
    assert told(Seen, Bid | Literal["pass", 0]) == [
        ("What an agent sees: Seen", fields, []),
        ("Hand", [], ["tuple[Card, ...]"]),
        ("Tally", [["won", "int"]], ["It is a dict with these keys."]),
        ("Card", [["suit", "Suit"], ["rank", "int"]], []),
        ("Suit", [], ["Suit.RED | Suit.BLACK"]),
        ("What an agent returns", [], ['Bid | "pass" | 0']),
        ("Bid", [["price", "float", "in chips"]], ["An offer to buy."]),
    ]


def test_a_type_that_cant_be_looked_up_is_shown_as_written():
    @dataclass
    class Local:
        other: "list[Elsewhere]"  # noqa: F821

    assert told(Local, int) == [
        ("What an agent sees: Local", [["other", "list[Elsewhere]"]], []),
        ("What an agent returns", [], ["int"]),
    ]
