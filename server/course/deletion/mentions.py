"""Finding one person in text, without touching anyone else."""

import re
from collections.abc import Iterable

from server.store.models import Person

ERASED = "(erased)"

# In the staff log, a word with one of these before or after it is no login, whatever it is spelt like.
_BEFORE_OTHER_WORDS = re.compile(
    r"(^|\b(the|a|no|in|at|run|job|version|competition|than|until|started|changed|extended|froze|unfroze|final|unused)"
    r" |\b(run \d+|competition \S+|baseline .+) (of|from|to) |\bjob \d+: |\bcreated )$"
)
_AFTER_OTHER_WORDS = re.compile(r" (the|a|no|run \d+|version \d+|entrant \S+|competition \S+|team .+)\b")


def _names(person: Person) -> set[str]:
    return {each.lower() for each in (person.login, person.email, person.real_name) if each}


def _parts(person: Person) -> set[str]:
    """The parts of a person's names, by which teammates may call them."""
    words = [person.login.partition("@")[0], *re.findall(r"[^\W\d_]+", person.real_name)]
    return {word.lower() for word in words if len(word) > 2}


class _Mentions:
    """The longest name wins, so `ann` isn't found in someone else's `ann-marie`. A shared name is left alone."""

    def __init__(self, login: str, own: set[str], others: set[str], start: str, end: str) -> None:
        self._own = own - others | {login.lower()}
        longer = {other for other in others | {ERASED} if any(name in other for name in self._own)}
        names = "|".join(map(re.escape, sorted(self._own | longer, key=len, reverse=True)))
        self._pattern = re.compile(f"{start}(?i:{names}){end}")

    def _is_them(self, found: re.Match[str]) -> bool:
        return found[0].lower() in self._own

    def blank(self, text: str) -> str:
        return self._pattern.sub(lambda found: ERASED if self._is_them(found) else found[0], text)


class TeamMentions(_Mentions):
    """Finds a person in what their team wrote, where `zelda_v2` and `ZeldaBot` mean them too."""

    def __init__(self, person: Person, teammates: Iterable[Person]) -> None:
        others = {name for each in teammates for name in _names(each) | _parts(each)}
        hump = "(?<=[a-z])(?=[A-Z])"
        start, end = rf"(?:(?<![^\W_])|{hump})", rf"(?:(?![^\W_])|{hump}|(?<=\D)(?=\d))"
        super().__init__(person.login, _names(person) | _parts(person), others, start, end)


class LogMentions(_Mentions):
    """Finds a person in the staff log. A login such as `final` or `token` must not match the log's own words."""

    def __init__(self, person: Person, everyone_else: Iterable[Person]) -> None:
        others = {name for each in everyone_else for name in _names(each)}
        super().__init__(person.login, _names(person), others, r"(?<![\w.+@-])", r"(?![\w+@-]|\.\w)")

    def _is_them(self, found: re.Match[str]) -> bool:
        line = found.string
        wording = _BEFORE_OTHER_WORDS.search(line[: found.start()]) or _AFTER_OTHER_WORDS.match(line, found.end())
        return super()._is_them(found) and not wording
