"""An answer that is empty or cut off is no success."""

from collections.abc import Generator

from copilot.agent.policy import Policy, Ruling, Shortfall, Step, Stop
from copilot.errors import CopilotError, ExitCode
from copilot.events import Event, Status


class WholeAnswer(Policy):
    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        yield from ()
        if isinstance(ruling, Stop) and not step.calls:
            if step.truncated:
                message = "The answer was cut off at the model's output limit."
                self.shortfall = Shortfall(Status.LIMIT, ExitCode.LIMIT, message, cut_off=True)
            elif not ruling.answer:
                raise CopilotError("The model's answer was empty. Try again, or try another --model.")
        return ruling
