"""Opening the REPL, with a prompt on the screen before the slow imports."""

from copilot.frontends.options import Options
from copilot.frontends.terminal.greeting import greeting


def start(options: Options, first_message: str) -> int:
    with greeting(options.settings, options.root):
        from copilot.frontends.terminal.repl import Repl
    Repl(options).run(first_message)
    return 0
