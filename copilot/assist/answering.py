"""The steps of a turn that asks a question. Told of tools, a small model calls them although it has the answer."""

from collections.abc import Generator

from copilot.agent.policy import Plan, Policy, Ruling, Step, Stop
from copilot.assist.replies import SOME_TEXT, fitting, record
from copilot.events import Event, Text
from copilot.model.protocol import Reply

BRIEFLY = "Answer in one or two sentences from the code above, and give the value of any constant that you name."
_TEXT_SCHEMA = record({"text": SOME_TEXT})


class AnswerFromCode(Policy):
    """The model is told of the tools only if the turn goes on, as it does when it calls one unasked."""

    hint = BRIEFLY
    _has_replied = False

    def plan(self, plan: Plan) -> Plan:
        return plan._replace(offers_tools=self._has_replied)

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        self._has_replied = True
        return reply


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
