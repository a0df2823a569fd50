"""The entry point of `copilot`, `repo-copilot` and `python -m copilot`."""

import _signal  # type: ignore[import-not-found]
import gc
import os
import sys


def main() -> None:
    # Held back until there is a handler, or an early Ctrl-C would end in a traceback. `signal` is slower to import.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP))
    # Imports make many objects and no garbage; collecting during them is a tenth of the start-up time.
    gc.set_threshold(200_000)
    from copilot.module_finder import ModuleFinder

    sys.meta_path.insert(0, ModuleFinder())
    from copilot.program import run

    # All is flushed by now. Tearing down the interpreter is slow, and would wait for abandoned tool threads.
    os._exit(run(sys.argv[1:]))


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `python -m` put the project there, and nothing may be imported from it
    main()
