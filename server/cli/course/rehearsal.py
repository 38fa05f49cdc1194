"""Playing a lab's starter and baselines on this machine, and judging the starter by the rubric."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from agent_sdk.core.errors import ArenaError
from agent_sdk.core.game import Game
from agent_sdk.core.seeding import run_seed
from agent_sdk.core.text import count
from agent_sdk.referee.turns import TimeLimits
from agent_sdk.tournament.dealing import Plan
from agent_sdk.tournament.field import Contender
from agent_sdk.tournament.local_run import LocalRun
from agent_sdk.tournament.ranges import spread_of
from agent_sdk.tournament.standings import Tally, fault_counts
from server.cli.terminal import lineup
from server.cli.terminal.bundle import Bundle, extracted
from server.course.competitions import default_limits
from server.course_folder.reading import Lab, Mistake
from server.results.baselines import results_from
from server.sandbox.archive import unpack
from server.wire.materials import STARTER_FILE
from server.wire.rubric import Played, Result, read_rubric

_GAMES = {"tables": 60, "round-robin": 5}
_SEED = 0
_STARTER = "starter"


@dataclass
class Rehearsal:
    games: int = 0
    agents: list[dict[str, Any]] = field(default_factory=list)
    starter: dict[str, Any] | None = None
    """What the rubric gives it."""
    mistakes: list[Mistake] = field(default_factory=list)


def _contenders(lab: Lab, game: Game, mistakes: list[Mistake]) -> dict[str, Contender]:
    """By their keys in the lab. Each has only the files that a server or a student would get."""
    bundles = {f"baselines.{name}": Bundle(unpack(it.archive), it.main) for name, it in lab.baselines.items()}
    if lab.starter:
        beside = (lab.handout.files if lab.handout else {}) | lab.files
        bundles = {_STARTER: Bundle(beside | {STARTER_FILE: lab.starter.encode()}, STARTER_FILE)} | bundles
    found = {}
    for key, bundle in bundles.items():
        try:
            agent = lineup.NamedAgent(key, extracted(bundle), bundle).imported()
            if agent.fault:
                mistakes.append(lab.mistake(key, f"it can't start: {agent.fault}"))
            else:
                found[key] = replace(agent.as_contender(game.terms), name=key.removeprefix("baselines."))
        except ArenaError as error:
            mistakes.append(lab.mistake(key, str(error)))
    return found


def _marks(rubric_text: str, result: Result) -> dict[str, Any]:
    rubric, parts = read_rubric(rubric_text), list[dict[str, Any]]()
    for part in rubric.parts:
        points, reason = part.judge(result) if isinstance(part, Played) else (None, "marked by staff")
        parts.append({"name": part.name, "points": points, "out_of": part.points, "reason": reason})
    return {"points": round(sum(part["points"] or 0 for part in parts), 6), "out_of": rubric.out_of, "parts": parts}


def _local_run(lab: Lab, game: Game, own: list[Contender]) -> LocalRun:
    """Bots stand in for the class."""
    everyone = lineup.filled(game, own) if game.format == "tables" else [*own, *lineup.opposition(game, [])]
    limits = default_limits(game).model_copy(update=lab.request.limits.model_dump(exclude_unset=True))
    spares = lineup.bots(game, game.players - 1)
    if lab.request.entry == "live":
        return LocalRun(game, everyone, spares, limits.turn_seconds, scores_only=True)
    times = TimeLimits(limits.cpu_seconds, limits.wall_seconds)
    return LocalRun(game, everyone, spares, limits.wall_seconds, times, scores_only=True)


def rehearse(lab: Lab, game: Game, games: int | None) -> Rehearsal:
    done = Rehearsal()
    if not (own := _contenders(lab, game, done.mistakes)):
        return done
    keys, run = list(own), _local_run(lab, game, list(own.values()))
    everyone = [
        each._replace(baseline=at < len(keys) and keys[at] != _STARTER) for at, each in enumerate(run.identities())
    ]
    plan = Plan.of(game, len(everyone), games or _GAMES[game.format], "duplicate", run_seed(_SEED))
    tally, first_faults, faulty_games = Tally(plan, everyone), dict[int, str](), Counter[int]()
    for fixture, record in run.play(plan):
        tally.add(fixture.positions, record.scores, fault_counts(record))
        faulty_games.update({fixture.positions[fault.seat] for fault in record.faults})
        for fault in record.faults:
            first_faults.setdefault(fixture.positions[fault.seat], str(fault))
    rows = {row.id: row for row in tally.standings()}
    standings = [rows[each.id] for each in everyone]
    done.games = len(plan)
    for at, (key, row) in enumerate(zip(keys, standings, strict=False)):
        done.agents.append({"key": key, "mean": row.mean, "rank": row.rank, "games": row.games, "faults": row.faults})
        if at in first_faults:
            words = f"it had a fault in {count(faulty_games[at], 'game')}; the first: {first_faults[at]}"
            done.mistakes.append(lab.mistake(key, words))
    if lab.rubric and _STARTER in own:
        results = results_from(standings, spread_of(*tally.leads_by_deal()))
        done.starter = _marks(lab.rubric, results[everyone[0].id])
    return done
