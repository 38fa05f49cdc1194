"""What a seat was shown and what it did: the view of a game that writes none of its own."""

import json
from collections.abc import Iterator
from itertools import islice

from typing_extensions import TypedDict

from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import one_line

_TURNS_TOLD = 200


class Shown(TypedDict):
    """The lists are by turn, with null where the seat wasn't to move. An action is also null where it faulted."""

    observations: list[Plain]
    actions: list[Plain]
    last: Plain
    """The observation that followed the last turn."""
    score: float


def is_shown(view: Plain) -> bool:
    return isinstance(view, dict) and view.keys() == Shown.__required_keys__


def _in_words(data: Plain, limit: int = 300) -> str:
    def value(part: Plain) -> str:
        return f"{part:z.6g}" if isinstance(part, float) else part if isinstance(part, str) else json.dumps(part)

    parts = [f"{key}: {value(part)}" for key, part in data.items()] if isinstance(data, dict) else [value(data)]
    return one_line(", ".join(parts), limit)


def tell_shown(view: Shown, turn_word: str) -> Story:
    turns = enumerate(zip(view["observations"], view["actions"], strict=True), 1)
    moves = [(turn, seen, action) for turn, (seen, action) in turns if seen is not None]
    rows: list[list[Cell]] = [
        [turn, _in_words(seen), "(fault)" if action is None else _in_words(action)]
        for turn, seen, action in islice(moves, _TURNS_TOLD)
    ]
    notes = [f"... and {len(moves) - len(rows):,} more."] if len(moves) > len(rows) else []
    overview: list[Cell] = [len(moves), _in_words(view["last"], 120), view["score"]]
    return Story(
        Section("Result", ["Moves", "Shown at the end", "Score"], [overview]),
        [Section("Moves", [turn_word.title(), "Shown", "Action"], rows, notes)],
    )


def rows_shown(view: Shown) -> Iterator[dict[str, Plain]]:
    for turn, (seen, action) in enumerate(zip(view["observations"], view["actions"], strict=True), 1):
        if seen is not None:
            yield {**(seen if isinstance(seen, dict) else {"observation": seen}), "turn": turn, "action": action}
