import json
import re

import pytest

from tests.support.live_agents import Steered, answer

TYPES = {"object": [dict], "array": [list], "string": [str], "integer": [int], "number": [int, float]}
TYPES |= {"boolean": [bool], "null": [type(None)]}


def resolve(document, reference):
    for part in reference.removeprefix("#/").split("/"):
        document = document[part]
    return document


def fits(document, schema, value):
    """Stricter than JSON Schema in one way: a field that the description lacks doesn't fit."""
    if schema is True:  # anything, as the settings of a turn are
        return True
    if "$ref" in schema:
        return fits(document, resolve(document, schema["$ref"]), value)
    if "anyOf" in schema:
        return any(fits(document, choice, value) for choice in schema["anyOf"])
    if type(value) not in TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, list):
        shapes = schema.get("prefixItems") or [schema["items"]] * len(value)
        return all(fits(document, shape, item) for shape, item in zip(shapes, value, strict=True))
    if isinstance(value, dict):
        shapes = {key: schema.get("properties", {}).get(key, schema.get("additionalProperties")) for key in value}
        complete = set(schema.get("required", ())) <= set(value)
        return complete and all(shape and fits(document, shape, value[key]) for key, shape in shapes.items())
    return True


def test_no_reference_dangles(shared):
    references = set(re.findall(r'"\$ref": "([^"]+)"', json.dumps(shared.document)))
    assert len(references) > 20
    assert all(resolve(shared.document, reference) for reference in references)


@pytest.mark.parametrize("game", ["adx-one-day", "adx-two-day"])
def test_a_real_game_fits_the_description(shared, game):
    document, shapes = shared.document, shared.document["x-games"][game]
    shared.create(game, game, games=1)
    agent = Steered(shared, game, competition=game)
    run = shared.start(game)
    answers = []
    while not agent.ended:
        news = agent.exchange(answers, wait=5)
        answers = [answer(turn, 50) for turn in news["turns"]]  # high enough to win, which fills the reports
        assert fits(document, {"$ref": "#/components/schemas/News"}, news)
        for turn, given in zip(news["turns"], answers, strict=True):
            assert fits(document, shapes["observation"], turn["observation"])
            assert fits(document, {"$ref": "#/components/schemas/Answer"}, given)
            assert not fits(document, shapes["action"], answer(turn, "high")["action"])
    assert agent.faults() == []
    assert fits(document, {"$ref": "#/components/schemas/RunDetail"}, shared.ended(run))
