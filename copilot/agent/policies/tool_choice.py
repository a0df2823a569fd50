"""`--tool-choice`: a call that the first reply must make, or none in any reply."""

from collections.abc import Generator

from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Step
from copilot.errors import CopilotError
from copilot.events import Event
from copilot.model.protocol import ANY, AUTO, NONE

TRIES = 3


class ToolChoice(Policy):
    def __init__(self, choice: str) -> None:
        self._choice = choice
        self._misses = 0

    def plan(self, plan: Plan) -> Plan:
        if self._choice == NONE:
            return plan._replace(may_call=False)
        return plan._replace(forced=self._choice) if self._choice != AUTO and plan.may_call else plan

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        yield from ()
        if self._choice in (AUTO, NONE) or step.plan.is_last:
            return ruling
        if any(self._choice in (ANY, call.name) for call in step.calls):
            self._choice = AUTO
            return ruling
        self._misses += 1
        if self._misses == TRIES:
            raise CopilotError(f"The model did not make the required call, {TRIES} times.")
        return GoOn("You have not made the call that is required.")
