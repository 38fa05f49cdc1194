"""What a sample of a deal's games says about the whole deal."""

import numpy as np
import pytest

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.standings import Identity
from server.play.practice.sampling import OWN, practice_plan, sampled_deals

FIELD = [Identity(str(at), str(at), baseline=at == 5) for at in range(40)]
SKILL = np.linspace(0, 39, 40)


def deals(games):
    game = named_game("adx-two-day")
    return list(sampled_deals(practice_plan(game, len(FIELD), games, 1), FIELD))


def means(deal):
    """Each score is the agent's skill and the hand's worth, so the true mean is the skill plus 450."""
    games = [*deal.own, *deal.whole, *deal.sample]
    return deal.means(
        {game.number: [SKILL[at] + 100 * hand for hand, at in enumerate(game.positions)] for game in games}
    )


def test_the_student_and_the_baseline_hold_every_hand_and_the_rest_is_a_sample():
    deal = deals(10)[0]
    for at in (OWN, 5):
        held = [game.positions.index(at) for game in (*deal.own, *deal.whole) if at in game.positions]
        assert sorted(held) == list(range(10))
    assert len(deal.sample) == 10
    assert len(deal.own) + len(deal.whole) + deal.weight * len(deal.sample) == pytest.approx(40)


def test_the_students_mean_is_exact_and_the_others_are_right_on_average():
    table = np.array([means(deal) for deal in deals(3000)])
    assert table[:, OWN] == pytest.approx(450)
    assert table.mean(axis=0) == pytest.approx(SKILL + 450, abs=1.5)
