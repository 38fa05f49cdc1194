"""Which sample agents there are, and which of them fill empty seats."""

from importlib.resources import files
from itertools import cycle, islice

import sample_agents as samples
from agent_sdk import Agent, UsageError
from agent_sdk.agents.inspection import mismatch
from agent_sdk.core.game import Game, Terms
from agent_sdk.games.registry import kind_named

# Empty seats go to those that can play the game, in this order.
HOUSE_BOTS: tuple[type[Agent], ...] = (
    samples.RandomBidder,
    samples.Truthful,
    samples.Shading,
    samples.QualitySeeker,
    samples.OneDayRandomBidder,
    samples.OneDayTruthful,
    samples.OneDayShading,
    samples.Plain,
    samples.NDayRandomBidder,
    samples.Careful,
    samples.RandomPlayer,
    samples.TitForTat,
    samples.Proportional,
    samples.Satisficing,
    samples.FictitiousPlay,
    samples.Grim,
    samples.Exp3,
    samples.QLearner,
    samples.Constant,
)

# The planner thinks too long to fill seats by default.
SAMPLES: tuple[type[Agent], ...] = (*HOUSE_BOTS, samples.Planner)


def samples_named(name: str) -> list[type[Agent]]:
    """One name may stand for an agent in each of several games."""
    return [agent for agent in SAMPLES if agent.name == name]


def samples_for(terms: Terms) -> list[type[Agent]]:
    return [agent for agent in SAMPLES if not mismatch(agent, terms)]


def sample_for(name: str, terms: Terms) -> type[Agent]:
    for agent in samples_named(name):
        if issubclass(agent, kind_named(terms.kind).agent_type):
            if refusal := mismatch(agent, terms):
                raise UsageError(refusal)
            return agent
    able = ", ".join(agent.name for agent in samples_for(terms))
    raise UsageError(f"the sample agent {name} can't play {terms.id}; those that can are {able}")


def house_bots(game: Game, count: int) -> list[type[Agent]]:
    return list(islice(cycle(bot for bot in HOUSE_BOTS if not mismatch(bot, game.terms)), max(0, count)))


def starter(game: Game) -> str:
    file = "matrix/starter.py" if game.kind == "matrix" else f"adx/starters/{game.kind[4:].replace('-', '_')}.py"
    return files("sample_agents").joinpath(file).read_text(encoding="utf-8")
