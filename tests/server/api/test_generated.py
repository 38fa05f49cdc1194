"""Schemathesis makes requests from the OpenAPI description, valid and not. None may get a 5xx."""

import os
from collections import Counter
from importlib.resources import files

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from sample_agents.adx.two_day import Truthful
from server.sandbox.archive import pack
from tests.support.live_agents import Steered, playing
from tests.support.servers import ADMIN_TOKEN, server_thread

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "5"))
AGENT = files("sample_agents.adx.starters").joinpath("two_day.py").read_bytes()

schemathesis.serializer.alias("application/zip", "application/octet-stream")


@pytest.fixture
def filled(tmp_path):
    """A server with a finished run and a submission. `.known` has values that get a request past its look-ups."""
    with server_thread(tmp_path / "data", workers=1) as course:
        course.create(games=1)
        course.create("u", entry="upload", games=1)
        course.ann = course.entrant("ann")
        course.entrant("bo")
        with playing(course.url, course.ann, Truthful):
            run = course.run()
        course.call("POST", "/competitions/u/submissions", course.ann, content=pack({"agent.py": AGENT}))
        course.known = {"run_id": run["id"], "game_id": 1, "version": 1, "login": "bo"}
        course.known["agent_id"] = course.get("/me", course.ann)["id"]
        yield course


def aim(course, case):
    """Point a request at things that exist. Made-up names alone would get little but 404s."""
    known = course.known | {"name": "u" if "/submissions" in case.path else "c"}
    case.path_parameters = {key: known.get(key, value) for key, value in case.path_parameters.items()}
    if "login" in (case.query or {}):
        case.query["login"] = "ann"
    if isinstance(case.body, dict):
        if "connection" in case.body:
            case.body |= {"connection": Steered(course, "ann", token=course.ann).connection, "wait": 0}  # no long poll
        if "game" in case.body:
            case.body["game"] = "adx-two-day"


def send_examples(course, operation):
    """Gives the count of each status."""
    statuses = Counter()
    described = operation.definition.raw
    own, other = (ADMIN_TOKEN, course.ann) if "staff" in described["tags"] else (course.ann, ADMIN_TOKEN)
    # Where all that a route takes is free text or bytes, no request breaks the description.
    typed = any(each["schema"].get("type") == "integer" for each in described.get("parameters", ()))
    breakable = typed or "application/json" in described.get("requestBody", {}).get("content", ())

    for mode in GenerationMode if breakable else [GenerationMode.POSITIVE]:

        @seed(1)
        @settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, True, False]))
        def send(case, aimed):
            if aimed:
                aim(course, case)
            for token in (own, other):
                response = case.call(headers={"Authorization": f"Bearer {token}"})
                assert response.status_code < 500, f"{response.text}\n{case.as_curl_command()}"
                statuses[response.status_code] += 1

        send()
    return statuses


def test_no_generated_request_gets_a_5xx(filled, caplog):
    schema = schemathesis.openapi.from_url(f"{filled.url}/openapi.json")
    schema.config.generation.update(with_security_parameters=False)
    succeeded, statuses = set(), Counter()
    operations = [result.ok() for result in schema.get_all_operations()]
    # Last come those that remove what the others aim at.
    for operation in sorted(
        operations, key=lambda each: each.method.upper() == "DELETE" and "/connections/" not in each.path
    ):
        found = send_examples(filled, operation)
        filled.request("POST", "/competitions/c/cancel")  # a generated run may be 100,000 games long
        statuses += found
        if min(found) < 300:
            succeeded.add(operation.label)
    print(f"{statuses.total()} requests: {dict(statuses)}; {len(succeeded)} routes gave a 2xx")
    assert len(succeeded) >= 28
    assert "Traceback" not in caplog.text
