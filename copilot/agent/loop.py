"""The loop: request a reply, run its calls, and let the policies say whether to go on."""

from collections.abc import Generator, Sequence

from copilot.agent.history import History
from copilot.agent.messages import UserMessage
from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Step, Stop
from copilot.agent.requester import Requester
from copilot.agent.runner import Runner
from copilot.events import Event


def run_loop(
    message: UserMessage, history: History, requester: Requester, runner: Runner, policies: Sequence[Policy]
) -> Generator[Event, None, Stop]:
    """One turn. A later policy outranks an earlier one: it plans first, and has the last word on a step."""
    for policy in policies:
        message = yield from policy.open(message)
    history.add(message)

    while True:
        plan = Plan()
        for policy in reversed(policies):
            plan = policy.plan(plan)

        reply = yield from requester.request(plan)
        for policy in policies:
            reply = policy.revise(reply, plan)
        said = requester.record(reply, plan)

        results = yield from runner.run(said.calls)

        step = Step(plan, said.calls, results, reply.truncated)
        ruling: Ruling = GoOn() if said.calls else Stop(said.content)
        for policy in policies:
            ruling = yield from policy.judge(step, ruling)

        if isinstance(ruling, Stop):
            return ruling
        if ruling.nudge:
            history.nudge(ruling.nudge)
