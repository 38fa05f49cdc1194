"""Which of a roster's cells name a team. A wrong guess would have strangers share their code and a grade."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from agent_sdk.core.text import one_line, show
from server.wire.people import NewPerson

LARGEST_GROUP = 6

_PLACEHOLDER = re.compile(
    r"|na|none|null|nil|nan|no|tb[acd]|solo|alone|individual|unassigned|unknown|no(team|group)s?|not(assigned|inagroup)"
)
_NUMBERED = re.compile(r"(team|group|pair)?\W*(\d+|[a-z]\d*)", re.IGNORECASE)
_SECTION = re.compile(r"(section|sec|lab|lecture|tutorial|recitation|discussion)\W*(\d+\w?|\b\w\d*)", re.IGNORECASE)


def is_placeholder(cell: str) -> bool:
    """Such as N/A, a dash, (none) or nothing."""
    return bool(_PLACEHOLDER.fullmatch(re.sub(r"[\s\-\u2010-\u2015\u2212_./\\?#*()\[\]<>]", "", cell.casefold())))


def teams_from_groups(people: Sequence[NewPerson], cells: Mapping[str, str]) -> list[str]:
    """Set teams from Moodle's cells, by login. One lists all of a student's groups, and a section is a group too."""
    groups = {
        login: list(dict.fromkeys(one_line(name, 100) for name in cell.split(",") if not is_placeholder(name)))
        for login, cell in cells.items()
    }
    sizes = Counter(name for names in groups.values() for name in names)
    sections = {name for name, size in sizes.items() if size > LARGEST_GROUP or _SECTION.fullmatch(name)}
    notes = []
    for person in people:
        teams = [name for name in groups[person.login] if name not in sections]
        person.section = person.section or ", ".join(name for name in groups[person.login] if name in sections)
        if len(teams) == 1:
            person.team = teams[0]
        elif teams:
            notes.append(f"{person.login} got no team, as they are in several groups: {', '.join(map(show, teams))}")
    if sections:
        notes.append(
            f"these groups were read as sections, by their name or for having over {LARGEST_GROUP} students: "
            f"{', '.join(map(show, sorted(sections)))}; if they are teams, head the column Team"
        )
    if any(person.team for person in people):
        notes.append("groups were read as teams, whose members share their code and a grade")
    return notes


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
