"""Each ready-made lab's rubric tells its unchanged starter from a good agent, in a small class of varied agents."""

import runpy
import tomllib
from functools import partial
from importlib.resources import files

import pytest

import sample_agents as samples
from agent_sdk import (
    Agent,
    AscendingAgent,
    MatrixAgent,
    OneDayAgent,
    OneDayBidBundle,
    SealedBidAgent,
    SimpleBidEntry,
    TwoDaysBidBundle,
    TwoDaysTwoCampaignsAgent,
)
from agent_sdk.games.registry import open_game
from agent_sdk.tournament.field import as_contenders
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.ranges import spread_of
from agent_sdk.tournament.simulate import Simulation
from server.wire.rubric import Gap, KeepsUp, Result, read_rubric

FOLDER = files("server") / "course_folder" / "ready_made"
LABS = tomllib.loads((FOLDER / "course.toml").read_text())["labs"]


class TwoStrikes(MatrixAgent):
    def get_action(self):
        return int(sum(each.opponent_action for each in self.history) >= 2)


class Share(SealedBidAgent):
    def __init__(self, share):
        self.share = share

    def get_bids(self):
        return {good: self.share * value for good, value in self.get_values().items()}


class UpTo(AscendingAgent):
    def __init__(self, share):
        self.share = share

    def get_bids(self):
        values, held = self.get_values(), self.get_held()
        bids = self.get_min_bids().items()
        return {good: bid for good, bid in bids if good not in held and bid < self.share * values[good]}


class Frugal(OneDayAgent):
    def get_bid_bundle(self):
        campaign = self.get_campaign()
        limit = 0.55 * campaign.budget
        return OneDayBidBundle(campaign.id, limit, [SimpleBidEntry(campaign.market_segment, 0.75, limit)])


class QualityFirst(TwoDaysTwoCampaignsAgent):
    def get_bid_bundle(self, day):
        campaign = self.get_second_campaign() or self.get_first_campaign()
        bid, limit = (share * campaign.budget for share in ((1, 0.9) if day == 1 else (0.65, 0.5)))
        entry = SimpleBidEntry(campaign.market_segment, bid / campaign.reach, limit)
        return TwoDaysBidBundle(day, campaign.id, limit, [entry])


def shares(agent, *each):
    return [partial(agent, share) for share in each]


MATRIX_CLASS = [*[samples.TitForTat, samples.Grim] * 2, *shares(samples.Constant, 0, 1), samples.Satisficing]

# The games or passes to play, a good agent, and the classmates.
CLASSES = {
    "lab1": (3, TwoStrikes, MATRIX_CLASS),
    "lab2": (3, samples.TitForTat, [*MATRIX_CLASS, samples.RandomPlayer]),
    "lab3": (32, partial(Share, 0.72), [samples.SealedRandom, *shares(Share, 0.6, 0.8, 0.9)]),
    "lab4": (120, samples.Cautious, [samples.Straightforward, *shares(UpTo, 0.7, 1)]),
    "lab5": (1000, Frugal, [samples.OneDayRandomBidder, *shares(samples.OneDayShading, 0.5, 0.6, 0.7, 0.9, 1)]),
    "lab6": (
        1000,
        QualityFirst,
        [samples.QualitySeeker, samples.RandomBidder, *shares(samples.Shading, 0.6, 0.7, 0.8, 1, 1.2)],
    ),
    "lab7": (100, samples.Careful, [samples.NDayRandomBidder, samples.Plain, samples.Careful] * 2),
}


def agent_in(path):
    found = runpy.run_path(str(FOLDER / path), run_name="lab").values()
    [agent] = [
        each for each in found if isinstance(each, type) and issubclass(each, Agent) and each.__module__ == "lab"
    ]
    return agent


def play(lab, students, games):
    """Each agent's result by its name, with margins that are paired over deals as the server's are."""
    agents = students | {name: agent_in(path) for name, path in lab["baselines"].items()}
    game, at = open_game(lab["game"], lab.get("settings")), list(agents).index
    run = LocalRun(game, as_contenders(agents, game), scores_only=True)
    simulation = Simulation(run, games, "duplicate", seed=1, opponents=None)
    for _ in simulation.play(workers=1):
        pass
    rows = {row.name: row for row in simulation.tally.standings()}
    margins = spread_of(*simulation.tally.leads_by_deal()).gaps

    def gaps(name):
        return {it: Gap(rows[name].mean - rows[it].mean, margins[at(name), at(it)]) for it in lab["baselines"]}

    return {name: Result(row.mean, row.lead, row.rank, row.faults, gaps(name)) for name, row in rows.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", LABS)
def test_a_good_agent_gets_full_marks_and_the_starter_only_those_for_having_no_fault(name):
    lab, (games, good, classmates) = LABS[name], CLASSES[name]
    rubric = read_rubric((FOLDER / lab["rubric"]).read_text())
    students = {"unchanged": agent_in(lab["starter"]), "good": good}
    results = play(lab, students | {f"classmate-{n}": each for n, each in enumerate(classmates)}, games)

    assert not any(result.faults for result in results.values())
    assert rubric.out_of == 10
    assert [part.judge(results["unchanged"]).points for part in rubric.parts] == [2, 0, 0]
    assert [part.judge(results["good"]).points for part in rubric.parts] == [2, 4, 4]
    # A real final has narrower margins, so the good agent must keep up without their help.
    [part] = [part for part in rubric.parts if isinstance(part, KeepsUp)]
    assert results["good"].gaps[part.baseline].difference >= -part.within
