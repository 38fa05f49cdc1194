"""A plan to enrol and move students, on the roster and in competitions.

The roster's teams are a template. A change to them reaches only competitions in which nothing is at stake yet.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import one_line
from server.course.auth.tokens import Caller
from server.course.competitions import get_competition
from server.course.roster.lineup import Lineup, team_phrase
from server.course.teams import new_key
from server.store.models import Competition, Person, RosterTeam
from server.wire.steps import Effect, by_command

_NAMED = 10


def first_few(logins: Sequence[str]) -> str:
    return ", ".join(logins[:_NAMED]) + (f" and {len(logins) - _NAMED:,} more" if len(logins) > _NAMED else "")


class Regrouping:
    """Moves between teams, in one competition or else on the roster. Nothing is written before `write`."""

    def __init__(self, session: Session, competition: str | None = None) -> None:
        self._session = session
        chosen = None if competition is None else get_competition(session, competition)
        everywhere = session.scalars(select(Competition).order_by(Competition.id)).all()
        self._lineups = [Lineup(session, each) for each in everywhere]
        self._only = next((each for each in self._lineups if each.competition is chosen), None)
        self._settled = {each: reason for each in self._lineups if (reason := each.why_settled())}
        self._teams = {each.folded_name: each for each in session.scalars(select(RosterTeam))}
        self._roster_moves: dict[Person, RosterTeam | None] = {}
        self._left_alone: defaultdict[Lineup, list[Person]] = defaultdict(list)
        self._new: set[Person] = set()

    def enrol(self, person: Person) -> None:
        """A new student plays alone everywhere, until they are moved."""
        self._new.add(person)
        for lineup in self._lineups:
            lineup.place(person, None)

    def team_of(self, person: Person) -> str | None:
        """The team that they will be in once the moves are written."""
        if self._only:
            return self._only.entrant_of(person).team
        team = self._roster_moves.get(person, person.roster_team)
        return team.name if team else None

    def move(self, person: Person, name: str | None) -> bool:
        """Returns whether that is a change. Without a name, they play alone."""
        name = one_line(name or "", 100) or None
        team = self._teams.get(name.casefold()) if name else None
        if self._only:
            old = self._only.entrant_of(person)
            self._only.place(person, name, team.key if team else None)
            return self._only.entrant_of(person) is not old
        if name and team is None:
            team = self._teams[name.casefold()] = RosterTeam(key=new_key(), name=name, folded_name=name.casefold())
        if team is person.roster_team:
            return False
        self._roster_moves[person] = team
        for lineup in self._lineups:
            if lineup not in self._settled:
                lineup.follow(person, team)
        self.note_differences(person)
        return True

    def note_differences(self, person: Person) -> None:
        """Have the notes name each competition in which their team isn't the roster's."""
        for lineup in [] if self._only else self._lineups:
            differs = (lineup.entrant_of(person).team or "").casefold() != (self.team_of(person) or "").casefold()
            # A settled competition may have other people under the same name.
            if differs or (lineup in self._settled and person in self._roster_moves):
                self._left_alone[lineup].append(person)

    def effects(self) -> list[Effect]:
        return [effect for lineup in self._lineups for effect in lineup.effects()]

    def notes(self) -> Iterator[str]:
        following = [each for each in self._lineups if each not in self._settled]
        reached = [each.competition.name for each in following if self._roster_moves.keys() & each.moved()]
        if reached:
            yield f"The teams also change in {', '.join(reached)}, where nothing has been handed in yet."
        for lineup, people in self._left_alone.items():
            name, reason = lineup.competition.name, self._settled.get(lineup, "a team was set for it")
            who = first_few([each.login for each in people])
            yield (
                f"{name} is left alone for {who}, since {reason}. To move someone "
                f"there too, name that competition{by_command(f'admin entrant team LOGIN TEAM --competition {name}')}."
            )

    def write(self, caller: Caller) -> None:
        for person, team in self._roster_moves.items():
            person.roster_team = team
            caller.log(self._session, f"moved {person.login} to {team_phrase(team.name if team else None)}")
        if self._only:
            for person in self._only.moved():
                if (name := self.team_of(person)) or person not in self._new:
                    caller.log(
                        self._session, f"moved {person.login} to {team_phrase(name)} in {self._only.competition.name}"
                    )
        self._session.flush()
        for lineup in self._lineups:
            lineup.write()
