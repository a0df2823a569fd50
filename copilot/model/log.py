"""`--log`: requests, replies and the host's errors as JSON Lines, without keys."""

import os
import time
from typing import Any

from copilot import __version__
from copilot.errors import UsageError
from copilot.events import Json
from copilot.folders import private_opener
from copilot.model.protocol import Request
from copilot.model.secrecy import without_keys
from copilot.model.target import Target
from copilot.text import json_line


class Log:
    def __init__(self, path: str, target: Target) -> None:
        self._path, self._target = os.path.abspath(os.path.expanduser(path)), target
        self._last = Request([], [])
        self.write("start", {"version": __version__, "target": target._asdict() | {"headers": list(target.headers)}})

    def request(self, request: Request) -> None:
        """Only what is new is written, or the file would grow with the square of the steps."""
        earlier = self._last.messages
        repeated = len(earlier) if request.messages[: len(earlier)] == earlier else 0
        record = request._asdict() | {"repeated_messages": repeated, "messages": request.messages[repeated:]}
        if request.tools == self._last.tools:
            del record["tools"]
        self._last = request
        self.write("request", record)

    def write(self, kind: str, fields: Json) -> None:
        record = {"type": kind, "time": round(time.time(), 3), **self._cleaned(fields)}
        try:
            with open(self._path, "ab", opener=private_opener) as file:
                file.write(json_line(record))
        except OSError as error:
            raise UsageError(f"Cannot write the log {self._path}: {error.strerror}. Check --log.") from None

    def _cleaned(self, value: Any) -> Any:
        match value:
            case str() if value.startswith("data:image/"):
                return f"[an image of {len(value):,} characters]"
            case str():
                return without_keys(value, self._target)
            case dict():
                return {name: self._cleaned(item) for name, item in value.items()}
            case list() | tuple():
                return list(map(self._cleaned, value))
        return value
