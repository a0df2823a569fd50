"""A reply that is nothing but a tool call written as text counts as that call."""

from collections.abc import Container

from copilot.agent.policy import Plan, Policy
from copilot.model.protocol import Reply
from copilot.model.text_calls import written_as_text


class CallsInText(Policy):
    def __init__(self, tool_names: Container[str]) -> None:
        self._tool_names = tool_names

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        # A user who has turned tools off may well be asking for such text.
        tools_are_off = not (plan.may_call or plan.forced or plan.is_last)
        return reply if tools_are_off or plan.reply_schema else written_as_text(reply, self._tool_names)
