"""Who may call each route. A new route fails here until it is put in a list."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from server.app import create_app
from tests.server.api.test_refusals import refusal
from tests.support.servers import ADMIN_TOKEN

# Written out, not read from the routes' tags, which a route with the wrong guard would also get wrong.
ROUTES = {
    "public": """ask_for_link
        health metrics get_leaderboard list_competitions get_competition list_runs get_run get_agent""",
    "any token": """get_me list_libraries list_games get_market get_game
        get_practice stop_practice submit_practice download_practice get_practice_game""",
    "owner or staff": """get_submission download_submission get_status submit revert_to_submission
        practise list_practices""",
    "entrant": """connect disconnect exchange_turns""",
    "staff": """create_competition change_competition start_run cancel_runs freeze unfreeze get_failing get_gradebook
        fill_column get_code download_code
        add_baseline list_baselines remove_baseline
        extend list_extensions rerun get_run_setup
        invite list_letters reissue_tokens list_orphans erase remove_competition
        get_log list_people add_person import_people change_person reset_token revoke_token back_up prune_games
        get_jobs get_job download_backup
        estimate""",
}
AUDIENCES = {name: audience for audience, names in ROUTES.items() for name in names.split()}


@pytest.fixture(scope="module")
def routes(shared):
    paths = shared.document["paths"]
    return {each["operationId"]: (method, path) for path in paths for method, each in paths[path].items()}


@pytest.fixture(scope="module")
def assistant(shared):
    shared.entrant("bo")
    return shared.entrant("ta", staff=True)


def test_every_route_is_listed(shared, routes):
    assert set(routes) == set(AUDIENCES)
    served = {route.path_format for route in iter_route_contexts(create_app(shared.arena).routes)}
    assert {path for path in served if path.startswith("/api")} == set(shared.document["paths"]) - {
        "/health",
        "/metrics",
    }


@pytest.mark.parametrize("name", AUDIENCES)
def test_who_may_call(shared, routes, assistant, name):
    (method, path), audience = routes[name], AUDIENCES[name]
    url = shared.url + re.sub(r"\{\w+\}", "99", path.replace("{name}", "c"))

    def call(token, **query):
        return shared.request(method, url, token, json={}, params=query)

    def let_in(response):
        return response.status_code in (200, 201, 202, 204, 404, 409, 422)

    if audience == "public":
        assert let_in(call(None))
        return
    assert "needs a token" in refusal(call(None), 401)
    assert "unknown" in refusal(call(shared.ann[:-1]), 401)
    if audience == "staff":
        assert "staff token" in refusal(call(shared.ann), 403)
    else:
        assert let_in(call(shared.ann))
    if audience == "owner or staff":
        refusal(call(shared.ann, login="bo"), 403)
    for token in (ADMIN_TOKEN, assistant):
        if audience == "entrant":
            assert "entrant's token" in refusal(call(token), 403)
        else:
            assert let_in(call(token, login="bo"))
