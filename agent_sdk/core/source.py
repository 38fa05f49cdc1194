"""Compiling a user's Python file."""

import codecs
from types import CodeType


def compile_source(source: bytes, path: str) -> CodeType:
    """Python's own error for a file with null bytes names neither the file nor the usual cause."""
    # PowerShell's `>` writes UTF-16, as does Notepad's choice "Unicode".
    is_utf16 = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_utf16 or b"\0" in source:
        cause = "is saved as UTF-16, which Python can't read" if is_utf16 else "is not plain text"
        line = 1 if is_utf16 else source.partition(b"\0")[0].count(b"\n") + 1
        raise SyntaxError(f"this file {cause}; in your editor, save it with the encoding UTF-8", (path, line, 0, None))
    return compile(source, path, "exec", dont_inherit=True)
