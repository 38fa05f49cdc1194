import subprocess
import sys

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

from agent_sdk import MarketSegment, MatrixAgent, OneDayAgent, TwoDaysTwoCampaignsAgent, UsageError, quality_score
from agent_sdk.rl import act, gym_env, observe, parallel_env
from sample_agents import OneDayShading, Plain, RandomBidder, RandomPlayer, Shading, TitForTat

GAMES = [
    ("adx-one-day", {}, [OneDayShading] * 9),
    ("adx-two-day", {}, [RandomBidder] * 9),
    ("adx-two-day", {"players": 2, "users": 50_000, "reach_factors": [3]}, [Shading]),
    ("adx-n-day", {"days": 5, "players": 3}, [Plain] * 2),
    ("adx-n-day", {"days": 6, "players": 2, "users": 30_000}, [Plain]),
    ("prisoners-dilemma", {"rounds": 8}, [TitForTat]),
    ("costly-rps", {"rounds": 8, "information": "payoff", "noise": 0.2}, [RandomPlayer]),
    ("battle-of-the-moods", {"rounds": 8}, [RandomPlayer]),
    ("lemonade", {"rounds": 8}, [RandomPlayer] * 2),
    ("lemonade", {"rounds": 8, "information": "payoff"}, [RandomPlayer] * 2),
]
each_game = pytest.mark.parametrize(("game", "settings", "opponents"), GAMES)
USER_TYPES = [segment for segment in MarketSegment if len(segment.user_types) == 1]


@each_game
def test_pettingzoo_accepts_it(game, settings, opponents):
    parallel_api_test(parallel_env(game, settings=settings))
    parallel_seed_test(lambda: parallel_env(game, settings=settings))


@each_game
def test_gymnasium_accepts_it(game, settings, opponents):
    check_env(gym_env(game, opponents, seat=1, settings=settings), skip_render_check=True)


@each_game
def test_observations_stay_in_their_space_to_the_end(game, settings, opponents):
    env = gym_env(game, opponents, settings=settings)
    env.action_space.seed(0)
    for seed in range(10):
        env.reset(seed=seed)
        done = False
        while not done:
            seen, _, done, cut, info = env.step(env.action_space.sample())
            assert seen in env.observation_space
            assert (cut, info) == (False, {})


def test_seeds_and_later_resets_deal_other_campaigns():
    env = parallel_env("adx-two-day")
    deals = [np.array(list(env.reset(seed=seed)[0].values())).tobytes() for seed in (1, None, 2, 1, None)]
    assert len(set(deals)) == 3
    assert deals[:2] == deals[3:]


def test_matrix_rewards_and_vectors_by_hand():
    env = gym_env("prisoners-dilemma", [TitForTat], seat=1, settings={"rounds": 4})
    assert env.reset(seed=0)[0].tolist() == [0] * 6
    steps = [env.step(action) for action in (1, 1, 0, 0)]
    assert [step[1:3] for step in steps] == [(5, False), (1, False), (0, False), (3, True)]
    assert steps[0][0].tolist() == [0, 1, 1, 0, 5, 0.25]


def test_hidden_moves_stay_hidden_and_costs_count():
    env = parallel_env("kota", settings={"rounds": 2, "information": "payoff"})
    env.reset(seed=0)
    seen, rewards, *_ = env.step({"player_0": 1, "player_1": 0})
    assert rewards == {"player_0": 75, "player_1": 0}
    assert seen["player_0"].tolist() == [0, 1, 75, 0.5]


def test_a_lone_bidder_earns_both_budgets():
    """Alone it pays nothing and wins every user: about twice its reach."""
    env = gym_env("adx-two-day", [], settings={"players": 1, "reach_factors": [0.5]})
    first, _ = env.reset(seed=3)
    second, one, *_ = env.step(np.ones(9))
    _, two, done, *_ = env.step(np.ones(9))
    assert one == pytest.approx(first[9] * 10_000)
    assert second[10] == pytest.approx(quality_score(2, 1), abs=0.03)
    assert two == pytest.approx(second[9] * 10_000 * second[10])
    assert (first[8], first[10], second[8], done) == (0, 1, 1, True)
    assert first[9] * 10_000 == pytest.approx(np.dot(first[:8], [t.average_size for t in USER_TYPES]) // 2)


@pytest.mark.parametrize("game", ["adx-one-day", "adx-two-day", "lemonade"])
def test_an_agent_sees_and_does_what_a_learner_does(game):
    """The same seed and policy, once as the environment's learner and once as an agent among the opponents."""
    shown = []

    def policy(seen):
        return int(seen[-2] + 5) % 12 if game == "lemonade" else np.append(0.3 * seen[:8] + seen[9], 0.4)

    def move(self, *_):
        shown.append(observe(self).tolist())
        return act(self, policy(observe(self)))

    base = {"adx-one-day": OneDayAgent, "adx-two-day": TwoDaysTwoCampaignsAgent, "lemonade": MatrixAgent}[game]
    agent = type("Policy", (base,), {"get_action" if game == "lemonade" else "get_bid_bundle": move})
    settings = {"rounds": 5} if game == "lemonade" else {}
    everyone = parallel_env(game, settings=settings)
    others = everyone.possible_agents[1:]
    one = gym_env(game, [agent] * len(others), settings=settings)
    seen, mine, expected = everyone.reset(seed=4)[0], one.reset(seed=4)[0], []
    while everyone.agents:
        expected += [seen[name].tolist() for name in others]
        seen, rewards, *_ = everyone.step({name: policy(vector) for name, vector in seen.items()})
        mine, reward, *_ = one.step(policy(mine))
        assert reward == rewards["player_0"]
    assert shown == expected


@pytest.mark.parametrize(("game", "settings", "opponents"), GAMES)
def test_rewards_add_up_to_the_referees_score(game, settings, opponents):
    env = parallel_env(game, settings=settings)
    env.reset(seed=5)
    totals = np.zeros(len(env.agents))
    for seat, name in enumerate(env.agents):
        env.action_space(name).seed(seat)
    while env.agents:
        totals += list(env.step({name: env.action_space(name).sample() for name in env.agents})[1].values())
    assert totals.any()
    assert totals / settings.get("rounds", 1) == pytest.approx(env._episode.table.state.scores())


def test_observe_and_act_need_no_extra():
    script = """
import sys
sys.modules.update(gymnasium=None, pettingzoo=None)
from agent_sdk import OneDayAgent, UsageError, simulate
from agent_sdk.rl import act, observe, parallel_env

class Mine(OneDayAgent):
    def get_bid_bundle(self):
        return act(self, observe(self)[:9] + 0.1)

row, = simulate("adx-one-day", [Mine], games=1, seed=0, settings={"players": 1}).standings
assert row.mean > 0 and not row.faults
try:
    parallel_env("rps")
except UsageError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "need the extra `rl`" in done.stdout, done.stderr


def started(env):
    env.reset(seed=0)
    return env


def one_day():
    return started(gym_env("adx-one-day", [OneDayShading] * 9))


def step_twice(env):
    env.step(np.ones(9))
    env.step(np.ones(9))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: parallel_env("no-such-game"), "no-such-game"),
        (lambda: parallel_env("rps").step({}), r"call reset\(\)"),
        (lambda: started(parallel_env("rps")).step({"player_0": 0}), "no action for player_1"),
        (lambda: started(parallel_env("rps")).step(0), "must be a dict"),
        (lambda: gym_env("rps", [RandomPlayer]).step(0), r"call reset\(\)"),
        (lambda: gym_env("adx-two-day", [Shading]), "needs 9 opponents"),
        (lambda: gym_env("rps", [Shading]), "(?i)shading"),
        (lambda: gym_env("rps", [RandomPlayer], seat=2), "from 0 to 1"),
        (lambda: gym_env("rps", [RandomPlayer], seat=1.0), "from 0 to 1"),
        (lambda: one_day().step([0.5]), "9 numbers"),
        (lambda: one_day().step(["much"] * 9), "9 numbers"),
        (lambda: one_day().step([[1, 2], 3]), "9 numbers"),
        (lambda: step_twice(one_day()), r"call reset\(\)"),
        (lambda: observe(Shading()), "isn't in a game"),
        (lambda: act(Shading, np.ones(9)), "pass self"),
    ],
)
def test_bad_use_is_named(misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse()


def test_an_action_against_the_rules_is_a_fault():
    _, reward, _, _, info = one_day().step(np.full(9, np.nan))
    assert reward == 0
    assert "nan" in info["fault"]
    assert "7" in started(gym_env("rps", [RandomPlayer])).step(7)[4]["fault"]


def test_an_opponent_that_crashes_is_named_and_the_game_goes_on():
    class Crashing(MatrixAgent):
        def get_action(self):
            raise ValueError("oops")

    env = started(gym_env("rps", [Crashing], settings={"rounds": 2}))
    assert "oops" in env.step(0)[4]["opponent_faults"][1]
    assert env.step(0)[2]
