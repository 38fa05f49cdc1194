"""Comparing agents and sweeping their parameters."""

import csv
import random
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from agent_sdk import MatrixAgent, OneDayAgent, OneDayBidBundle, SimpleBidEntry, UsageError, compare, simulate


class Bidder(OneDayAgent):
    def __init__(self, bid=None):
        self.bid = bid

    def get_bid_bundle(self):
        c = self.get_campaign()
        bid = random.random() * np.random.random() if self.bid is None else self.bid
        return OneDayBidBundle(c.id, c.budget, [SimpleBidEntry(c.market_segment, bid, c.budget)])


class Always(MatrixAgent):
    def __init__(self, option):
        self.option = option

    def get_action(self):
        return self.option


COOPERATE, DEFECT = partial(Always, 0), partial(Always, 1)
SMALL = {"games": 12, "seed": 1, "settings": {"players": 3}}


def test_an_agent_differs_from_itself_by_exactly_0():
    result = compare("adx-one-day", Bidder, Bidder, [Bidder] * 4, **SMALL)
    assert (result.difference, result.margin, result.verdict) == (0, 0, "too close to call")
    assert (result.games, result.faults) == (12, (0, 0))
    assert result.means[0] > 0


def test_the_difference_is_second_less_first():
    # Cooperating earns 3 and 0 against this field, and defecting 5 and 1.
    field = [COOPERATE, DEFECT]
    result = compare("prisoners-dilemma", COOPERATE, DEFECT, field, games=2)
    assert (result.means, result.difference, result.verdict) == ((1.5, 3), 1.5, "the second is better")
    result = compare("prisoners-dilemma", DEFECT, COOPERATE, field, games=2)
    assert (result.difference, result.verdict) == (-1.5, "the first is better")
    result = compare("prisoners-dilemma", DEFECT, COOPERATE, field, games=1)
    assert (result.margin, result.verdict) == (None, "too few games to tell")


def test_a_wrong_field_is_refused():
    with pytest.raises(UsageError, match="Always"):
        compare("adx-one-day", Bidder, DEFECT, [Bidder] * 2, **SMALL)
    with pytest.raises(UsageError, match="3"):
        compare("adx-one-day", Bidder, Bidder, [Bidder], **SMALL)


def test_rows_hold_every_score(tmp_path):
    results = simulate("adx-one-day", [partial(Bidder, bid=bid) for bid in (0.2, 0.5, 0.9)], **SMALL)
    results.to_csv(tmp_path / "games.csv")
    rows = list(csv.DictReader((tmp_path / "games.csv").read_text().splitlines()))
    assert {row["agent"] for row in rows} == {"Bidder(bid=0.2)", "Bidder(bid=0.5)", "Bidder(bid=0.9)"}
    for standing in results.standings:
        scores = [float(row["score"]) for row in rows if row["agent"] == standing.name]
        assert (len(scores), np.mean(scores)) == (12, pytest.approx(standing.mean))


NOTEBOOK = """
import random
from functools import partial
from agent_sdk import *
class Mine(OneDayAgent):
    def __init__(self, share=1): self.share = share * self.rng.random()
    def get_bid_bundle(self):
        c = self.get_campaign()
        return OneDayBidBundle(c.id, c.budget, [SimpleBidEntry(c.market_segment, self.share * random.random(), 1e4)])
field = {"class": Mine, "partial": partial(Mine, 0.5), "lambda": lambda: Mine(2)}
options = dict(games=30, seed=1, settings={"players": 3})
one, two = (simulate("adx-one-day", field, workers=n, **options) for n in (1, 2))
pair = [compare("adx-one-day", Mine, field["lambda"], field, workers=n, **options) for n in (1, 2)]
print(one == two, pair[0] == pair[1], sorted((row.name, row.faults) for row in two.standings))
"""


def test_workers_give_identical_results_for_agents_defined_in_main(tmp_path):
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == "True True [('class', 0), ('lambda', 0), ('partial', 0)]\n", done.stderr
