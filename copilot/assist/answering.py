"""The steps of a turn that asks a question. Told of tools, a small model calls them although it has the answer."""

from collections.abc import Generator

from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Step, Stop
from copilot.assist.replies import SOME_TEXT, fitting, record
from copilot.events import Event, Text
from copilot.model.protocol import Reply

BRIEFLY = "Answer in one or two sentences from the code above, and give the value of any constant that you name."
_NOT_SHOWN = "need to look further"
_LOOK = "Use the tools to find it."
_TEXT_SCHEMA = record({"text": SOME_TEXT})


class AnswerFromCode(Policy):
    """The model gets its tools once it says that the code shown is not enough."""

    def __init__(self, *, is_partial: bool) -> None:
        """Told of that way out, it takes it too readily. So it is told only where the code shown `is_partial`."""
        self.hint = f'{BRIEFLY} Only if the code does not tell, reply "I {_NOT_SHOWN}."' if is_partial else BRIEFLY
        self._offers_tools = False

    def plan(self, plan: Plan) -> Plan:
        return plan._replace(offers_tools=self._offers_tools)

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        yield from ()
        is_stuck = isinstance(ruling, Stop) and _NOT_SHOWN in ruling.answer and not self._offers_tools
        self._offers_tools = True
        return GoOn(_LOOK) if is_stuck else ruling


class AnswerAboutAttachment(Policy):
    """Left free, a small model puts a commit message amid remarks, or gives it as a call of a tool it makes up."""

    hint = 'Reply in JSON. "text": just what was asked for.'

    def plan(self, plan: Plan) -> Plan:
        return plan._replace(reply_schema=_TEXT_SCHEMA, offers_tools=False)

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        filled = fitting(reply, _TEXT_SCHEMA)
        return reply._replace(text=filled["text"]) if filled else reply

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        if isinstance(ruling, Stop):
            yield Text(ruling.answer)  # a reply under a schema is not shown as it streams
        return ruling
