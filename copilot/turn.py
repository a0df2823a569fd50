"""One turn put together: its tools, its policies in order, and the outcome that they add up to."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

from copilot.agent.gate import Author, Gate
from copilot.agent.loop import run_loop
from copilot.agent.policies.calls_in_text import CallsInText
from copilot.agent.policies.head_start import HeadStart
from copilot.agent.policies.limits import Limits
from copilot.agent.policies.tool_choice import ToolChoice
from copilot.agent.policies.whole_answer import WholeAnswer
from copilot.agent.policy import Policy, Shortfall, Stop
from copilot.agent.requester import Preamble, Requester, user_message
from copilot.agent.runner import Runner
from copilot.cancel import CancelToken
from copilot.config import Settings
from copilot.context.prompt import Prompt
from copilot.context.survey import Survey
from copilot.context.system_prompt import Situation, system_prompt
from copilot.errors import CopilotError, ExitCode, Interrupted, UsageError
from copilot.events import Ask, Done, Event, Status
from copilot.model.protocol import AUTO, Traits
from copilot.named_tuple import NamedTuple
from copilot.tools import PATCH_TOOL, toolbox
from copilot.tools.tool import MAX_RESULT_CHARS, Context, Tool
from copilot.workspace.files import Workspace

if TYPE_CHECKING:
    from copilot.tools.answer import AnswerTool

# Where a turn falls short in several ways, the first of these is its outcome. An interruption comes before all.
_PRECEDENCE = (ExitCode.USAGE, ExitCode.LIMIT, ExitCode.FAILED, ExitCode.CHECK_FAILED, ExitCode.DECLINED)


class TurnOptions(NamedTuple):
    """What holds for one turn, beside the settings."""

    tool_choice: str = AUTO
    answer: "AnswerTool | None" = None
    in_memory: bool = False  # edits are neither asked about nor written, and become a diff
    read_only: bool = False
    piped: bool = False  # a program reads the answer


class Parties(NamedTuple):
    """All that a turn takes from its conversation."""

    settings: Settings
    workspace: Workspace
    requester: Requester
    ask: Ask
    cancel: CancelToken


def tool_context(workspace: Workspace, traits: Traits, cancel: CancelToken) -> Context:
    # A little is kept for the warning about a repeated call.
    return Context(workspace, cancel, min(MAX_RESULT_CHARS - 200, traits.window * 3 // 5), traits.sees_images)


class Turn:
    def __init__(
        self, parties: Parties, options: TurnOptions, turn_id: str, writes_unasked: Callable[[], bool]
    ) -> None:
        """`writes_unasked` is asked at each patch, since an editor's user can change the mode during a turn."""
        self._parties, self._options, self._id = parties, options, turn_id
        settings, workspace, requester, ask, cancel = parties
        self._gate = Gate(workspace, ask, Author(requester.history.session.id, turn_id), cancel, writes_unasked)
        self._tools = self._choose_tools()
        self._policies: list[Policy] = []
        self._is_assisted = requester.traits.embedded if settings.assist is None else settings.assist

        check = None if options.in_memory else settings.check
        situation = Situation(PATCH_TOOL not in self._tools, check, options.piped, self._is_assisted)
        system, self.remarks = system_prompt(workspace, situation, budget=requester.traits.window * 2)
        requester.begin(Preamble(system, [tool.schema(name) for name, tool in self._tools.items()]), cancel)

    def _choose_tools(self) -> dict[str, Tool]:
        traits = self._parties.requester.traits
        tools = toolbox(envelope=traits.writes_envelopes)
        if self._parties.settings.read_only or self._options.read_only:
            del tools[PATCH_TOOL]
        if self._options.answer:
            tools |= self._options.answer.offered(self._parties.workspace.masker, strict=traits.strict_tools)
        return tools

    def _choose_policies(self, prompt: Prompt, survey: Survey | None, runner: Runner) -> list[Policy]:
        """A later one outranks an earlier one. Those that few turns need are imported only then."""
        settings, workspace, requester, _, cancel = self._parties
        options = self._options
        policies: list[Policy] = [CallsInText(self._tools)]
        if self._is_assisted:
            from copilot.assist.policy import Assist

            leads = options.tool_choice == AUTO and not options.answer
            policies.append(Assist(workspace, prompt, requester, cancel, leads=leads))
        else:
            policies.append(HeadStart(survey or Survey(workspace, prompt, cancel), requester))
        if options.answer:
            from copilot.agent.policies.schema_answer import SchemaAnswer

            policies.append(SchemaAnswer(options.answer))
        policies += [ToolChoice(options.tool_choice), WholeAnswer()]
        if settings.check:
            from copilot.agent.policies.check import Check

            policies.append(Check(settings, workspace, self._gate, cancel, requester.traits.window))
        return [*policies, Limits(settings, requester, runner.repeats)]

    def run(self, prompt: Prompt, survey: Survey | None) -> Generator[Event, None, Stop]:
        """`survey` is of `prompt`, if one was made ahead."""
        _, workspace, requester, _, cancel = self._parties
        self._refuse_what_cannot_work(prompt)
        prompt = prompt.masked(workspace.masker)
        context = tool_context(workspace, requester.traits, cancel)
        runner = Runner(self._tools, context, requester.history, None if self._options.in_memory else self._gate)
        self._policies = self._choose_policies(prompt, survey, runner)
        message = user_message(prompt)._replace(turn=self._id)
        return (yield from run_loop(message, requester.history, requester, runner, self._policies))

    def _refuse_what_cannot_work(self, prompt: Prompt) -> None:
        requester = self._parties.requester
        name, traits = requester.model.name, requester.traits
        if self._parties.settings.max_cost and not traits.priced:
            raise UsageError(f"The price of {name} is unknown, so --max-cost cannot hold. Use --max-steps.")
        if prompt.images and not traits.sees_images:
            raise UsageError(f"{name} cannot see images. Choose another --model.")
        size = requester.fixed_tokens + prompt.tokens
        if size > traits.window - min(traits.window // 10, 4096):
            raise UsageError(
                f"The input is about {size:,} tokens, and the window of {name} is {traits.window:,}, reply included. "
                "Send less, or correct that figure with --context-window."
            )

    def outcome(self, ending: Stop | CopilotError) -> Done:
        _, workspace, requester, _, _ = self._parties
        shortfalls = list(filter(None, [*(policy.shortfall for policy in self._policies), self._gate.shortfall]))
        if isinstance(ending, CopilotError):
            shortfalls.append(Shortfall(Status.ERROR, ending.exit_code, str(ending)))
        shortfalls.sort(key=lambda found: _PRECEDENCE.index(found.exit_code) if found.exit_code in _PRECEDENCE else -1)
        done = Done(Status.OK, ExitCode.OK, steps=requester.steps, usage=requester.usage)
        if shortfalls:
            error = " ".join(found.message for found in shortfalls)
            done = done._replace(status=shortfalls[0].status, exit_code=shortfalls[0].exit_code, error=error)
            done = done._replace(cut_off=any(found.cut_off for found in shortfalls))
        if isinstance(ending, Stop):
            done = done._replace(answer=ending.answer, data=ending.data)
        done = done._replace(changed=tuple(self._gate.changed), interrupted=isinstance(ending, Interrupted))
        if self._options.in_memory:
            from copilot.workspace.changes.git_patch import for_git

            changes = list(workspace.staged.values())
            changed = tuple(sorted(change.path for change in changes))
            done = done._replace(diff=for_git(changes, workspace), changed=changed)
        workspace.staged = {}
        return done
