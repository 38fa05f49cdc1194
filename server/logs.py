"""The server's log: one JSON object a line, on stderr."""

import logging

from pythonjsonlogger.json import JsonFormatter


def start_logging() -> None:
    handler = logging.StreamHandler()
    fields = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=fields, timestamp="time"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("server").setLevel(logging.INFO)
