"""What a policy is: a feature of a turn that the loop knows nothing about. Each lives for one turn."""

from collections.abc import Generator, Sequence
from typing import Any

from copilot.agent.messages import Call, UserMessage
from copilot.events import Event, Json, Status, ToolResult
from copilot.model.protocol import Reply
from copilot.named_tuple import NamedTuple


class Plan(NamedTuple):
    """What the next request allows and demands."""

    forced: str | None = None  # a tool that must be called, or `any`
    may_call: bool = True  # if not, calls of all but the forced tool are dropped
    is_last: bool = False
    reply_schema: Json | None = None  # the server holds the reply's text to this
    offers_tools: bool = True  # if not, the model is not even told of them

    def permits(self, name: str) -> bool:
        return self.may_call or name == self.forced


class Step(NamedTuple):
    """One reply, and what came of its calls."""

    plan: Plan
    calls: Sequence[Call]
    results: Sequence[ToolResult]
    truncated: bool


class GoOn(NamedTuple):
    nudge: str = ""  # what to tell the model first


class Stop(NamedTuple):
    answer: str = ""
    data: Any = None


Ruling = GoOn | Stop


class Shortfall(NamedTuple):
    """A way in which a turn did not end well."""

    status: Status
    exit_code: int
    message: str
    cut_off: bool = False


class Policy:
    """Every hook leaves things as they are. A policy overrides those that it needs, and may raise `CopilotError`."""

    shortfall: Shortfall | None = None  # read when the turn has ended

    def open(self, message: UserMessage) -> Generator[Event, None, UserMessage]:
        """The message that opens the turn."""
        yield from ()
        return message

    def plan(self, plan: Plan) -> Plan:
        return plan

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        """The reply, before it is stored and its calls are run."""
        return reply

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        """What happens after `step`. `ruling` is the opinion so far."""
        yield from ()
        return ruling
