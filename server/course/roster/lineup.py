"""One competition's teams, with moves that are planned and not yet made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent_sdk.core.text import count
from server.course.teams import new_key
from server.store.models import Competition, Entrant, Membership, Participant, Person, RosterTeam, Run, Submission, now
from server.wire.steps import Effect
from server.wire.times import time_in
from server.wire.windows import Window


def team_phrase(team: str | None) -> str:
    return f"the team {team}" if team else "no team"


class Lineup:
    """Who is in which entrant of one competition. It is read once, and nothing is written before `write`."""

    def __init__(self, session: Session, competition: Competition) -> None:
        self.competition = competition
        here = Entrant.competition_id == competition.id, ~Entrant.baseline, ~Entrant.staff
        entrants = session.scalars(select(Entrant).where(*here)).all()
        self._by_key = {each.key: each for each in entrants}
        self._by_name = {each.folded_team: each for each in entrants if each.folded_team}
        placed = select(Person, Membership).join(Membership).where(Membership.competition_id == competition.id)
        self._memberships: dict[Person, Membership] = dict(session.execute(placed.order_by(Person.id)).all())
        self._before = {person: each.entrant for person, each in self._memberships.items()}
        self._after = dict(self._before)
        self._versions = Counter(session.scalars(select(Submission.entrant_id).join(Entrant).where(*here)))
        self._session = session

    def why_settled(self) -> str | None:
        """Why the roster's teams no longer reach it."""
        deadline = self.competition.deadline
        if self._versions:
            return "it has submissions"
        if deadline and deadline < now():
            return "its deadline has passed"
        # A live competition has no submissions, so its runs show whether work has been done.
        return "students have played in it" if self._playing("running", "finished") else None

    def _playing(self, *statuses: str) -> set[int | None]:
        if self.competition.entry != "live" or self.competition.draft:
            return set()
        runs = select(Run.id).where(Run.competition_id == self.competition.id, Run.status.in_(statuses))
        runs = runs.where(~Run.unranked)
        return set(
            self._session.scalars(select(Participant.entrant_id).where(Participant.run_id.in_(runs)).distinct())
        ) - {None}

    def entrant_of(self, person: Person) -> Entrant:
        return self._after[person]

    def place(self, person: Person, team: str | None, key: str | None = None) -> None:
        """Into a team, by its name or an entrant's id, or else alone. A new team takes `key`, if that is free."""
        if team is None:
            entrant = self._by_key.get(person.key or "") or Entrant(key=person.key, owner=person, bot=person.bot)
        elif known := self._by_name.get(team.casefold()) or self._by_key.get(team):
            entrant = known
        else:
            key = key if key and key not in self._by_key else new_key()
            entrant = self._by_name[team.casefold()] = Entrant(key=key, team=team, folded_team=team.casefold())
        self._after[person] = self._by_key[entrant.key] = entrant

    def follow(self, person: Person, team: RosterTeam | None) -> None:
        self.place(person, team.name if team else None, team.key if team else None)

    def moved(self) -> list[Person]:
        return [person for person, entrant in self._after.items() if entrant is not self._before.get(person)]

    def _deadlines(self, placed: Mapping[Person, Entrant]) -> dict[Person, datetime | None]:
        extensions = defaultdict(list)
        for person, membership in self._memberships.items():
            extensions[placed[person]].append(membership.extension)
        return {person: Window.of(self.competition, extensions[entrant]).due for person, entrant in placed.items()}

    def _harms(self) -> Iterator[tuple[Person, str]]:
        playing, joiners = self._playing("running"), defaultdict(list)
        for person in self.moved():
            old, new = self._before.get(person), self._after[person]
            if old and (left := self._versions[old.id]):
                behind = f"{count(left, 'version')} behind, under the id {old.key}"
                yield person, f"leaves {behind}, and later runs don't grade them by that code; moving back restores it"
            if old and old.id in playing:
                yield person, "is playing in a run now, and their agent loses its connection"
            if found := self._versions[new.id]:
                joiners[new].append(person.login)
                whose = (
                    team_phrase(new.team) if new.team else new.owner.login if new.owner else f"the entrant {new.key}"
                )
                yield person, f"gets the code of {whose} ({count(found, 'version')}), and is graded by it in later runs"
        for person, entrant in self._before.items():
            if entrant in joiners and self._after[person] is entrant:
                yield person, f"their code is shared with {', '.join(joiners[entrant])}"

    def effects(self) -> list[Effect]:
        """All whose code or deadline the moves change."""
        changes: defaultdict[tuple[str, bool], list[str]] = defaultdict(list)
        for person, how in self._harms():
            changes[how, True].append(person.login)
        before, zone = self._deadlines(self._before), self.competition.timezone
        for person, due in self._deadlines(self._after).items():
            if due and (was := before.get(person, self.competition.deadline)) and was != due:
                how = f"their deadline moves from {time_in(was, zone)} to {time_in(due, zone)}"
                changes[how, False].append(person.login)
        return [
            Effect(logins=logins, competition=self.competition.name, how=how, harms=harms)
            for (how, harms), logins in changes.items()
        ]

    def write(self) -> None:
        moved = self.moved()
        for person in moved:
            self._after[person].competition_id = self.competition.id
            self._session.add_all([person, self._after[person]])
        self._session.flush()
        for person in moved:
            membership = self._memberships.get(person) or Membership(competition_id=self.competition.id)
            membership.person_id, membership.entrant_id = person.id, self._after[person].id
            self._session.add(membership)
        self._session.flush()
        for person in moved:
            self._session.expire(person, ["memberships"])
            if person in self._memberships:
                self._session.expire(self._memberships[person], ["entrant"])


def copy_roster(session: Session, competition: Competition) -> None:
    """Give a new competition the roster's teams."""
    session.flush()
    lineup = Lineup(session, competition)
    for person in session.scalars(select(Person).where(~Person.staff).order_by(Person.id)):
        lineup.follow(person, person.roster_team)
    lineup.write()
