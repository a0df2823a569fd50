"""The view for a person: markdown, calls and results as they stream."""

import contextlib
import json
import re
import sys
import threading
import time
from collections.abc import Mapping

from rich.text import Text as Line

from copilot.events import (
    CallPiece,
    Checked,
    Done,
    Event,
    Json,
    Notice,
    Outcome,
    Proposal,
    Retry,
    Status,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Waiting,
)
from copilot.frontends.terminal.canvas import Canvas
from copilot.frontends.terminal.diff import proposal_lines
from copilot.frontends.terminal.markdown import Markdown
from copilot.frontends.terminal.screen import Screen
from copilot.frontends.view import View, call_subject
from copilot.named_tuple import NamedTuple
from copilot.system import terminal
from copilot.text import bare_lines, one_line, printable

_FRAME_SECONDS = 0.04
_FRAME_CHARS = 2000  # of a reply; a larger frame would hold up the echo of a key
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ARGUMENT = re.compile(r'"(path|pattern|glob|patch)"\s*:\s*"((?:[^"\\]|\\["\\/nrt])*)')
_ARGUMENT_CHARS = 2000
_THOUGHT_CHARS = 400
_CHECK_LINES = 20
_TERM_COLUMN = 26
_CALL_OPENINGS = ('{"name"', "{'name'", "<tool_call>")


class _StreamingCall(NamedTuple):
    name: str = ""
    start: str = ""  # of its arguments
    size: int = 0


class TerminalView:
    """Events only note what changed. A thread draws it, at a steady rate, however fast or slowly they come."""

    def __init__(self, activity: View | None = None, canvas: Canvas | None = None) -> None:
        """`activity`, if given, gets all but the model's text. `canvas` is stdout with a prompt on it."""
        self._screen = Screen(sys.stdout, canvas)
        self._activity, self._has_prompt = activity, canvas is not None
        self._lock = threading.RLock()
        self._drawing: contextlib.ExitStack | None = None
        self._markdown: Markdown | None = None
        self._unrendered = ""
        self._finished: list[Line] = []
        self._streaming: dict[int, _StreamingCall] = {}
        self._running: dict[str, Line] = {}  # calls that wait for their results, by id
        self._status, self._since, self._thought = "", time.monotonic(), ""
        self._last_kind = ""

    def show(self, event: Event) -> None:
        with self._lock:
            if self._activity and not isinstance(event, Text):
                if isinstance(event, ToolCall | Retry | Notice | Checked):
                    self.pause()
                self._activity.show(event)
                return
            self._note_progress(event)
            self._note_outcome(event)
            if not self._drawing:
                self._begin_drawing()

    def pause(self) -> None:
        with self._lock:
            if self._drawing:
                self._drawing.close()
                self._drawing = None
            self._end_reply()
            self._print_running()
            self._draw([])

    def echo(self, message: str) -> None:
        """Print what the user sent."""
        with self._lock:
            self.pause()
            self._last_kind = "message"
            first, *others = printable(message).split("\n")
            lines = self._screen.wrapped(Line(first, "bold"), Line("› ", "bold blue"))
            self._screen.draw([Line(), *lines, *(Line(f"  {line}".rstrip(), "bold") for line in others)])

    def say(self, text: str, style: str = "dim") -> None:
        """Print something of our own."""
        with self._lock:
            self._notice(text, style)
            self.pause()

    def define(self, meanings: Mapping[str, str]) -> None:
        """Print terms beside their meanings."""
        width = min(max(map(len, meanings), default=0) + 2, _TERM_COLUMN)
        lines = [Line()] if meanings else []
        for term, meaning in meanings.items():
            name = Line(printable(f"{term} ").ljust(width))
            lines += self._screen.wrapped(Line(printable(one_line(meaning)), "dim"), name, " " * width)
        with self._lock:
            self.pause()
            self._screen.draw(lines)

    # Noting events.

    def _note_progress(self, event: Event) -> None:
        match event:
            case Text(text):
                self._status, self._thought = "Writing", ""
                for start in range(0, len(text), _FRAME_CHARS):
                    self._unrendered += text[start : start + _FRAME_CHARS]
                    if len(self._unrendered) >= _FRAME_CHARS and not self._is_call_as_text():
                        self._render()
                        self._draw(self._live())
            case Thinking(text):
                self._thought = (self._thought + text)[-_THOUGHT_CHARS:]
            case CallPiece(position, name, piece):
                _, begun, size = self._streaming.get(position, _StreamingCall())
                self._streaming[position] = _StreamingCall(name, (begun + piece)[:_ARGUMENT_CHARS], size + len(piece))
                self._status, self._thought = "Writing", ""
            case Waiting(label):
                self._end_reply()
                self._status, self._since = label, time.monotonic()
            case ToolCall(call_id, name, arguments):
                if self._is_call_as_text():
                    self._unrendered = ""
                self._end_reply()
                self._status, self._running[call_id] = "Working", _call_line(name, arguments)

    def _note_outcome(self, event: Event) -> None:
        match event:
            case ToolResult():
                self._print_result(event)
            case Proposal():
                self._print_running()
                self._finished += proposal_lines(event)
            case Retry(text) | Notice(text):
                self._notice(text, "dim")
            case Checked(passed, verdict, output):
                self._notice(verdict, "green" if passed else "red")
                if not passed:
                    self._finished += [Line(printable(line)) for line in bare_lines(output)[-_CHECK_LINES:]]
            # A decline and a failed check have been shown as they happened.
            case Done(error=str(error)) if event.status not in (Status.DECLINED, Status.CHECK_FAILED):
                self._notice(error, "dim" if event.interrupted else "red")
            case Done(status=Status.CHECK_FAILED):
                self._notice("The check still fails.", "red")

    def _notice(self, text: str, style: str) -> None:
        self._end_reply()
        self._print_running()
        self._set_apart("notice")
        self._finished += self._screen.wrapped(Line(printable(text), style))

    def _print_result(self, result: ToolResult) -> None:
        if call := self._running.pop(result.id, None):
            self._print_call(call)
        for line in result.summary.splitlines():
            style = "red" if result.outcome is Outcome.ERROR else "dim"
            self._finished += self._screen.wrapped(Line(printable(line), style), Line("  └ ", "dim"))

    def _print_running(self) -> None:
        for call in self._running.values():
            self._print_call(call)
        self._running = {}

    def _print_call(self, call: Line) -> None:
        self._set_apart("call")
        self._finished += self._screen.wrapped(call, Line("● ", "blue"))

    def _set_apart(self, kind: str) -> None:
        """A blank line parts each reply, run of calls and run of notices from what is above it."""
        is_remark_on_message = (self._last_kind, kind) == ("message", "notice")
        if self._last_kind and (kind != self._last_kind or kind == "text") and not is_remark_on_message:
            self._finished.append(Line())
        self._last_kind = kind

    def _is_call_as_text(self) -> bool:
        """Whether the reply so far may be a tool call in words, which is then shown as the call alone."""
        start = self._unrendered[:100].lstrip()[:7]
        return not self._markdown and any(opening.startswith(start) for opening in _CALL_OPENINGS)

    def _end_reply(self) -> None:
        self._render()
        if self._markdown:
            self._finished += self._markdown.close()
        self._markdown, self._streaming, self._thought = None, {}, ""

    def _render(self) -> None:
        text, self._unrendered = self._unrendered, ""
        if text.strip() and not self._markdown:
            self._set_apart("text")
            self._markdown = Markdown(self._screen)
        if text and self._markdown:
            self._finished += self._markdown.feed(text)

    # Drawing.

    def _live(self) -> list[Line]:
        lines = self._markdown.live() if self._markdown else []
        lines += [Line.assemble(("● ", "dim"), call) for call in self._running.values()]
        for name, start, size in self._streaming.values():
            arguments = {key: json.loads(f'"{value}"', strict=False) for key, value in _ARGUMENT.findall(start)}
            progress = f"  {size:,} characters" if size > 200 else ""
            lines.append(Line.assemble(("● ", "dim"), _call_line(name, arguments), (progress, "dim")))
        if self._activity:
            return lines
        now = time.monotonic()
        seconds = f" {now - self._since:.0f}s" if now - self._since >= 2 else ""
        status = f"{_SPINNER[int(now * 10) % len(_SPINNER)]} {one_line(self._status)}{seconds}"
        if thought := one_line(self._thought, _THOUGHT_CHARS)[-max(self._screen.width - len(status) - 5, 1) :]:
            status += f" · {thought}"
        return [*lines, Line(printable(status), "dim")]

    def _begin_drawing(self) -> None:
        self._drawing, stop = contextlib.ExitStack(), threading.Event()
        self._drawing.callback(stop.set)
        if not self._has_prompt:  # echoed keys would land among the live lines
            self._drawing.enter_context(terminal.without_echo(sys.stdout.fileno()))
        threading.Thread(target=self._keep_drawing, args=(stop,), daemon=True).start()

    def _keep_drawing(self, stop: threading.Event) -> None:
        drawn: list[Line] = []
        with contextlib.suppress(OSError):  # the terminal has gone
            while not stop.wait(_FRAME_SECONDS):
                with self._lock:
                    if stop.is_set():
                        return
                    if not self._is_call_as_text():
                        self._render()
                    if (live := self._live()) != drawn or self._finished:
                        self._draw(drawn := live)

    def _draw(self, live: list[Line]) -> None:
        finished, self._finished = self._finished, []
        self._screen.draw(finished, live)


def _call_line(name: str, arguments: Json) -> Line:
    return Line.assemble((printable(one_line(name, 64)), "bold"), " ", printable(call_subject(arguments)))
