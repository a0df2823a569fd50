"""`--max-steps`, `--max-cost`, and a model that is stuck on one call."""

from collections.abc import Generator

from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Shortfall, Step, Stop
from copilot.agent.repeats import Repeats
from copilot.agent.requester import Requester
from copilot.config import Settings
from copilot.errors import ExitCode
from copilot.events import Event, Status
from copilot.text import counted

_STUCK_AT = 5
_WIND_UP = "You are out of steps, and can read and edit no more. Give what you found and what is left."


class Limits(Policy):
    def __init__(self, settings: Settings, requester: Requester, repeats: Repeats) -> None:
        self._settings, self._requester, self._repeats = settings, requester, repeats

    def plan(self, plan: Plan) -> Plan:
        return plan._replace(may_call=False, is_last=True) if self.shortfall else plan

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        yield from ()
        if isinstance(ruling, Stop):
            return ruling
        if step.plan.is_last:
            return Stop()
        cost, steps = self._requester.usage.cost_usd, self._requester.steps
        if self._settings.max_cost and cost and cost >= self._settings.max_cost:
            self._reached(f"Stopped after spending ${cost:.4f}. --max-cost allows more.")
            return Stop()
        if steps >= self._settings.max_steps:
            self._reached(f"Stopped after {counted(steps, 'step')}. --max-steps allows more.")
        elif self._repeats.longest_streak >= _STUCK_AT:
            self._reached(f"Stopped: the model made the same call {_STUCK_AT} times running.")
        else:
            return ruling
        return GoOn(f"{ruling.nudge}\n\n{_WIND_UP}".lstrip())

    def _reached(self, message: str) -> None:
        self.shortfall = Shortfall(Status.LIMIT, ExitCode.LIMIT, message)
