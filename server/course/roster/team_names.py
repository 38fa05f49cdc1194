"""Which of a roster's cells name a team. A wrong guess would have strangers share their code and a grade."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from agent_sdk.core.text import one_line, show
from server.wire.people import NewPerson

_PLACEHOLDER = re.compile(
    r"|na|none|null|nil|nan|no|tb[acd]|solo|alone|individual|unassigned|unknown|no(team|group)s?|not(assigned|inagroup)"
)
_NUMBERED = re.compile(r"(team|group|pair)?\W*(\d+|[a-z]\d*)", re.IGNORECASE)


def is_placeholder(cell: str) -> bool:
    """Such as N/A, a dash, (none) or nothing."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\s\-\u2010-\u2015\u2212_./\\?#*()\[\]<>]", "", cell.casefold())))


def split_by_section(people: Sequence[NewPerson]) -> list[str]:
    """Tell apart teams that share only a number: one that has two or more students in each of several sections."""
    numbered = defaultdict(list)
    for person in people:
        if person.team and person.section and _NUMBERED.fullmatch(person.team):
            numbered[person.team.casefold()].append(person)
    notes = []
    for members in numbered.values():
        sizes = Counter(person.section.casefold() for person in members)
        if sum(size > 1 for size in sizes.values()) > 1:
            name = members[0].team
            for person in members:
                person.team = f"{name} ({one_line(person.section, 80)})"
            teams = ", ".join(sorted({str(person.team) for person in members}))
            notes.append(
                f"the team {show(name)} is in {len(sizes)} sections, and was read as one team in each: {teams}; "
                "if it is a single team, give it a name that isn't a number"
            )
    return notes
