"""Opening the REPL, with a banner and a prompt on the screen before the slow imports."""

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
        _print_escapes("\n› ")  # the terminal echoes what is typed meanwhile, and keeps it for the editor
        try:
            from copilot.frontends.terminal.repl import Repl

            _print_escapes("\r\x1b[A")  # the editor draws over the early prompt
            repl = Repl(options)
        except BaseException:
            _print_escapes("\r\x1b[J")
            raise
    return repl.run(first_message)


def _print_escapes(text: str) -> None:
    if not is_dumb():
        print(text, end="", flush=True)
