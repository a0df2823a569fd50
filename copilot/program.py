"""The process round every command: its streams, its signals, and the exit code of each kind of failure."""

import os
import sys

from copilot.errors import CopilotError, ExitCode
from copilot.failures import as_failure
from copilot.frontends import quick_start
from copilot.system import signals


def run(arguments: list[str]) -> int:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, so its number would go to the next file that we open
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    try:
        try:
            signals.raise_on_stop()
            code = _dispatch(arguments)
        except signals.Stopped as stopped:
            code = _fail(stopped.reason, arguments)
        except CopilotError as error:
            code = _fail(error, arguments)
        sys.stdout.flush()
    except signals.Stopped as stopped:
        return stopped.reason.exit_code
    except BrokenPipeError:
        return ExitCode.CLOSED_PIPE
    except OSError as error:
        return _fail(CopilotError(f"Cannot write the output: {error.strerror}."), [])
    return code


def _fail(error: CopilotError, arguments: list[str]) -> int:
    from copilot.events import Done, Status
    from copilot.frontends.script.plain import Output, conclude

    # Read from the raw arguments, since parsing them may be what failed.
    given = arguments[: arguments.index("--")] if "--" in arguments else arguments
    flags = {word.partition("=")[0] for word in given} if given[:1] != ["find"] else set()
    output = Output(*(flag in flags for flag in ("--json", "--events", "--diff", "--schema")))
    return conclude(Done(Status.ERROR, error.exit_code, error=str(error)), output)


def _dispatch(arguments: list[str]) -> int:
    try:
        if command := quick_start.recognise(arguments):
            return command()
        from copilot import cli

        return cli.dispatch(arguments)
    except BrokenPipeError:
        raise
    except Exception as error:
        raise as_failure(error) from None
