"""What a seat was shown and what it did: the view of a game that writes none of its own."""

import re
import textwrap
from collections.abc import Iterator

from typing_extensions import TypedDict

from agent_sdk.core.documents.story import Cell, Section, Story
from agent_sdk.core.plain import Plain
from agent_sdk.core.text import printable

_TURNS_TOLD = 200
_WIDTH = 72
_KEPT_TOGETHER = re.compile(r"(\w+: )?\[[^][]{0,30}\]|\w+: ")


def _number(value: float) -> str:
    """Two decimals, or three digits of a small number, such as a chance."""
    return f"{value:.2f}".rstrip("0").removesuffix(".") if 1 <= abs(value) < 1e15 else f"{value:z.3g}"


def _inline(value: Plain) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_inline(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return _number(value) if isinstance(value, float) else str(value) or '""'


def _wrapped(text: str) -> Iterator[str]:
    for line in printable(text).splitlines():
        # Printable text has no NUL, so that can stand for a space at which no line should end.
        glued = _KEPT_TOGETHER.sub(lambda found: found[0].replace(" ", "\0"), line)
        for part in textwrap.wrap(glued, _WIDTH, subsequent_indent="  ", break_on_hyphens=False):
            yield part.replace("\0", " ")


def _within(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _is_nested(values: list[Plain]) -> bool:
    return any(isinstance(each, dict | list) for each in values)


def in_full(value: Plain, path: str = "") -> Iterator[str]:
    """`path` names the value. One that is too long for a line is given part by part."""
    line = f"{path}: {_inline(value)}" if path else _inline(value)
    if isinstance(value, dict) and value and (not path or len(line) > _WIDTH):
        for key, part in value.items():
            yield from in_full(part, _within(path, key))
    elif isinstance(value, list) and len(line) > _WIDTH and _is_nested(value):
        for index, item in enumerate(value):
            yield from _item(item, f"{path}[{index}]")
    else:
        yield from _wrapped(line)


def _item(item: Plain, path: str) -> Iterator[str]:
    """A flat item of a list stays together, so that a history has an entry for each event."""
    if isinstance(item, dict) and not any(isinstance(part, dict) for part in item.values()) and item:
        return _wrapped(f"{path}: {_inline(item)[1:-1]}")
    return in_full(item, path)


def changes(old: Plain, new: Plain, path: str = "") -> Iterator[str]:
    """The parts of `new` that differ from `old`. Of a list that has grown, those are the new items."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key, part in new.items():
            within = _within(path, key)
            yield from changes(old[key], part, within) if key in old else in_full(part, within)
        for key in old:
            if key not in new:
                yield from _wrapped(f"{_within(path, key)} is gone")
    elif isinstance(old, list) and isinstance(new, list) and _is_better_by_item(old, new):
        for index, item in enumerate(new):
            within = f"{path}[{index}]"
            yield from changes(old[index], item, within) if index < len(old) else _item(item, within)
    else:
        yield from in_full(new, path)


def _is_better_by_item(old: list[Plain], new: list[Plain]) -> bool:
    """A short list is quicker to read whole, and so is a flat one in which most items are new."""
    if len(new) < len(old) or len(_inline(new)) <= _WIDTH // 2:
        return False
    changed = sum(before != after for before, after in zip(old, new, strict=False)) + len(new) - len(old)
    return _is_nested(new) or 2 * changed <= len(new)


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
