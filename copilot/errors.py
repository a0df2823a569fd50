"""Failures that end in a message and never in a traceback."""

from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    LIMIT = 3
    DECLINED = 4
    CHECK_FAILED = 5
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class CopilotError(Exception):
    """Something the user is told about, with its cure."""

    exit_code: int = ExitCode.FAILED


class UsageError(CopilotError):
    """Wrong usage, settings or input."""

    exit_code = ExitCode.USAGE


class Refusal(CopilotError):
    """A request that a tool will not carry out. The model is told why, and the turn goes on."""


class WriteFailed(Refusal):
    """An approved change that the disk did not take."""


class Interrupted(CopilotError):
    """The user or a signal stopped the work."""

    def __init__(self, message: str = "Interrupted.", exit_code: int = ExitCode.INTERRUPTED) -> None:
        super().__init__(message)
        self.exit_code = exit_code
