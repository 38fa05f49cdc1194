"""The files that `arena submit` sends."""

from pathlib import Path

from agent_sdk.agents.samples import sample_for
from agent_sdk.core.game import Terms
from server.cli.terminal.lineup import find_file
from server.sandbox.archive import MAX_BYTES, gather


def files_to_send(reference: str, terms: Terms) -> tuple[dict[str, bytes], str]:
    """What to send, and the agent within it. The student's code isn't run here."""
    file = find_file(reference)
    if file is None:
        sample = sample_for(reference, terms)
        module = "sample_agents" if sample.__module__.startswith("sample_agents.") else sample.__module__
        return {"agent.py": f"from {module} import {sample.__name__}\n".encode()}, f"agent.py:{sample.__name__}"
    suffix = f":{file.class_name}" if file.class_name else ""
    if Path(reference.removesuffix(suffix)).is_dir():
        return gather(file.path.parent), file.path.name + suffix
    with file.path.open("rb") as source:
        return {file.path.name: source.read(MAX_BYTES + 1)}, file.path.name + suffix
