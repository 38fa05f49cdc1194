"""Pydantic's complaints, for people who have never heard of it."""

from collections.abc import Mapping
from typing import Any

_WORDS = {
    "missing": "fill this in",
    "int_parsing": "this must be a whole number",
    "int_from_float": "this must be a whole number",
    "int_parsing_size": "this number is too large",
    "float_parsing": "this must be a number, such as 2.5",
    "finite_number": "this must be a number, such as 2.5",
    "bool_parsing": "this must be yes or no",
    "greater_than": "this must be more than {gt:,.15g}",
    "greater_than_equal": "this must be {ge:,.15g} or more",
    "less_than": "this must be less than {lt:,.15g}",
    "less_than_equal": "this must be {le:,.15g} or less",
    "literal_error": "this must be {expected}",
    "string_too_long": "this can have {max_length:,} characters at most",
    "too_long": "give {max_length:,} at most",
    "too_short": "give at least {min_length:,}",
    "extra_forbidden": "there is no such field",
}


def plain_words(error: Mapping[str, Any]) -> str:
    if error["input"] in (None, "") and error["type"].endswith(("_type", "_parsing")):
        return _WORDS["missing"]
    if error["type"] in _WORDS:
        return _WORDS[error["type"]].format(**error.get("ctx", {}))
    return str(error["msg"]).removeprefix("Value error, ").replace("Input should", "this must")
