"""Views for scripts: activity as plain lines on stderr, and the answer, a patch or JSON on stdout."""

from copilot.errors import ExitCode
from copilot.events import Checked, Done, Event, Json, Notice, Retry, Status, Text, ToolCall, ToolResult
from copilot.frontends.streams import emit, emit_json, tell
from copilot.frontends.view import call_subject
from copilot.named_tuple import NamedTuple
from copilot.text import fenced_blocks

_SHOWN_CHECK_LINES = 20


class Output(NamedTuple):
    """What stdout is to hold."""

    json: bool = False
    events: bool = False
    diff: bool = False
    schema: bool = False
    extract: bool = False
    quiet: bool = False
    rendered: bool = False  # a person has seen the answer stream by


class PlainView:
    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._calls: dict[str, str] = {}  # those that wait for their results, so that each is shown above its own

    def show(self, event: Event) -> None:
        match event:
            case Notice(text, important=True):
                tell(text)
            case _ if self._quiet:
                pass
            case ToolCall(call_id, name, arguments):
                self._calls[call_id] = f"{name} {call_subject(arguments)}".rstrip()
                if len(self._calls) == 1:
                    self._show_call(call_id)
            case ToolResult():
                self._show_call(event.id)
                del self._calls[event.id]
                for line in event.summary.splitlines():
                    tell(f"  {line}")
            case Checked(passed, verdict, output):
                tell("\n".join([verdict, *([] if passed else output.splitlines()[-_SHOWN_CHECK_LINES:])]))
            case Retry(text) | Notice(text):
                tell(text)

    def _show_call(self, call_id: str) -> None:
        if line := self._calls[call_id]:
            tell(line)
            self._calls[call_id] = ""

    def pause(self) -> None:
        pass


class EventsView(PlainView):
    def show(self, event: Event) -> None:
        super().show(event)
        match event:
            case Text(text):
                emit_json({"type": "text", "text": text})
            case Retry(reason):
                emit_json({"type": "retry", "reason": reason})
            case ToolCall():
                emit_json({"type": "tool_call", **event._asdict()})
            case ToolResult():
                emit_json({"type": "tool_result", "id": event.id, "content": event.content, "is_error": event.is_error})


def conclude(done: Done, output: Output) -> int:
    """Print a run's outcome, and return its exit code."""
    if output.extract:
        done = _extracted(done)
    if output.events:
        emit_json({"type": "done"} | _as_json(done, output))
    elif output.json:
        emit_json(_as_json(done, output))
    elif output.diff:
        if done.answer and not output.quiet:
            tell(done.answer)
        if done.status is not Status.ERROR:  # half of a change must not reach `git apply`
            emit(done.diff or b"")
    elif done.answer and not output.rendered:
        emit(done.answer.rstrip("\r\n").encode(errors="replace") + b"\n")
    if done.error:
        tell(f"copilot: {done.error}")
    return int(done.exit_code)


def _extracted(done: Done) -> Done:
    block = first_fenced_block(done.answer)
    if done.status is Status.OK and not block.strip():
        error = "The answer's first fenced block is empty. Run without -x to see the rest."
        return done._replace(answer="", status=Status.ERROR, exit_code=ExitCode.FAILED, error=error)
    return done._replace(answer=block)


def _as_json(done: Done, output: Output) -> Json:
    fields = {name: getattr(done, name) for name in ("answer", "status", "error", "session", "steps", "changed")}
    fields["usage"] = done.usage._asdict()
    if output.schema:
        fields["data"] = done.data
    if output.diff:
        fields["diff"] = (done.diff or b"").decode(errors="surrogateescape")
    return fields


def first_fenced_block(answer: str) -> str:
    """The inside of the first fenced block, or all of `answer` if it has none."""
    return next(fenced_blocks(answer), answer)
