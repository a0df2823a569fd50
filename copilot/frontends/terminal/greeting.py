"""The banner, and a prompt that takes keys while the editor is still loading."""

import contextlib
import os
import termios
from collections.abc import Iterator
from pathlib import Path

from copilot import __version__
from copilot.config import Settings
from copilot.text import printable


@contextlib.contextmanager
def greeting(settings: Settings, root: Path) -> Iterator[None]:
    """The terminal echoes what is typed meanwhile, and keeps it for the editor to read."""
    place = str(root).replace(f"{Path.home()}/", "~/", 1)
    print(printable(" · ".join(filter(None, [f"copilot {__version__}", settings.model, place]))), flush=True)
    if os.environ.get("TERM") == "dumb":
        yield
        return
    saved = termios.tcgetattr(0)
    mode = list(saved)
    mode[0] &= ~termios.ICRNL  # the editor tells Enter from a new line
    termios.tcsetattr(0, termios.TCSANOW, mode)
    try:
        print("\n› ", end="", flush=True)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, saved)
        print("\r\x1b[K\x1b[A", end="", flush=True)
