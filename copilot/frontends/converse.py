"""`copilot` with no command: the REPL or, with no terminal to type on, `ask`."""

import os

from copilot.errors import UsageError
from copilot.frontends.options import Options


def converse(options: Options, words: list[str]) -> int:
    if not os.isatty(0):
        from copilot.frontends.script.ask import ask

        return ask(options, words)
    if not os.isatty(1):
        raise UsageError("A conversation needs a terminal for its output. In a pipeline, use `copilot ask`.")
    from copilot.frontends.terminal.start import start

    return start(options, " ".join(words))
