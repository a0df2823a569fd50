"""Any exception as a message, so that none ends in a traceback."""

import os

from copilot.errors import CopilotError
from copilot.text import one_line


def cause_of(error: Exception) -> str:
    """The system's words for its own errors, without their number and path."""
    return getattr(error, "strerror", None) or str(error)


def as_failure(error: Exception) -> CopilotError:
    """What to tell the user of an exception that nothing else has dealt with."""
    if isinstance(error, CopilotError):
        return error
    if isinstance(error, OSError):
        where = f": {error.filename}" if error.filename else ""
        return CopilotError(f"{cause_of(error)}{where}.")
    import traceback

    places = [
        f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)
    ]
    fault = one_line(f"{type(error).__name__}: {error}")
    return CopilotError(f"This is a bug in copilot. Please report it: {fault} (at {', '.join(places[-3:])}).")
