"""Staff steps in any order, against a plain model. Nobody's grade, code or deadline changes unless a preview says."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from server.course.calendar.deadlines import extension_of
from server.course.competitions import get_competition
from server.course.roster.changes import ChangePerson
from server.course.roster.lineup import Lineup
from server.course.teams import get_person, named_entrant, teammates
from server.course.uploads.submissions import list_versions
from server.grades.gradebook import gradebook
from server.store.models import Base
from server.store.queries import latest_run
from tests.support.servers import server_thread
from tests.support.uploads import needs_sandbox, send

pytestmark = needs_sandbox

LOGINS, NAMES, USUAL_DAY = ("ann", "bo", "cy", "dee"), ("lab", "project"), 1
logins, names = st.sampled_from(LOGINS), st.sampled_from(NAMES)
teams = st.sampled_from(["Group 1", "Group 2"])
AGENT = "from agent_sdk import *\nclass A(MatrixAgent):\n name = {!r}\n def get_action(self): return 0"


@dataclass
class Contest:
    entrant: dict
    """By login: a team's name, or the student's own login."""
    code: dict = field(default_factory=lambda: defaultdict(list))
    day: dict = field(default_factory=dict)
    grade: dict = field(default_factory=dict)

    def team(self, login):
        return {other for other, entrant in self.entrant.items() if entrant == self.entrant[login]}


class Model:
    def __init__(self):
        self.roster, self.withdrawn, self.contests = {}, set(), {}

    def create(self, name):
        self.contests[name] = Contest({login: team or login for login, team in self.roster.items()})

    def move(self, login, team, name):
        if login not in self.roster:
            self.roster[login] = None
            for contest in self.contests.values():
                contest.entrant[login] = login
        if name:
            self.contests[name].entrant[login] = team or login
        elif self.roster[login] != team:
            self.roster[login] = team
            for contest in self.contests.values():
                if not any(contest.code.values()):
                    contest.entrant[login] = team or login

    def final(self, name, without):
        it = self.contests[name]
        playing = set(self.roster) - self.withdrawn - (it.team(without) if without else set())
        grades = {login: it.code[it.entrant[login]][-1] for login in playing if it.code[it.entrant[login]]}
        it.grade = grades or it.grade
        return bool(grades)

    def facts(self):
        return {
            (login, name): (
                tuple(it.code[it.entrant[login]]),
                max(it.day.get(each, USUAL_DAY) for each in it.team(login)),
                it.grade.get(login),
                login in self.withdrawn,
            )
            for name, it in self.contests.items()
            for login in self.roster
        }


class Term(RuleBasedStateMachine):
    def __init__(self, course):
        super().__init__()
        self.course, self.model, self.tokens, self.versions = course, Model(), {}, count()
        with course.arena.database.write() as session:
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(table.delete())

    def facts(self):
        found = {}
        with self.course.arena.database.read() as session:
            for name in self.model.contests:
                competition = get_competition(session, name)
                rows = gradebook(session, name).entrants if latest_run(session, competition.id) else []
                for login in self.model.roster:
                    entrant = named_entrant(session, competition.id, login).id
                    found[login, name] = (
                        tuple(each.name for each in reversed(list_versions(session, competition.id, entrant))),
                        (extension_of(session, competition, entrant) or competition.deadline).day,
                        next((row.agent for row in rows if row.login == login), None),
                        get_person(session, login).withdrawn,
                    )
        return found

    def check(self, before, named):
        """`before` is from the model, which agreed with the server then."""
        after, nothing = self.facts(), ((), USUAL_DAY, None, False)
        for login, name in before.keys() | after.keys():
            was, is_now = before.get((login, name), nothing), after.get((login, name), nothing)
            if was[:3] != is_now[:3] or ((login, name) in before.keys() & after.keys() and was != is_now):
                assert {(login, name), (login, None)} & named, f"{login} changed in {name}, and wasn't named"
        assert after == self.model.facts()

    def step(self, method, path, body, change):
        before = self.model.facts()
        preview = self.course.request(method, path, json=body, params={"confirmed": ""}).json()["error"]["preview"]
        done = self.course.call(method, path, json=body, params={"confirmed": preview["digest"]})
        change()
        if path.endswith("/runs"):
            assert self.course.ended(done["id"])["frozen"]
        self.check(before, {(who, it["competition"]) for it in preview["touched"] for who in it["logins"]})
        return done

    def create(self, name):
        due = f"2100-01-{USUAL_DAY:02} 12:00"
        self.course.create(name, "rps", entry="upload", settings={"rounds": 1}, deadline=due)
        self.model.create(name)

    @initialize(cells=st.fixed_dictionaries(dict.fromkeys(LOGINS, st.none() | teams)), first=logins)
    def begin(self, cells, first):
        self.create("lab")
        self.import_roster(cells, None)
        self.create("project")
        self.upload(first, "lab")

    @rule(cells=st.dictionaries(logins, st.none() | teams, min_size=1), name=st.none() | names)
    def import_roster(self, cells, name):
        def change():
            for login, team in cells.items():
                if team or login not in self.model.roster:
                    self.model.move(login, team, name)

        text = "login,team\n" + "".join(f"{login},{team or ''}\n" for login, team in cells.items())
        done = self.step("POST", "/roster", {"text": text, "competition": name}, change)
        self.tokens |= {each["login"]: each["token"] for each in done["entrants"]}

    def enrolled(self, login):
        """Someone who was erased comes back as a new student."""
        if login not in self.model.roster:
            self.import_roster({login: None}, None)
        return f"/people/{login}"

    @rule(login=logins, team=st.none() | teams, name=st.none() | names)
    def move(self, login, team, name):
        body = {"team": team, "competition": name}
        self.step("PATCH", self.enrolled(login), body, lambda: self.model.move(login, team, name))

    @rule(login=logins)
    def withdraw_or_reinstate(self, login):
        path, body = self.enrolled(login), {"withdrawn": login not in self.model.withdrawn}
        self.step("PATCH", path, body, lambda: self.model.withdrawn.symmetric_difference_update({login}))

    @rule(login=logins, name=names, day=st.integers(2, 9))
    def extend(self, login, name, day):
        self.enrolled(login)
        body, days = {"login": login, "until": f"2100-01-{day:02} 12:00"}, self.model.contests[name].day
        self.step("POST", f"/competitions/{name}/extensions", body, lambda: days.update({login: day}))

    @rule(login=logins, name=names)
    def upload(self, login, name):
        self.enrolled(login)
        before, it, agent = self.model.facts(), self.model.contests[name], f"v{next(self.versions)}"
        answer = send(self.course, self.tokens[login], AGENT.format(agent), name)
        assert answer.status_code == (403 if login in self.model.withdrawn else 201)
        if answer.is_success:
            it.code[it.entrant[login]].append(agent)
        self.check(before, {(each, name) for each in it.team(login)})

    @rule(name=names, without=st.none() | logins)
    def final(self, name, without):
        without = without if without in self.model.roster else None
        path, body = f"/competitions/{name}/runs", {"final": True, "games": 1, "without": [without] if without else []}
        grades = self.model.contests[name].grade
        possible = self.model.final(name, without)
        self.model.contests[name].grade = grades
        if possible:
            self.step("POST", path, body, lambda: self.model.final(name, without))
        else:
            assert "blank grades" in self.course.request("POST", path, json=body).text

    @rule(login=logins)
    def erase(self, login):
        def change():
            del self.model.roster[login]
            self.model.withdrawn.discard(login)
            for name, it in self.model.contests.items():
                del it.entrant[login]
                it.day.pop(login, None), it.grade.pop(login, None)
                # Which code was theirs alone has tests of its own. Here, only that of others must stay.
                for entrant in it.code.keys() - it.entrant.values():
                    it.code[entrant] = self.left_with(name, entrant, it.code[entrant], login)

        self.step("DELETE", self.enrolled(login), None, change)

    def left_with(self, name, entrant, code, erased):
        if entrant in LOGINS:
            return [] if entrant == erased else code
        orphans = {(each["competition"], each["team"]) for each in self.course.get("/orphans")}
        return code if (name, entrant) in orphans else []

    @rule(name=names)
    def delete_and_create_again(self, name):
        self.step("DELETE", f"/competitions/{name}", None, lambda: self.model.contests.pop(name))
        self.create(name)


def test_no_step_changes_anyone_whom_it_did_not_name(course):
    options = settings(
        max_examples=2,
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(3)(lambda: Term(course)), settings=options)


def _template_reaches_everywhere(monkeypatch):
    monkeypatch.setattr(Lineup, "why_settled", lambda self: None)


def _joining_drops_an_extension(monkeypatch):
    write = Lineup.write

    def dropping(self):
        for person in self._memberships.keys() & self.moved():
            self._memberships[person].extension = None
        write(self)

    monkeypatch.setattr(Lineup, "write", dropping)


def _withdrawing_takes_the_partner(monkeypatch):
    apply = ChangePerson.apply

    def taking(self, session, caller, preview):
        for partner in teammates(session, get_person(session, self.login)) if self.change.withdrawn else ():
            partner.withdrawn = True
        return apply(self, session, caller, preview)

    monkeypatch.setattr(ChangePerson, "apply", taking)


@pytest.mark.parametrize(
    ("fault", "steps"),
    [
        (_template_reaches_everywhere, [("move", "cy", "Group 1", None)]),
        (_joining_drops_an_extension, [("extend", "cy", "lab", 5), ("move", "cy", "Group 1", "lab")]),
        (_withdrawing_takes_the_partner, [("withdraw_or_reinstate", "ann")]),
    ],
)
def test_it_catches_a_fault_that_is_put_in(fault, steps, monkeypatch, tmp_path):
    def take_steps():
        term = Term(course)
        term.begin({"ann": "Group 1", "bo": "Group 1", "cy": None, "dee": None}, "ann")
        for name, *arguments in steps:
            getattr(term, name)(*arguments)

    with server_thread(tmp_path) as course:
        take_steps()
        fault(monkeypatch)
        with pytest.raises(AssertionError, match=r"wasn't named|Differing items"):
            take_steps()
