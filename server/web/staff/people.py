"""The roster, and getting everyone their tokens."""

from collections.abc import Sequence

from fastapi import APIRouter, Response

from agent_sdk.core.documents.sheets import to_csv
from agent_sdk.core.documents.story import Section
from agent_sdk.core.errors import UsageError, about
from agent_sdk.core.text import count
from server.course import people
from server.course.auth import invitations
from server.course.auth.reissuing import ReissueTokens
from server.course.competitions import list_competitions
from server.course.roster.changes import AddPerson
from server.course.roster.importing import ImportRoster
from server.course.roster.reading import read_roster
from server.http.permissions import open_to_tas
from server.web.forms.form import Form, Posted
from server.web.forms.receipts import KEPT_MINUTES, Download
from server.web.forms.route import FormRoute
from server.web.rendering import page
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor
from server.wire.auth import InviteRequest, Reissued
from server.wire.people import TOKEN_COLUMNS, Issued, NewPerson

router = APIRouter(prefix="/staff", dependencies=STAFF_ONLY, route_class=FormRoute)

_MAIL_SECONDS = 10.0  # the People page shows what is left after that


def with_tokens(form: Form, message: str, issued: Sequence[Issued | Reissued], notes: Sequence[str] = ()) -> Response:
    if not issued:
        return form.done(message, notes=notes)
    once = f"Save them now. They can be shown for {KEPT_MINUTES} minutes, and never again."
    table = Section("New tokens", ["Login", "Token"], [[each.login, each.token] for each in issued], [once])
    file = Download("Download the tokens", "tokens.csv", to_csv(TOKEN_COLUMNS, map(dict, issued)))
    return form.done(message, notes=notes, tables=[table], download=file)


@router.get("/people")
@open_to_tas
def people_page(visitor: TheVisitor) -> Response:
    with visitor.arena.database.read() as session:
        everyone, names = people.list_people(session), [each.name for each in list_competitions(session)]
    return page(
        visitor,
        "staff/people",
        people=everyone,
        competitions=names,
        mails=bool(visitor.arena.config.smtp_host),
        letters=visitor.arena.mail.letters().unsent(),
    )


@router.post("/roster")
def import_people(visitor: TheVisitor, caller: Staff, form: Posted) -> Response:
    file = form.text_file("roster")
    with about("roster" if file and not form["pasted"] else "pasted"):
        if file and form["pasted"]:
            raise UsageError("give a file or a list, not both; import one and then the other")
        filename, text = file or ("the list", form["pasted"])
        roster = read_roster(text, filename, form["teams_from"] or None)
    step = ImportRoster(roster, form["competition"] or None, visitor.arena.config)
    imported = form.carry_out(caller, step, ask=True)
    return with_tokens(form, imported.summary(), imported.entrants, imported.notes)


@router.post("/people")
def add_person(caller: Staff, form: Posted) -> Response:
    typed = {name: form[name] for name in ("login", "real_name", "email")}
    new = form.read(NewPerson, typed | {"staff": bool(form["role"]), "role": form["role"] or None})
    issued = form.carry_out(caller, AddPerson(new))
    return with_tokens(form, f"Added {issued.login}.", [issued])


@router.post("/invitations")
def invite(caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    arena = visitor.arena
    step = invitations.Invite(InviteRequest(logins=form["login"].split()), arena.config)
    done = arena.mail.follow(form.carry_out(caller, step, ask=True), _MAIL_SECONDS)
    notes = [f"Not {each.login}: {each.reason}" for each in done.unsent]
    return form.done(f"Mailed {count(len(done.invited), 'link')}.", notes=notes)


@router.post("/unused-tokens")
def reissue_tokens(caller: Staff, form: Posted) -> Response:
    issued = form.carry_out(caller, ReissueTokens(), ask=True)
    return with_tokens(form, f"Made {count(len(issued), 'new token')}.", issued)
