"""Agents that were written for the course's own servers."""

import pytest

import agent_sdk
from agent_sdk import MatrixAgent, SealedBidAgent, simulate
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


BIDS = "    def get_bids(self): return "
LSVM = "from agent_sdk import AscendingAgent\nclass Old(AscendingAgent):\n" + BIDS
SEALED = "from agent_sdk import SealedBidAgent\nclass Old(SealedBidAgent):\n" + BIDS
MATRIX = "from agent_sdk import MatrixAgent\nclass Old(MatrixAgent):\n    def get_action(self): return "
UPDATE = "\n    def update(self): pass"


@pytest.mark.parametrize(
    ("game", "source", "line", "said"),
    [
        ("lsvm", "from agent_sdk import MyLSVMAgent", 1, "here, use AscendingAgent"),
        ("rps", "from agent_sdk import CONFIG", 1, "here, use self.get_settings() for players, days"),
        ("rps", "CONFIG['market_segment_pop']", 1, "segment.average_size"),
        ("rps", "from agent_sdk import calculate_effective_reach", 1, "here, use quality_score("),
        ("lsvm", "class Old(MyLSVMAgent): pass", 1, "here, use AscendingAgent"),
        ("gsvm", "from agent_sdk import GSVM9Agent", 1, "here, use SealedBidAgent, with --game gsvm"),
        ("lsvm", LSVM + "self.is_national_bidder()", 3, 'Here it is get_role() == "national"'),
        ("gsvm", SEALED + "self.is_national_bidder()", 3, 'Here it is get_role() == "national"'),
        ("lsvm", LSVM + "self.get_min_bids({'A'})", 3, "takes no bundle"),
        ("lsvm", LSVM + "{}\nagent_submission = Old('Ann')", 4, 'put name = "..." in its class'),
        ("lsvm", LSVM + "self.get_util_history()", 3, "get_worth(get_held())"),
        ("gsvm", SEALED + "self.get_util_history()", 3, "the utility of each round in get_history()"),
        ("rps", MATRIX + "self.get_util_history()", 3, "whose rounds each have a payoff"),
        ("lsvm", LSVM + "{}" + UPDATE, 4, "write `def update(self, round)`"),
        ("gsvm", SEALED + "{}" + UPDATE, 4, "write `def update(self, round)`"),
        ("rps", MATRIX + "0" + UPDATE, 4, "write `def update(self, round)`"),
    ],
)
def test_an_old_agent_is_told_the_line_and_what_to_write(tmp_path, game, source, line, said):
    file = tmp_path / "old.py"
    file.write_text(source)
    seats = {"lsvm": 6, "gsvm": 4, "rps": 2}[game]
    fault = simulate(game, [AgentFile(file)] * seats, games=1).records[0].faults[0]
    assert fault.where == f"old.py:{line}"
    assert said in fault.message


def test_update_is_the_student_s_own_where_no_game_calls_it():
    class Own(Plain):
        def update(self):
            pass

    assert not simulate("adx-n-day", [Own], games=1, settings={"players": 1}).records[0].faults


def test_an_auction_agent_s_unused_hooks_are_warned_of(caplog):
    class Tidy(SealedBidAgent):
        def get_bids(self):
            return {}

        def get_action(self):
            return self.get_values()

        def teardown(self):
            pass

    simulate("gsvm", [Tidy] * 4, games=1)
    teardown, get_action = caplog.messages
    assert "Tidy defines teardown(), but nothing calls it. To look at a game when it is over" in teardown
    assert "what get_bids returns" in get_action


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
