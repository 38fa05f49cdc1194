"""From files as a student sent them to the files that play."""

import unicodedata
from collections.abc import Mapping

from agent_sdk.agents.finding import MAIN, choose_agent, is_python, listing, split_class, what_to_send
from agent_sdk.core.errors import UsageError
from agent_sdk.core.text import show
from server.sandbox.archive import BadArchive

_SEARCHED_BYTES = 200_000  # the code is searched once for each accented name


def _as_typed(files: Mapping[str, bytes]) -> dict[str, str]:
    """Each file's name as code would spell it. macOS stores é as e and an accent, and opens either; Linux doesn't."""
    code = b"\n".join(data for name, data in files.items() if is_python(name))[:_SEARCHED_BYTES]
    parts = {part for name in files for part in name.split("/")}
    typed = {part: unicodedata.normalize("NFC", part) for part in parts}
    changed = {old: new for old, new in typed.items() if new not in parts}
    # A name that was pasted into the code is spelled as it is stored.
    changed = {old: new for old, new in changed.items() if old.encode(errors="replace") not in code}
    return {name: "/".join(changed.get(part, part) for part in name.split("/")) for name in files}


def main_from(typed: str) -> str:
    """The `main` for `arrange`, from a class's name, or from FILE or FILE:Class as commands and messages write it."""
    if not typed or typed.isidentifier():
        return f"{MAIN}:{typed}"
    file, class_name = split_class(typed)
    if not is_python(file):
        raise UsageError(f"{show(typed)} is not a class's name; write it as MyAgent, or as my_agent.py:MyAgent")
    return f"{file}:{class_name or ''}"


def arrange(files: Mapping[str, bytes], main: str = MAIN) -> tuple[dict[str, bytes], str]:
    """The files without the folders around them, and the agent as FILE or FILE:Class.

    `agent.py` is the default of `main`, so it stands for whichever file is the agent.
    """
    file, _, class_name = main.rpartition(":") if ":" in main else (main, "", "")
    if class_name and not class_name.isidentifier():
        raise BadArchive(f"{show(class_name)} is not a class's name")
    while file not in files and len({name.partition("/")[0] for name in files}) == 1 and "/" in min(files):
        files = {name.partition("/")[2]: data for name, data in files.items()}
    if file == MAIN:
        try:
            file = choose_agent(files, class_name or None)
        except UsageError as error:
            raise BadArchive(str(error)) from None
    elif file not in files:
        raise BadArchive(f"the submission has no file {show(file)}: it holds {listing(files)}; name one of those")
    elif not is_python(file):
        raise BadArchive(f"{show(file)} is not a Python file; {what_to_send([file])}")
    if ":" in file:
        raise BadArchive(f"the agent's own file can't have a colon in its name; rename {show(file)}")
    names = _as_typed(files)
    return {names[name]: data for name, data in files.items()}, names[file] + (f":{class_name}" if class_name else "")
