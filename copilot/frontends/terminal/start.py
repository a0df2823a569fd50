"""Opening the REPL, with a banner and a prompt on the screen before the slow imports."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from copilot import __version__
from copilot.frontends.options import Options
from copilot.frontends.terminal.canvas import is_dumb
from copilot.system import terminal
from copilot.text import printable


def start(options: Options, first_message: str) -> int:
    place = str(options.root).replace(f"{Path.home()}/", "~/", 1)
    print(printable(" · ".join(filter(None, [f"copilot {__version__}", options.settings.model, place]))), flush=True)
    with terminal.keeping_enter(0):
        with contextlib.nullcontext() if is_dumb() else _early_prompt():
            from copilot.frontends.terminal.repl import Repl
        repl = Repl(options)
    return repl.run(first_message)


@contextlib.contextmanager
def _early_prompt() -> Iterator[None]:
    """The terminal echoes what is typed meanwhile, and keeps it for the editor to read."""
    try:
        print("\n› ", end="", flush=True)
        yield
    finally:
        print("\r\x1b[K\x1b[A", end="", flush=True)
