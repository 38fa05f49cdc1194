"""Who may call each route and page. A new one fails here until it is put in a list."""

import re
from contextlib import ExitStack

import pytest
from fastapi.routing import iter_route_contexts

from server.app import create_app
from tests.server.api.test_refusals import refusal
from tests.server.web.support.visitors import Visitor, form_key, text
from tests.support.servers import ADMIN_TOKEN

# Written out, not read from the routes' tags, which a route with the wrong guard would also get wrong.
# "Staff" are instructors and TAs.
ROUTES = {
    "public": """ask_for_link ask_for_login_code
        health metrics get_leaderboard list_competitions get_competition list_runs get_run get_agent""",
    "any token": """get_me list_libraries list_games get_market get_game get_practice get_practice_game
        get_pooled_market get_materials get_game_file get_attached_file list_computers remove_computer""",
    "student or instructor": """stop_practice submit_practice download_practice""",
    "owner or staff": """get_submission get_status list_practices get_review""",
    "owner or instructor": """download_submission submit revert_to_submission practise""",
    "entrant": """connect disconnect exchange_turns""",
    "staff": """start_run get_failing extend list_extensions reset_token enter_marks get_writeup""",
    "instructor": """create_competition change_competition cancel_runs freeze unfreeze get_gradebook
        fill_column get_code download_code get_draft_grades set_grade release_grades
        attach_materials add_baseline list_baselines remove_baseline
        rerun get_run_setup apply_course dump_course
        invite list_letters reissue_tokens list_orphans erase remove_competition
        get_log list_people add_person import_people change_person change_role revoke_token back_up prune_games
        get_jobs get_job download_backup
        unlink_campus_account change_address estimate
        show_lms register_lms remove_lms link_lms_course sync_lms_roster match_lms_learners send_lms_grades""",
}
# By the handler's module and name.
PAGES = {
    "public": """results.standings.home results.standings.leaderboard_page results.standings.embedded_leaderboard
        results.standings.rules_page results.standings.runs_page results.standings.run_page
        results.standings.standings_csv results.standings.overall_csv results.standings.leaders_chart
        results.standings.history_chart results.agents.agent_page results.agents.agent_chart
        sign_in.sessions.sign_in_page sign_in.sessions.sign_in sign_in.sessions.sign_out sign_in.oidc.go_to_provider
        sign_in.oidc.come_back sign_in.invitation.invitation_page sign_in.invitation.accept_invitation
        sign_in.lti.public_keys sign_in.lti.begin_launch sign_in.lti.check_launch sign_in.lti.finish_launch
        sign_in.invitation.ask_for_new_link forms.pages.result forms.pages.question forms.pages.own_token""",
    "any token": """student.own_page student.entry_page results.games.game_page results.games.game_chart
        materials.materials_page materials.download_material materials.download_attached_file
        sign_in.device_tokens.computers_page sign_in.device_tokens.confirm_code sign_in.device_tokens.remove_computer
        results.market.pooled_page results.market.pooled_file results.market.pooled_chart
        results.market.market_page results.market.market_file results.market.market_chart forms.pages.attachment
        practices.practice_page practices.practice_game_page practices.practice_game_chart""",
    "student or instructor": """practices.download_practice practices.stop_practice practices.submit_practice
        student.download_played""",
    "owner or staff": """results.review.review_page results.review.review_chart""",
    "owner or instructor": """student.upload student.revert student.download_version practices.practise""",
    "staff": """staff.overview.overview staff.runs.runs_page staff.runs.start_run
        staff.entrants.entrants_page staff.entrants.extend staff.entrants.entry_page
        staff.marking.marking_page staff.marking.enter_marks staff.marking.writeup_page
        staff.people.people_page staff.person.person_page staff.person.reset_token""",
    "instructor": """staff.overview.prune_games staff.overview.back_up staff.overview.download_backup
        staff.course_folder.apply_course
        staff.lms.lms_page staff.lms.register_lms staff.lms.remove_lms staff.lms.link_lms_course staff.lms.check_lms
        staff.lms.sync_lms_roster staff.lms.match_lms_learners staff.lms.send_lms_grades
        staff.materials.attaching_page staff.materials.attach_materials staff.materials.remove_material
        staff.settings.new_page staff.settings.create_competition staff.settings.settings_page
        staff.settings.change_competition staff.settings.copy_competition staff.settings.remove_competition
        staff.runs.start_final staff.runs.unfreeze staff.runs.run_page staff.runs.cancel staff.runs.freeze
        staff.runs.start_unranked staff.runs.rerun staff.baselines.add_baseline staff.baselines.remove_baseline
        staff.grading.grades_page staff.grading.download_gradebook staff.grading.fill_column
        staff.grading.download_code staff.grading.find_same_code
        staff.grading.release_grades staff.grading.set_grade staff.runs.give_up_final
        staff.people.import_people staff.people.add_person staff.people.invite staff.people.reissue_tokens
        staff.person.revoke_token staff.person.change_role staff.person.move staff.person.withdraw
        staff.person.reinstate staff.person.erase staff.person.unlink staff.person.change_address""",
}
WHO = {
    "public": {"stranger", "student", "another student", "ta", "instructor"},
    "any token": {"student", "another student", "ta", "instructor"},
    "student or instructor": {"student", "another student", "instructor"},
    "owner or staff": {"student", "ta", "instructor"},
    "owner or instructor": {"student", "instructor"},
    "entrant": {"student", "another student"},
    "staff": {"ta", "instructor"},
    "instructor": {"instructor"},
}
"""Everyone but the student asks for bo's things, with `login`."""


def audiences(lists):
    return {name: audience for audience, names in lists.items() for name in names.split()}


def address(path, audience):
    """Staff routes get a competition that doesn't exist, since they would play it or delete it."""
    values = {"name": "other" if audience in ("staff", "instructor") else "c", "chart": "means"}
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], "99"), path)


def whose(who):
    return {} if who == "student" else {"login": "bo"}


def why_not(who, audience):
    if who == "ta":
        return "your role is TA"
    return "entrant's token" if audience == "entrant" else "staff token"


@pytest.fixture(scope="module")
def routes(shared):
    paths = shared.document["paths"]
    return {each["operationId"]: (method, path) for path in paths for method, each in paths[path].items()}


@pytest.fixture(scope="module")
def served(shared):
    return [route for route in iter_route_contexts(create_app(shared.arena).routes) if route.methods]


@pytest.fixture(scope="module")
def pages(served):
    named = {f"{route.endpoint.__module__}.{route.name}": route for route in served}
    return {name.removeprefix("server.web."): route for name, route in named.items() if name.startswith("server.web.")}


@pytest.fixture(scope="module")
def tokens(shared):
    shared.entrant("bo")
    return [
        ("student", shared.ann),
        ("another student", shared.ann),
        ("ta", shared.entrant("tia", staff=True, role="ta")),
        ("instructor", shared.entrant("prof", staff=True)),
        ("instructor", ADMIN_TOKEN),
    ]


@pytest.fixture(scope="module")
def visitors(shared, tokens):
    with ExitStack() as stack:
        yield [(who, token, stack.enter_context(Visitor(shared.url))) for who, token in [("stranger", None), *tokens]]


def test_every_route_and_page_is_listed(routes, pages, served):
    assert set(routes) == set(audiences(ROUTES))
    assert set(pages) == set(audiences(PAGES))
    listed = [*(path for _, path in routes.values()), *(page.path_format for page in pages.values()), "/openapi.json"]
    assert sorted(route.path_format for route in served) == sorted(listed)


@pytest.mark.parametrize(("name", "audience"), audiences(ROUTES).items())
def test_who_may_call(shared, routes, tokens, name, audience):
    method, path = routes[name]

    def call(token, **query):
        return shared.request(method, shared.url + address(path, audience), token, json={}, params=query)

    def let_in(response):
        return response.status_code in (200, 201, 202, 204, 404, 409, 422)

    if audience == "public":
        assert let_in(call(None))
    else:
        assert "needs a token" in refusal(call(None), 401)
        assert "unknown" in refusal(call(shared.ann[:-1]), 401)
    for who, token in tokens:
        if who in WHO[audience]:
            assert let_in(call(token, **whose(who))), who
        else:
            assert why_not(who, audience) in refusal(call(token, **whose(who)), 403), who


@pytest.mark.parametrize(("name", "audience"), audiences(PAGES).items())
def test_who_may_visit(pages, visitors, name, audience):
    method, path = max(pages[name].methods), address(pages[name].path_format, audience)
    for who, token, visitor in visitors:
        if token and "arena_session" not in visitor.cookies:
            assert visitor.sign_in(token).is_success
        if method == "GET":
            response = visitor.get(path, params=whose(who))
        elif audience == "public" and name != "sign_in.sessions.sign_out":
            response = visitor.post(path, data={"form_key": form_key(visitor.get("/sign-in"))})
        else:
            response = visitor.send_form(path, {"files": ("agent.py", b"")}, **whose(who))
        turned_away = response.url.path == "/sign-in" and audience != "public"
        if who in WHO[audience]:
            assert response.status_code not in (403, 405, 500), (who, text(response))
            assert not turned_away, who
        elif who == "stranger":
            assert turned_away
        else:
            assert (response.status_code, why_not(who, audience).lower() in text(response).lower()) == (403, True), who


def test_a_draft_answers_as_a_name_that_does_not_exist(shared, served):
    shared.create("lab1"), shared.create("lab2", opens="never")
    named = [route for route in served if "{name}" in route.path_format]
    with Visitor(shared.url) as stranger, Visitor(shared.url) as student:
        student.sign_in(shared.ann)
        student.headers["Authorization"] = f"Bearer {shared.ann}"

        def answer(visitor, route, name):
            path = re.sub(r"\{\w+\}", "1", route.path_format.replace("{name}", name))
            form = {"form_key": visitor.key or ""} if "api/" not in path and "POST" in route.methods else None
            got = visitor.request(min(route.methods), path, data=form)
            return got.status_code, got.url.path.replace(name, "NAME"), text(got).replace(name, "NAME")

        for visitor in (stranger, student):
            for route in named:
                assert answer(visitor, route, "lab2") == answer(visitor, route, "lab3"), route.path_format
    assert len(named) > 50
