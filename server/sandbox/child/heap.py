"""Moving the helper's heap into huge pages.

A fork marks each page as shared, and a child's end unmarks it. The kernel does that for a huge page's 512 small ones at
once. A child that writes to one still copies only the small page.
"""

import re
import sys
from contextlib import suppress
from pathlib import Path

from server.sandbox.linux import kernel

_MADV_COLLAPSE = 25
_HUGE_PAGE = 2 * 2**20
_HEAP = re.compile(rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 +(?:\[heap\])?$", re.MULTILINE)


def use_huge_pages() -> None:
    """Only for the memory that is in use now, so what an agent allocates is still counted in small pages."""
    if sys.platform != "linux":
        return
    for first, last in _HEAP.findall(Path("/proc/self/maps").read_bytes()):
        start, end = int(first, 16), int(last, 16)
        for page in range(start + -start % _HUGE_PAGE, end - _HUGE_PAGE + 1, _HUGE_PAGE):
            with suppress(OSError):  # none of it is in use, no huge page is free, or Linux is older than 6.1
                kernel.call("madvise", page, _HUGE_PAGE, _MADV_COLLAPSE)
