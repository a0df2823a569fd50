"""What the rest of the program knows of a model."""

from collections.abc import Generator
from enum import StrEnum, auto
from typing import Protocol

from copilot.cancel import CancelToken
from copilot.errors import CopilotError, ExitCode
from copilot.events import Event, Json, Usage
from copilot.named_tuple import NamedTuple

# The choices of a request beside a tool's name.
AUTO, ANY, NONE = "auto", "any", "none"

_MAX_REPLY_ROOM = 32_000


def reply_room(window: int) -> int:
    """The tokens of a window that a request must leave free for the reply."""
    return min(window // 5, _MAX_REPLY_ROOM)


class Traits(NamedTuple):
    window: int
    priced: bool = False
    forces_tools: bool = True  # whether `tool_choice` can make it call one
    strict_tools: bool = False
    needs_tools: bool = False  # a history with calls is refused without their tools
    sees_images: bool = True
    writes_envelopes: bool = False
    embedded: bool = False


class Request(NamedTuple):
    messages: list[Json]  # in the form of OpenAI's Chat Completions; one that was sent is never changed in place
    tools: list[Json]
    tool_choice: str = AUTO
    reply_schema: Json | None = None  # the server holds the reply's text to this JSON Schema
    session: str = ""  # the same for requests that extend one another, so that a service can route them to one cache


class RawCall(NamedTuple):
    """A call as the model wrote it. Any part may be empty or wrong."""

    id: str
    name: str
    arguments: str
    private: Json = {}  # noqa: RUF012


class Reply(NamedTuple):
    text: str
    calls: list[RawCall]
    private: Json  # message fields that go back to this model alone
    truncated: bool
    usage: Usage


class ErrorKind(StrEnum):
    RETRYABLE = auto()
    OVERFLOW = auto()  # too many tokens for the model's window
    TOO_LARGE = auto()  # too large for some other limit, which says nothing about the window
    IMAGE_REFUSED = auto()
    CANNOT_FORCE = auto()
    USAGE = auto()
    FATAL = auto()


class ModelError(CopilotError):
    def __init__(self, message: str, kind: ErrorKind = ErrorKind.FATAL, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind, self.wait = kind, wait
        self.exit_code = ExitCode.USAGE if kind is ErrorKind.USAGE else ExitCode.FAILED


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def known_traits(self) -> Traits | None:
        """The traits, once they have been fetched."""

    def start(self) -> None:
        """Begin to get ready, without waiting and without failing."""

    def fetch_traits(self, cancel: CancelToken) -> Traits:
        """The first call may take seconds, as it can start a host and load weights."""

    def stream(self, request: Request, cancel: CancelToken) -> Generator[Event, None, Reply]:
        """One reply, after any retries. Cancelling, or closing the generator, closes the provider's stream."""
