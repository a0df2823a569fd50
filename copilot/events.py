"""What a conversation tells a front end, and all that a front end knows of it."""

from collections.abc import Callable, Generator, Mapping
from enum import Enum, StrEnum, auto
from typing import Any

from copilot.cancel import CancelToken
from copilot.named_tuple import NamedTuple

Json = dict[str, Any]


class Usage(NamedTuple):
    input_tokens: int = 0  # includes the cached ones
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None: the price is unknown

    def plus(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )


class Waiting(NamedTuple):
    """Something slow has begun, or has come further."""

    label: str


class Text(NamedTuple):
    text: str


class Thinking(NamedTuple):
    text: str


class CallPiece(NamedTuple):
    """More of a tool call that is still streaming."""

    position: int
    name: str
    arguments: str


class Retry(NamedTuple):
    """The text of the reply under way is void."""

    reason: str


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json


class Outcome(Enum):
    OK = auto()
    ERROR = auto()
    DECLINED = auto()


class ToolResult(NamedTuple):
    id: str
    name: str
    outcome: Outcome
    content: str  # for the model
    summary: str  # for a person: one line, or one a file; empty if an earlier result has said it
    paths: tuple[str, ...] = ()  # the files that it shows or changes
    images: tuple[str, ...] = ()  # data URLs

    @property
    def is_error(self) -> bool:
        return self.outcome is not Outcome.OK


class Action(StrEnum):
    CREATE = auto()
    DELETE = auto()
    EDIT = auto()
    MOVE = auto()


class FileDiff(NamedTuple):
    path: str
    action: Action
    lines: list[str]  # unified hunks, with the file's own line endings
    notes: list[str]  # what the lines cannot show: a mode, a link, a move, a guessed encoding
    old_text: str | None = None  # None: there is no file, or it is not text
    new_text: str | None = None


class Proposal(NamedTuple):
    """Changes to put to the user or, as an event, changes that are written unasked."""

    files: list[FileDiff]
    warnings: list[str]
    call_ids: tuple[str, ...] = ()


class Verdict(Enum):
    APPROVED = auto()
    APPROVED_FOR_TURN = auto()  # and the rest of this turn's patches too
    PICKED = auto()  # only the hunks in `Decision.kept`
    EDITED = auto()  # ask again, about `Decision.texts`
    DECLINED = auto()
    UNANSWERED = auto()  # there was nobody to ask


class Decision(NamedTuple):
    verdict: Verdict
    reason: str = ""
    kept: frozenset[tuple[str, int]] = frozenset()  # a file's path and a hunk's index; 0 for a file that is one hunk
    texts: Mapping[str, str] = {}  # by path


Ask = Callable[[Proposal, CancelToken], Decision]
"""A front end's way to put a proposal to the user. It returns soon after the token is cancelled."""


class Notice(NamedTuple):
    text: str
    important: bool = False  # shown also to a user who has asked for quiet


class Steered(NamedTuple):
    """A message that was queued during the turn has joined the conversation."""

    text: str


class Said(NamedTuple):
    """What the user typed, in a transcript. A turn under way does not tell this."""

    text: str


class Checked(NamedTuple):
    """The user's check has run."""

    passed: bool
    verdict: str  # in words
    output: str  # its tail


class Status(StrEnum):
    OK = auto()
    ERROR = auto()
    LIMIT = auto()
    DECLINED = auto()
    CHECK_FAILED = auto()


class Done(NamedTuple):
    """The last event of a turn."""

    status: Status
    exit_code: int
    answer: str = ""
    error: str | None = None
    data: Any = None
    session: str | None = None
    steps: int = 0
    changed: tuple[str, ...] = ()
    diff: bytes | None = None
    usage: Usage = Usage()
    interrupted: bool = False
    cut_off: bool = False  # at the model's output limit


Event = (
    Waiting | Text | Thinking | CallPiece | Retry | ToolCall | ToolResult | Proposal | Notice | Steered | Checked | Done
)
Events = Generator[Event, None, None]
