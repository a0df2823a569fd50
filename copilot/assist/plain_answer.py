"""An answer about attached text. Left free, a small model gives a commit message as a call of a tool it makes up."""

from collections.abc import Generator

from copilot.agent.policy import Plan, Policy, Ruling, Step, Stop
from copilot.assist.replies import SOME_TEXT, fitting, record
from copilot.events import Event, Text
from copilot.model.protocol import Reply

HINT = 'Reply in JSON. "text": just what was asked for.'
_SCHEMA = record({"text": SOME_TEXT})


class PlainAnswer(Policy):
    def plan(self, plan: Plan) -> Plan:
        return plan._replace(reply_schema=_SCHEMA)

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        filled = fitting(reply, _SCHEMA)
        return reply._replace(text=filled["text"]) if filled else reply

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        if isinstance(ruling, Stop):
            yield Text(ruling.answer)  # a reply under a schema is not shown as it streams
        return ruling
