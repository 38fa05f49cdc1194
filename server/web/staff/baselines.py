"""The forms that add and remove a competition's baselines."""

from anyio import to_thread
from fastapi import APIRouter, Response

from agent_sdk.core.errors import about
from server.course.uploads import baselines
from server.course.uploads.archives import Upload
from server.store.models import Submission
from server.web.forms.form import Posted
from server.web.forms.route import FormRoute
from server.web.student import chosen_upload
from server.web.visitor import STAFF_ONLY, Staff, TheVisitor

router = APIRouter(prefix="/staff/competitions/{name}", dependencies=STAFF_ONLY, route_class=FormRoute)


@router.post("/baselines")
async def add_baseline(name: str, caller: Staff, visitor: TheVisitor, form: Posted) -> Response:
    def store() -> Submission:
        with about("files"):
            upload = Upload.read(*chosen_upload(form))
        return form.carry_out(caller, visitor.arena.adding_baseline(name, upload, form["called"][:200] or None))

    added = await visitor.arena.try_baseline(await to_thread.run_sync(store))
    notes = [str(added.fault)] if added.fault else []
    return form.done(f"The baseline is {added.verdict}.", notes=notes, good=added.verdict == "accepted")


@router.post("/baselines/remove")
def remove_baseline(name: str, caller: Staff, form: Posted) -> Response:
    removed = form.carry_out(caller, baselines.RemoveBaseline(name, form["baseline"]), ask=True)
    return form.done(f"The baseline {removed.name or removed.id} is removed.")
