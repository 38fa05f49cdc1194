"""What a practice's sample of games says about the whole field."""

import numpy as np
import pytest

from agent_sdk.games.registry import named_game
from agent_sdk.tournament.standings import Identity
from server.play.practice.answer import answer_from, own_margin
from server.play.practice.sampling import OWN, Sample, dealer_for

BASELINE = 5
FIELD = [Identity(str(at), str(at), baseline=at == BASELINE) for at in range(40)]
SKILL = np.linspace(0, 39, 40)


def sets(game, number, size):
    dealer = dealer_for(named_game(game), FIELD, "1")
    return [dealer.deal(size) for _ in range(number)]


def samples(dealt):
    """A score is the agent's skill and 100 for each seat before its own. The student takes 39 from each opponent."""
    scores = {
        game.number: [
            SKILL[at] + 100 * seat - 39 * (at != OWN and OWN in game.positions)
            for seat, at in enumerate(game.positions)
        ]
        for batch in (*dealt.own, *dealt.others)
        for game in batch
    }
    return dealt.samples(scores)


@pytest.mark.parametrize("game", ["adx-two-day", "prisoners-dilemma"])
def test_no_batch_has_a_deal_twice_and_no_two_sets_share_one(game):
    seen = set()
    for dealt in sets(game, 5, 4):
        batches = [[each.seed for each in batch] for batch in (*dealt.own, *dealt.others)]
        assert all(len(set(seeds)) == len(seeds) for seeds in batches)
        deals = set().union(*batches)
        assert seen.isdisjoint(deals)
        assert len(deals) == dealt.deals == 4
        seen |= deals


def test_a_table_stays_together_and_the_baseline_holds_the_students_hands():
    dealt = next(each for each in sets("adx-two-day", 9, 10) if BASELINE not in each.own[0][0].positions)
    (own,), in_its_place = dealt.own, dealt.others[-1]
    assert len({frozenset(game.positions) for game in own}) == 1
    assert sorted(game.positions.index(OWN) for game in own) == list(range(10))
    assert [(game.seed, [at or BASELINE for at in game.positions]) for game in own] == [
        (game.seed, list(game.positions)) for game in in_its_place
    ]


@pytest.mark.parametrize(("game", "size", "seats", "met"), [("adx-two-day", 10, 450, 9), ("rps", 2, 50, 1)])
def test_each_mean_is_on_average_that_of_a_run(game, size, seats, met):
    """In a run, a classmate has the student at `met` of its 39 tables."""
    table = np.array([sample.means for dealt in sets(game, 400, size) for sample in samples(dealt)])
    assert table[:, OWN] == pytest.approx(seats)
    errors = np.nanmean(table, axis=0)[1:] - (SKILL + seats - met)[1:]
    assert (errors.mean(), errors) == (pytest.approx(0, abs=1), pytest.approx(0, abs=8))


def test_the_margin_is_over_samples_and_one_large_sample_among_small_ones_gives_none():
    def of(games, *means):
        return [Sample(np.array([mean]), count) for mean, count in zip(means, games, strict=True)]

    # The differences are 1, 2 and 6: a variance of 7, and t is 4.303.
    assert own_margin(of([10] * 3, 11.0, 22, 36), of([10] * 3, 10.0, 20, 30)) == pytest.approx(6.572, abs=0.001)
    assert own_margin(of([1, 1, 10], 1.0, 2, 6), None) is None


def test_classmates_that_a_short_practice_never_met_may_rank_anywhere():
    answer = answer_from(FIELD, [Sample(np.array([9.0, 1, 2, *[np.nan] * 37]), 1)] * 3, None, {})
    assert (answer.lead, answer.rank_low, answer.rank_high) == (7, 1, 38)
