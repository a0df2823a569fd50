"""Writing to stdout and stderr. Outside text stays text on a terminal."""

import contextlib
import json
import os
import select
import sys

from copilot.text import printable


def tell(text: str) -> None:
    """Say something on stderr. Losing that stream is no reason to stop."""
    with contextlib.suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def emit(data: bytes) -> None:
    if sys.stdout.isatty():
        data = printable(data.decode(errors="surrogateescape")).encode()
    sys.stdout.flush()
    unwritten = memoryview(data)
    while unwritten:
        try:
            unwritten = unwritten[os.write(sys.stdout.fileno(), unwritten) :]
        except BlockingIOError:  # another program on this pipe has set it not to block, as Node.js does
            select.select([], [sys.stdout], [])


def emit_json(value: object) -> None:
    emit(json.dumps(value).encode() + b"\n")
