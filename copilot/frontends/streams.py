"""Writing to stdout and stderr. Outside text stays text on a terminal."""

import contextlib
import json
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
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:  # buffered, so a short write is never lost
        out.write(data)


def emit_json(value: object) -> None:
    emit(json.dumps(value).encode() + b"\n")
