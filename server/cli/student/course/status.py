"""Sending a submission, and putting verdicts and an entrant's status into words."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_sdk.agents.faults import Fault
from agent_sdk.client.http import Client, competition_path
from agent_sdk.core.game import Terms, adapter
from agent_sdk.core.story import Section
from agent_sdk.core.text import count
from sample_agents._house import sample_for
from server.cli.terminal import output
from server.cli.terminal.lineup import find_file
from server.sandbox.archive import MAX_BYTES, gather, pack

_TRIAL_SECONDS = 300


def _files(reference: str, terms: Terms) -> tuple[dict[str, bytes], str]:
    """What to send, and the agent within it. The student's code isn't run here."""
    file = find_file(reference)
    if file is None:
        sample = sample_for(reference, terms).__name__
        return {"agent.py": f"from sample_agents import {sample}\n".encode()}, f"agent.py:{sample}"
    suffix = f":{file.class_name}" if file.class_name else ""
    if Path(reference.removesuffix(suffix)).is_dir():
        return gather(file.path.parent), file.path.name + suffix
    with file.path.open("rb") as source:
        return {file.path.name: source.read(MAX_BYTES + 1)}, file.path.name + suffix


def upload(client: Client, competition: dict[str, Any], reference: str) -> dict[str, Any]:
    files, main = _files(reference, Terms(**competition["game"]))
    archive, path = pack(files), f"{competition_path(competition['name'])}/submissions"
    output.notice(f"Sending {count(len(files), 'file')} to {competition['name']} for its trial games.")
    headers = {"Content-Type": "application/zip"}
    submission = client.call("POST", path, params={"main": main}, content=archive, headers=headers)
    deadline = time.monotonic() + _TRIAL_SECONDS
    while submission["verdict"] == "pending" and time.monotonic() < deadline:
        time.sleep(1)
        submission = client.get(f"{path}/{submission['version']}")
    return dict(submission)


def fault_text(fault: dict[str, Any] | None) -> str:
    return str(adapter(Fault).validate_python(fault)) if fault else ""


def _explanation(item: dict[str, Any]) -> Iterator[str]:
    if item["fault"]:
        yield fault_text(item["fault"])
        if item["fault"]["traceback"]:
            yield item["fault"]["traceback"].rstrip()
    if item["output"]:
        yield f"It printed:\n{item['output'].rstrip()}"


def verdict_lines(submission: dict[str, Any], competition: dict[str, Any]) -> Iterator[str]:
    version = f"Version {submission['version']}"
    if submission["verdict"] == "accepted":
        due = output.when(competition["next_run"])
        at = f", at {due}" if due else ""
        yield f"{version} ({submission['name']}) is accepted. It plays from the next run on{at}."
    elif submission["verdict"] == "pending":
        yield f"{version} is stored, and still waits for its trial. `arena status` will show the verdict."
    else:
        yield f"{version} is rejected. Any version that was playing still does."
        yield from _explanation(submission)
        if submission["fault"]["message"].startswith(("ModuleNotFoundError", "FileNotFoundError")):
            yield "To send your own modules or data along, submit a folder that holds them and agent.py."


def status_parts(status: dict[str, Any]) -> Iterator[Section | str]:
    competition, standing, run = status["competition"], status["standing"], status["run"]
    times = {"Next run": competition["next_run"], "Deadline": competition["deadline"]}
    dates = "".join(f" {label}: {output.when(moment)}." for label, moment in times.items() if moment)
    yield f"{competition['name']} ({competition['game']['id']}, {competition['entry']}).{dates}"
    if standing:
        played = f", version {status['version_played']}" if status["version_played"] else ""
        yield (
            f"Run {run['id']}{played}: rank {standing['rank']} of {status['entrants']}, mean {standing['mean']:,.2f}, "
            f"{count(standing['games'], 'game')}, {count(standing['faults'], 'fault')}.\n"
        )
    else:
        yield f"You were not in run {run['id']}, the latest.\n" if run else "There has been no run yet.\n"
    if competition["entry"] == "upload":
        rows = [
            [
                each["version"],
                each["name"],
                output.when(each["submitted_at"]),
                "playing" if each["playing"] else each["verdict"],
                fault_text(each["fault"]),
            ]
            for each in status["versions"]
        ]
        notes = [] if rows else ["None yet. Send one with `arena submit AGENT`."]
        yield Section("Versions", ["Version", "Agent", "Submitted", "Verdict", ""], rows, notes)
    distinct: dict[str, dict[str, Any]] = {}
    for item in status["feedback"]:
        distinct.setdefault(fault_text(item["fault"]), item)
    for item in distinct.values():
        hint = [f"To debug it: arena replay {item['game']} --agent YOUR_AGENT --pdb"] if item["fault"] else []
        yield Section(f"Game {item['game']}", notes=[*_explanation(item), *hint])
