"""Letting an agent print any text, wherever the output goes."""

import codecs
import io
import sys


def replace_unencodable_output() -> None:
    """From now on, a character that stdout's code page lacks is printed as `?`, and raises nothing.

    Windows gives redirected output such a code page. Python's stderr never raises.
    """
    stream = sys.stdout
    if (
        isinstance(stream, io.TextIOWrapper)
        and stream.errors in ("strict", "surrogateescape")
        and not stream.closed
        and codecs.lookup(stream.encoding).name != "utf-8"
    ):
        stream.reconfigure(errors="replace")
