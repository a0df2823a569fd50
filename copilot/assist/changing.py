"""The steps of a turn that asks for a change: the model fills in a form, which becomes an `apply_patch` call."""

from collections.abc import Generator

from copilot.agent.policy import GoOn, Plan, Policy, Ruling, Step, Stop
from copilot.assist.draft import Draft
from copilot.assist.forms import Form
from copilot.assist.replies import fitting
from copilot.errors import CopilotError, Refusal
from copilot.events import Event, Outcome, Text
from copilot.model.protocol import Reply
from copilot.model.text_calls import raw_call
from copilot.tools import PATCH_TOOL
from copilot.workspace.files import Workspace

TRIES = 3
NOTHING_CHANGED = "No file was changed."
_USE_TOOLS = f"Make the change with the {PATCH_TOOL} tool."
_START_OVER = "Do it in this way."
_CUT_OFF = "That was too long. Give only the lines that change."


class Changing(Policy):
    def __init__(self, workspace: Workspace, form: Form, later_form: Form) -> None:
        """`form` is for the first reply, and `later_form` for any further one."""
        self._workspace, self._later_form = workspace, later_form
        self._form: Form | None = form  # None once the server has ignored it
        self._fault: str | None = None  # of the latest reply
        self._misses = 0
        self._proposed: set[str] = set()
        self._was_declined = False
        self._summaries: list[str] = []  # of what has been changed

    def plan(self, plan: Plan) -> Plan:
        if not (self._form and plan.may_call):
            return plan
        return plan._replace(reply_schema=self._form.schema, offers_tools=False)

    def revise(self, reply: Reply, plan: Plan) -> Reply:
        self._fault = None
        if plan.offers_tools or not self._form or reply.calls:
            return reply
        if reply.truncated:
            self._fault = _CUT_OFF
            return reply._replace(text="", truncated=False)
        filled = fitting(reply, plan.reply_schema) if plan.reply_schema else reply.text
        if filled is None:
            self._form, self._fault = None, _USE_TOOLS
            return reply
        try:
            draft = Draft(self._workspace)
            self._form.fill(draft, filled)
            patch = draft.patch()
            if patch in self._proposed:
                raise Refusal("You have proposed that already.")
        except Refusal as refusal:
            if plan.reply_schema:
                self._fault = str(refusal)
                return reply
            self._fault = _START_OVER  # with its failed sketch before it, the model fails at the form too
            return reply._replace(text="")
        self._proposed.add(patch)
        text = "" if plan.reply_schema else reply.text
        return reply._replace(text=text, calls=[raw_call(PATCH_TOOL, {"patch": patch})])

    def judge(self, step: Step, ruling: Ruling) -> Generator[Event, None, Ruling]:
        patches = [result for result in step.results if result.name == PATCH_TOOL]
        outcomes = {result.outcome for result in patches}
        self._summaries += [result.summary for result in patches if result.outcome is Outcome.OK]
        self._was_declined |= Outcome.DECLINED in outcomes
        if step.plan.offers_tools:
            return (yield from self._truthful(ruling))
        if self._form:
            self._form = self._later_form
        if self._fault:
            return (yield from self._after_miss(self._fault))
        if not patches:
            return ruling
        if outcomes == {Outcome.OK}:
            # Once it has passed through the gate, a small model has nothing to add but claims.
            return Stop("\n".join(self._summaries))
        return GoOn(self._later_form.hint)

    def _after_miss(self, fault: str) -> Generator[Event, None, Ruling]:
        self._misses += 1
        if self._form and self._was_declined:  # it has no other idea
            return (yield from self._truthful(Stop()))
        if self._misses < TRIES:
            return GoOn(f"{fault}\n\n{self._form.hint}" if self._form else fault)
        if self._summaries:
            return Stop("\n".join(self._summaries))
        raise CopilotError(
            f"The model wrote no edit that works, in {TRIES} tries. {NOTHING_CHANGED} "
            "Name the file and the function, or try another --model."
        )

    def _truthful(self, ruling: Ruling) -> Generator[Event, None, Ruling]:
        """A small model reports changes that it never made."""
        if not isinstance(ruling, Stop):
            return ruling
        if self._summaries:
            return ruling._replace(answer=ruling.answer or "\n".join(self._summaries))
        remark = f"\n\n{NOTHING_CHANGED}" if ruling.answer else NOTHING_CHANGED
        yield Text(remark)
        return ruling._replace(answer=ruling.answer + remark)
