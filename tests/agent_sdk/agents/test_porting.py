"""Agents that were written for the course's own servers."""

import pytest

import agent_sdk
from agent_sdk import MatrixAgent, simulate
from agent_sdk.agents.loader import AgentFile
from agent_sdk.games import Chance
from agent_sdk.games.registry import named_game
from sample_agents import Plain


def test_an_old_name_says_what_it_is_here():
    with pytest.raises(ImportError, match=r"use OneDayBidBundle\(campaign_id"):
        from agent_sdk import BidBundle  # noqa: F401
    assert not hasattr(agent_sdk, "Nothing")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("import agt_server.agents", "import from agent_sdk instead"),
        ("self.get_active_campaigns()[0].uid", "Here it is id"),
        ("self.effective_reach(1, 2)", "quality_score"),
    ],
)
def test_a_fault_from_an_old_name_gives_ours(tmp_path, line, said):
    file = tmp_path / "old.py"
    file.write_text(f"import sample_agents\nclass Old(sample_agents.Plain):\n    def get_ad_bids(self): {line}")
    record = simulate("adx-n-day", [AgentFile(file)], games=1, settings={"players": 1}).records[0]
    assert said in record.faults[0].message


def test_a_hook_that_nothing_calls_is_warned_of_once(caplog):
    class Forgetful(MatrixAgent):
        def __init__(self):
            self.setup()

        def setup(self):
            self.move = 0

        def restart(self):
            self.setup()

        def get_action(self):
            return self.move

    simulate("rps", [Forgetful] * 2, games=3)
    (warning,) = caplog.messages
    assert "Forgetful defines restart(), but nothing calls it" in warning
    assert "goes in __init__" in warning


def test_a_reach_can_ignore_its_campaign_s_length():
    def offers(answer):
        game = named_game("adx-n-day", {"reach_by_length": answer, "reach_factors": [1]})
        return [each for seed in "abc" for each in game.start(Chance(seed, 10)).observe(0).offers]

    lengths = [each.end_day - each.start_day + 1 for each in offers("no")]
    assert set(lengths) == {1, 2, 3}
    assert [each.reach for each in offers("no")] == [each.market_segment.average_size for each in offers("no")]
    assert [each.reach for each in offers("yes")] == [
        each.reach * n for each, n in zip(offers("no"), lengths, strict=True)
    ]
    assert simulate("adx-n-day", [Plain] * 10, games=1).records[0].game.settings["reach_by_length"] == "yes"
