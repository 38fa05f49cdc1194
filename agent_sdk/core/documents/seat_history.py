"""What a seat was shown and what it did: the view of a game that writes none of its own."""

from collections.abc import Iterator

from typing_extensions import TypedDict

from agent_sdk.core.documents.changes import changes, in_full
from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.core.plain import Plain

_TURNS_TOLD = 200


class SeatHistory(TypedDict):
    """The lists are by turn, with null where the seat wasn't to move. An action is also null where it faulted."""

    observations: list[Plain]
    actions: list[Plain]
    last: Plain
    """The observation that followed the last turn."""
    score: float


def is_shown(view: Plain) -> bool:
    return isinstance(view, dict) and view.keys() == SeatHistory.__required_keys__


def _changed(before: Plain, seen: Plain) -> str:
    return "\n".join(changes(before, seen)) or "(nothing)"


def _whole(data: Plain) -> str:
    return "\n".join(in_full(data))


def tell_shown(view: SeatHistory, turn_word: str) -> Story:
    turns = enumerate(zip(view["observations"], view["actions"], strict=True), 1)
    moves = [(turn, seen, action) for turn, (seen, action) in turns if seen is not None]
    rows: list[list[Cell]] = []
    before = None
    for turn, seen, action in moves[:_TURNS_TOLD]:
        rows.append([turn, _changed(before, seen), "(fault)" if action is None else _whole(action)])
        before = seen
    notes = ["The first row has all that the seat saw, and each later one what had changed. Numbers are rounded."]
    if len(moves) > len(rows):
        notes = [f"... and {len(moves) - len(rows):,} more, which the game's record holds.", *notes]
    elif moves:
        rows.append(["end", _changed(before, view["last"]), ""])
    faults = sum(action is None for _, _, action in moves)
    return Story(
        Section("Result", ["Moves", "Faults", "Score"], [[len(moves), faults, view["score"]]]),
        [
            Section("Moves", [turn_word.title(), "What changed", "Action"], rows, notes if moves else ["It had none."]),
            Section("The ending", ["All that the seat saw"], [[_whole(view["last"])]]),
        ],
    )


def rows_shown(view: SeatHistory) -> Iterator[dict[str, Plain]]:
    for turn, (seen, action) in enumerate(zip(view["observations"], view["actions"], strict=True), 1):
        if seen is not None:
            yield {**(seen if isinstance(seen, dict) else {"observation": seen}), "turn": turn, "action": action}
