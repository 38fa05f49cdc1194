"""Whether a review's advice holds: each suggested change is made, and the agent plays afresh against the same class.

python -m benchmarks.rankings.review [FRESH_GAMES]
"""

import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from agent_sdk import SimpleBidEntry, TwoDaysBidBundle, TwoDaysTwoCampaignsAgent
from agent_sdk.core.agent import AgentFactory
from agent_sdk.core.documents.hindsight import PastGame
from agent_sdk.core.figures.intervals import margin_of
from agent_sdk.core.seeding import run_seed
from agent_sdk.games.registry import named_game
from agent_sdk.referee.record import Record
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import Contender
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.review import review_games

CLASS = 24
REVIEWED_GAMES = 1000
STYLES = ("share of worth", "flat bid", "limit by reach", "each user type", "random", "pushes small campaigns")
GAME = named_game("adx-two-day")


@dataclass(frozen=True)
class Habits:
    style: str
    bids: tuple[float, float]
    limits: tuple[float, float]


class Student(TwoDaysTwoCampaignsAgent):
    def __init__(self, habits: Habits) -> None:
        self.habits = habits

    def get_bid_bundle(self, day: int) -> TwoDaysBidBundle:
        campaign, style = self.get_second_campaign() or self.get_first_campaign(), self.habits.style
        bid = self.habits.bids[day - 1] * (1 if style == "flat bid" else campaign.budget / campaign.reach)
        limit = self.habits.limits[day - 1] * (campaign.reach if style == "limit by reach" else campaign.budget)
        if style == "random":
            bid *= self.rng.uniform(0.6, 1.4)
        if style == "pushes small campaigns" and campaign.reach < 600:
            bid *= 1.3
        segment = campaign.market_segment
        parts = segment.user_types if style == "each user type" else [segment]
        entries = [SimpleBidEntry(it, bid, limit * it.average_size / segment.average_size) for it in parts]
        return TwoDaysBidBundle(day, campaign.id, limit, entries)


def the_class() -> list[Habits]:
    chance = random.Random(1)

    def pair(low: float, high: float) -> tuple[float, float]:
        return chance.uniform(low, high), chance.uniform(low, high)

    return [Habits(STYLES[place % len(STYLES)], pair(0.45, 1.3), pair(0.35, 1.2)) for place in range(CLASS)]


def advised(habits: Habits, day: int, bids: float, limits: float) -> Habits:
    def on_that_day(values: tuple[float, float], factor: float) -> tuple[float, float]:
        return (values[0] * factor, values[1]) if day == 1 else (values[0], values[1] * factor)

    return replace(habits, bids=on_that_day(habits.bids, bids), limits=on_that_day(habits.limits, limits))


def play(own: Habits, rivals: list[Habits], games: int, seed: int) -> Iterator[tuple[int, Record, int]]:
    """The deal, the record and the seat of each of its games."""
    factories: list[AgentFactory] = [partial(Student, each) for each in (own, *rivals)]
    plan = Plan.of(GAME, len(factories), games, "duplicate", run_seed(seed))
    run = LocalRun(GAME, [Contender("student", each) for each in factories])
    for fixture, record in run.play(each for each in plan if 0 in each.positions):
        yield plan.deal_of(fixture), record, fixture.positions.index(0)


def by_deal(own: Habits, rivals: list[Habits], games: int, seed: int) -> list[float]:
    scores = defaultdict(list)
    for deal, record, seat in play(own, rivals, games, seed):
        scores[deal].append(record.scores[seat])
    return [statistics.fmean(each) for each in scores.values()]


@dataclass(frozen=True)
class Checked:
    day: int
    gain: float
    margin: float
    fresh: float
    fresh_margin: float


def check(place: int, fresh_games: int) -> tuple[list[Checked], float]:
    """One agent's suggestions, and the CPU seconds of its review."""
    rivals = the_class()
    own = rivals.pop(place)
    games = [
        (deal, PastGame(record.seed, record.actions, record.outcomes, seat))
        for deal, record, seat in play(own, rivals, REVIEWED_GAMES, place)
    ]
    began = time.process_time()
    suggestions = review_games(GAME, games).suggestions
    seconds, checked = time.process_time() - began, []
    before = by_deal(own, rivals, fresh_games, 1000 + place) if suggestions else []
    for it in suggestions:
        after = by_deal(
            advised(own, it["day"], it["bid_factor"], it["limit_factor"]), rivals, fresh_games, 1000 + place
        )
        gains = [new - old for new, old in zip(after, before, strict=True)]
        checked.append(
            found := Checked(it["day"], it["gain"], it["margin"], statistics.fmean(gains), margin_of(gains) or 0)
        )
        print(
            f"{place:2} {own.style:23} day {found.day}, {it['words']:36} {found.gain:+5.0f} ± {found.margin:2.0f}; "
            f"afresh {found.fresh:+5.0f} ± {found.fresh_margin:2.0f}",
            flush=True,
        )
    return checked, seconds


def main(fresh_games: int = 3000) -> None:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(check, fresh_games=fresh_games), range(CLASS)))
    print(f"\n{sum(bool(each) for each, _ in results)} of {CLASS} agents got a suggestion")
    for day in (1, 2):
        found = [each for checked, _ in results for each in checked if each.day == day]
        misses = [(abs(it.gain - it.fresh), it) for it in found]
        print(
            f"Day {day}: {len(found)} suggestions; {sum(it.fresh > 0 for it in found)} gained, "
            f"{sum(it.fresh > it.fresh_margin for it in found)} clearly; "
            f"{sum(miss <= it.margin for miss, it in misses)} intervals hold the fresh figure, and "
            f"{sum(miss**2 <= it.margin**2 + it.fresh_margin**2 for miss, it in misses)} allowing for its own margin"
        )
    seconds = [each for _, each in results]
    print(f"CPU for {REVIEWED_GAMES:,} games: {statistics.median(seconds):.1f} s, and at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
