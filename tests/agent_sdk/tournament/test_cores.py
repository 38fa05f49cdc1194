"""Which process plays a tournament's games."""

import os

from agent_sdk.agents.loader import AgentFile
from agent_sdk.games.registry import open_game
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import Contender
from agent_sdk.tournament.local_run import LocalRun
from sample_agents import RandomPlayer

GAME = open_game("prisoners-dilemma", {"rounds": 1})
PLAN = Plan.of(GAME, 2, 3, "duplicate", "0")
AGENT = """
import os, random
from agent_sdk import MatrixAgent
class Mine(MatrixAgent):
    def get_action(self):
        return {}
"""


def agent_file(folder, move):
    (folder / "agent.py").write_text(AGENT.format(move))
    return AgentFile(folder / "agent.py")


def moves(agent, **options):
    played = LocalRun(GAME, [Contender("mine", agent), Contender("random", RandomPlayer)]).play(PLAN, **options)
    return [record.actions[0][record.agents.index("mine")] for _, record in played]


def test_games_leave_this_process_only_when_workers_are_asked_for(tmp_path):
    agent = agent_file(tmp_path, f"int(os.getpid() == {os.getpid()})")
    assert (moves(agent), moves(agent, workers=2)) == ([1] * 6, [0] * 6)


def test_workers_give_the_same_games(tmp_path):
    agent = agent_file(tmp_path, "random.randrange(2)")
    assert moves(agent, workers=2) == moves(agent)


def test_a_file_that_is_edited_during_the_run_plays_as_it_was(tmp_path):
    agent = agent_file(tmp_path, 1)
    agent.load()
    agent.path.write_text(AGENT.format(0))
    assert moves(agent, workers=2) == [1] * 6
