"""Running one reply's calls: reads together, patches in order and then through the gate."""

import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from copilot.agent.gate import Gate
from copilot.agent.history import History
from copilot.agent.messages import Call, ToolMessage
from copilot.agent.repeats import Repeats
from copilot.cancel import Background
from copilot.context.instructions import folder_instructions
from copilot.errors import Interrupted, Refusal, UsageError
from copilot.events import Event, Outcome, ToolCall, ToolResult
from copilot.text import one_line
from copilot.tools import PATCH_TOOL
from copilot.tools.tool import Context, Tool

_THREADS = 8
_CUT = "\n[Cut: the result was too long.]"


class Runner:
    """One turn's runner. With no gate, patches stay staged in memory."""

    def __init__(self, tools: Mapping[str, Tool], context: Context, history: History, gate: Gate | None) -> None:
        self._tools, self._context, self._history, self._gate = tools, context, history, gate
        self.repeats = Repeats()

    def run(self, calls: Sequence[Call]) -> Generator[Event, None, list[ToolResult]]:
        """Each result is stored as soon as it is known."""
        self._context.workspace.visibility.refresh()
        self.repeats.begin_reply()
        stored = []
        for are_patches, neighbours in groupby(calls, lambda call: call.name == PATCH_TOOL):
            group = list(neighbours)
            for call in group:
                yield ToolCall(call.id, call.name, call.arguments)
            results = (yield from self._patch(group)) if are_patches else self._read(group)
            for call, result in zip(group, results, strict=True):
                stored.append(self._store(self.repeats.noted(call, result)))
                yield stored[-1]
        return stored

    def _read(self, calls: list[Call]) -> Iterator[ToolResult]:
        """The reads run on other threads, so that a cancellation need not wait for a long search."""
        slots = threading.Semaphore(_THREADS)

        def work(call: Call) -> ToolResult:
            with slots:
                return self._result(call)

        for reading in [Background(partial(work, call)) for call in calls]:
            yield reading.result(self._context.cancel)

    def _patch(self, calls: list[Call]) -> Generator[Event, None, Iterator[ToolResult]]:
        results = [self._result(call) for call in calls]
        staged = [result for result in results if not result.is_error]
        if self._gate and staged:
            settled = {result.id: result for result in (yield from self._gate.settle(staged))}
            results = [settled.get(result.id, result) for result in results]
        return iter(results)

    def _result(self, call: Call) -> ToolResult:
        self._context.cancel.raise_if_cancelled()
        try:
            content, summary, paths, images = self._tool_for(call).call(self._context, call.arguments)
        except (UsageError, Interrupted):
            raise
        except Refusal as refusal:
            return _error(call, str(refusal))
        except Exception as error:  # whatever odd file or argument caused it, the turn should go on
            return _error(call, f"{call.name} failed ({getattr(error, 'strerror', None) or repr(error)}).")
        return ToolResult(call.id, call.name, Outcome.OK, content, summary, paths, images)

    def _tool_for(self, call: Call) -> Tool:
        if call.name not in self._tools:
            why = "files are read-only in this run" if call.name == PATCH_TOOL else f"there is no {call.name} tool"
            raise Refusal(f"{why}. The tools are {', '.join(self._tools)}.")
        if call.fault:
            raise Refusal(call.fault)
        return self._tools[call.name]

    def _store(self, result: ToolResult) -> ToolResult:
        workspace, budget = self._context.workspace, self._context.budget
        content = result.content
        if len(content) > budget:  # masked first, since a cut could leave a part of a secret that no rule knows
            content = workspace.masker.mask(content)[: budget - len(_CUT)] + _CUT
        rules = folder_instructions(workspace, result.paths, budget // 2)
        if rules:
            told = {path for m in self._history.messages if isinstance(m, ToolMessage) for path in m.instructions}
            rules = {path: text for path, text in rules.items() if path not in told}
        message = self._history.add(ToolMessage(content, result.id, result.is_error, result.images, rules))
        return result._replace(content=message.content)


def _error(call: Call, reason: str) -> ToolResult:
    summary = one_line(reason.partition("\n")[0], 300)
    return ToolResult(call.id, call.name, Outcome.ERROR, f"Error: {reason}", f"Error: {summary}")
