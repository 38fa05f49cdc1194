"""Time and disk of a default upload run of every game: `python -m benchmarks.hosted.games [GAME...]`. Linux only."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from agent_sdk.agents.samples import house_bots
from agent_sdk.games.registry import catalogue, named_game
from server.sandbox.archive import pack
from tests.support.servers import server_process


def upload_of(bot, number):
    code = f"import {bot.__module__} as own\nclass Mine(own.{bot.__name__}):\n    name = 'agent-{number}'\n"
    return pack({"agent.py": code.encode()})


def disk_bytes(course):
    return len(course.request("POST", "/backup").content)


def measure(course, game_id, tokens, opponents):
    game = named_game(game_id)
    size = {"opponents": opponents} if game.format == "round-robin" else {}
    course.create(game_id, game_id, entry="upload", **size)

    def submit(number, token, bot):
        sent = course.call("POST", f"/competitions/{game_id}/submissions", token, content=upload_of(bot, number))
        assert sent["verdict"] == "accepted", sent

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(submit, range(len(tokens)), tokens, cycle(house_bots(game, 9))))
    before, start = disk_bytes(course), time.perf_counter()
    run_id = course.start(game_id)
    while (run := course.get(f"/runs/{run_id}"))["status"] in ("queued", "running"):
        time.sleep(0.5)
    seconds, grown = time.perf_counter() - start, disk_bytes(course) - before
    faults = sum(row["faults"] for row in run["standings"])
    print(f"{game_id}: {run['status']}, {run['total']:,} games, {seconds:.0f} s, {grown / 1e6:.1f} MB, {faults} faults")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(catalogue()))
    parser.add_argument("--entrants", type=int, default=60)
    parser.add_argument("--opponents", type=int, help="in a round robin; all by default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder, "data")) as course:
        tokens = [course.entrant(f"student-{number}") for number in range(options.entrants)]
        for game_id in options.games:
            measure(course, game_id, tokens, options.opponents)


if __name__ == "__main__":
    main()
