"""`--schema`: the turn ends with a valid call of the output tool."""

import json
from collections.abc import Generator

from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Step, Stop
from copilot.errors import CopilotError
from copilot.events import Event
from copilot.tools.answer import NAME, AnswerTool

TRIES = 3


class SchemaAnswer(Policy):
    def __init__(self, tool: AnswerTool) -> None:
        self._tool = tool
        self._is_due = False
        self._misses = 0

    def plan(self, plan: Plan) -> Plan:
        return plan._replace(forced=NAME) if self._is_due or not plan.may_call else plan

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        yield from ()
        self._is_due = False
        attempts = [pair for pair in zip(step.calls, step.results, strict=True) if pair[0].name == NAME]
        if accepted := [call for call, result in attempts if not result.is_error]:
            data = self._tool.value_in(accepted[-1].arguments)
            return Stop(json.dumps(data), data)
        if attempts:
            self._missed("The model's answer did not fit the schema")
            return GoOn()
        if step.plan.forced == NAME:
            self._missed("The model did not make the required call")
        elif step.calls:
            return ruling
        self._is_due = True
        return GoOn(f"Only a call of the {NAME} tool counts as your answer.")

    def _missed(self, fault: str) -> None:
        self._is_due = True
        self._misses += 1
        if self._misses == TRIES:
            raise CopilotError(f"{fault}, {TRIES} times.")
