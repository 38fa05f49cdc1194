import pytest

from agent_sdk import UsageError, simulate
from agent_sdk.agents.loader import AgentFile
from agent_sdk.agents.samples import house_bots, sample_for, starter
from agent_sdk.games.registry import catalogue, named_game
from sample_agents import OneDayTruthful, QualitySeeker, Shading, Truthful


@pytest.mark.parametrize("game_id", catalogue())
def test_the_starter_and_the_house_bots_play_without_a_fault(game_id, tmp_path):
    game = named_game(game_id)
    (tmp_path / "agent.py").write_text(starter(game), encoding="utf-8")
    agents = [AgentFile.find(str(tmp_path)).load(), *house_bots(game, game.players)]
    records = simulate(game_id, agents, games=1, seed=1).records
    assert records
    assert [fault for record in records for fault in record.faults] == []


def test_a_name_stands_for_the_agent_that_plays_the_game():
    one_day, two_day = named_game("adx-one-day"), named_game("adx-two-day")
    assert (sample_for("truthful", one_day), sample_for("truthful", two_day)) == (OneDayTruthful, Truthful)
    with pytest.raises(UsageError, match="quality-seeker can't play adx-one-day; those that can are random"):
        sample_for("quality-seeker", one_day)


@pytest.mark.parametrize(("agent", "share"), [(Truthful, 1), (Shading, 0.7)])
def test_bids_are_a_share_of_what_an_impression_is_worth(agent, share):
    (record,) = simulate("adx-two-day", [agent], games=1, seed=1, settings={"players": 1}).records
    for (bundle,), day in zip(record.actions, record.outcomes["days"], strict=True):
        campaign = day["seats"][0]["campaign"]
        assert bundle["bid_entries"][0]["bid"] == pytest.approx(share * campaign["budget"] / campaign["reach"])


def test_the_quality_seeker_overdelivers_on_day_one():
    records = simulate("adx-two-day", [QualitySeeker, *[Shading] * 9], games=30, seed=1).records
    days = [record.outcomes["days"][0]["seats"][record.agents.index("quality-seeker")] for record in records]
    assert min(day["quality"] for day in days) > 1
