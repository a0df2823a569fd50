"""`--check`: the user's own test of what the model wrote."""

from collections.abc import Generator

from copilot.agent.gate import Gate
from copilot.agent.policy import GoOn, Policy, Ruling, Shortfall, Step, Stop
from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.errors import ExitCode
from copilot.events import Checked, Event, Status, Waiting
from copilot.system.processes import run_command
from copilot.text import tagged, tail_of
from copilot.workspace.files import Workspace

RETRIES = 3
_TAIL_CHARS = 8000
_REPORTED_CHARS = 2000


def run_check(settings: Settings, workspace: Workspace, cancel: CancelToken) -> Generator[Event, None, Checked]:
    assert settings.check
    yield Waiting(f"Running {settings.check}")
    ran = run_command(settings.check, workspace.root, seconds=settings.check_timeout, cancel=cancel)
    # Masked first, since a cut could leave a part of a secret that no rule knows.
    output = tail_of(workspace.masker.mask(ran.output), _TAIL_CHARS)
    checked = Checked(ran.passed, f"The check `{settings.check}` {'passed' if ran.passed else ran.ending}.", output)
    yield checked
    return checked


class Check(Policy):
    def __init__(self, settings: Settings, workspace: Workspace, gate: Gate, cancel: CancelToken, window: int) -> None:
        self._settings, self._workspace, self._gate, self._cancel = settings, workspace, gate, cancel
        self._room = window // 4
        self._runs = self._checked_writes = 0

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        is_finished = isinstance(ruling, Stop) and not (step.plan.is_last or step.truncated)
        if not is_finished or self._gate.writes == self._checked_writes:
            return ruling
        with self._gate.adopting_changes():
            checked = yield from run_check(self._settings, self._workspace, self._cancel)
        self._runs, self._checked_writes, self.shortfall = self._runs + 1, self._gate.writes, None
        if checked.passed:
            return ruling
        message = f"{checked.verdict}\n{tail_of(checked.output, _REPORTED_CHARS)}".rstrip()
        self.shortfall = Shortfall(Status.CHECK_FAILED, ExitCode.CHECK_FAILED, message)
        if self._runs > RETRIES:
            return ruling
        output = tagged("output", tail_of(checked.output, self._room))
        return GoOn(f"{checked.verdict} Fix the cause, or say so if it is not your doing.\n{output}")
