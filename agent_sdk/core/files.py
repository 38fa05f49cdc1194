"""Reading the text files that users bring."""

from pathlib import Path

from agent_sdk.core.errors import UsageError


def decode(data: bytes, filename: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{filename}:{line}: the file is not UTF-8 text; save it as UTF-8") from None


def read_text(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"can't read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit / 1e6:g} MB")
    return decode(data, path.name)
