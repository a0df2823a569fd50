"""The view for a person: markdown, calls and results as they stream."""

import contextlib
import json
import os
import re
import sys
import termios
import threading
import time
from typing import Any

from rich.text import Text as Line

from copilot.events import CallPiece, Event, Notice, Proposal, Retry, Text, Thinking, ToolCall, ToolResult, Waiting
from copilot.frontends.terminal.diff import proposal_lines
from copilot.frontends.terminal.markdown import Markdown
from copilot.frontends.terminal.screen import Screen
from copilot.frontends.view import View, call_subject
from copilot.text import one_line, printable

_FRAME_SECONDS = 0.04
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ARGUMENT = re.compile(r'"(path|pattern|glob|patch)"\s*:\s*"((?:[^"\\]|\\["\\/nrt])*)')
_ARGUMENT_CHARS = 2000
_CALL_OPENINGS = ('{"name"', "{'name'", "<tool_call>")


class TerminalView:
    """Events only note what changed. A thread draws it, at a steady rate, however fast or slowly they come."""

    def __init__(self, activity: View | None = None) -> None:
        """`activity`, if given, gets all but the model's text."""
        self.screen = Screen(sys.stdout)
        self._activity = activity
        self._lock = threading.RLock()
        self._stop: threading.Event | None = None
        self._saved_mode: list[Any] | None = None
        self._markdown: Markdown | None = None
        self._unrendered: list[str] = []
        self._finished: list[Line] = []
        self._streaming: dict[int, tuple[str, str, int]] = {}  # name, the start of the arguments, their length
        self._status, self._since, self._thought = "", 0.0, ""
        self._last_kind = ""

    def show(self, event: Event) -> None:
        with self._lock:
            if self._activity and not isinstance(event, Text):
                if isinstance(event, ToolCall | Retry | Notice):
                    self.pause()
                self._activity.show(event)
                return
            self._note(event)
            if not self._stop:
                self._begin_drawing()

    def _note(self, event: Event) -> None:
        match event:
            case Text(text):
                self._unrendered.append(text)
                self._status, self._thought = "Writing", ""
            case Thinking(text):
                self._thought = (self._thought + text)[-400:]
            case CallPiece(position, name, piece):
                _, start, size = self._streaming.get(position, ("", "", 0))
                self._streaming[position] = (name, (start + piece)[:_ARGUMENT_CHARS], size + len(piece))
                self._status, self._thought = "Writing", ""
            case Waiting(label):
                self._end_reply()
                self._status, self._since = label, time.monotonic()
            case ToolCall(_, name, arguments):
                if self._is_call_as_text():
                    self._unrendered = []
                self._end_reply()
                self._set_apart("call")
                self._status = "Working"
                self._finished += self.screen.wrapped(_call_line(name, arguments), Line("● ", "blue"))
            case ToolResult():
                for line in event.summary.splitlines():
                    style = "red" if event.is_error or line.startswith("Warning:") else "dim"
                    self._finished += self.screen.wrapped(Line(printable(line), style), Line("  └ ", "dim"))
            case Proposal():
                self._finished += proposal_lines(event)
            case Retry(text) | Notice(text):
                self._end_reply()
                self._set_apart("notice")
                self._finished += self.screen.wrapped(Line(printable(text), "dim"))

    def _set_apart(self, kind: str) -> None:
        if self._last_kind and (kind != self._last_kind or kind == "text"):
            self._finished.append(Line())
        self._last_kind = kind

    def _is_call_as_text(self) -> bool:
        """Whether the reply so far may be a tool call in words, which is then shown as the call alone."""
        start = "".join(self._unrendered[:20]).lstrip()[:7]
        return not self._markdown and any(opening.startswith(start) for opening in _CALL_OPENINGS)

    def _end_reply(self) -> None:
        self._render()
        if self._markdown:
            self._finished += self._markdown.close()
        self._markdown, self._streaming, self._thought = None, {}, ""

    def _render(self) -> None:
        if self._unrendered:
            if not self._markdown:
                self._set_apart("text")
                self._markdown = Markdown(self.screen)
            text, self._unrendered = "".join(self._unrendered), []
            self._finished += self._markdown.feed(text)

    def _live(self) -> list[Line]:
        lines = self._markdown.live() if self._markdown else []
        for name, start, size in self._streaming.values():
            arguments = {key: json.loads(f'"{value}"', strict=False) for key, value in _ARGUMENT.findall(start)}
            progress = f"  {size:,} characters" if size > 200 else ""
            lines.append(Line.assemble(("● ", "dim"), _call_line(name, arguments), (progress, "dim")))
        if self._activity:
            return lines
        now = time.monotonic()
        seconds = f" {now - self._since:.0f}s" if now - self._since >= 2 else ""
        status = f"{_SPINNER[int(now * 10) % len(_SPINNER)]} {one_line(self._status)}{seconds}"
        if thought := one_line(self._thought, 400)[-max(self.screen.width - len(status) - 5, 1) :]:
            status += f" · {thought}"
        return [*lines, Line(printable(status), "dim")]

    def _begin_drawing(self) -> None:
        self._stop = threading.Event()
        # Echoed keys would land among the live lines. They are kept for the next prompt.
        with contextlib.suppress(termios.error, OSError):
            if os.tcgetpgrp(1) == os.getpgrp():
                self._saved_mode = termios.tcgetattr(1)
                quiet = list(self._saved_mode)
                quiet[3] &= ~termios.ECHO
                termios.tcsetattr(1, termios.TCSANOW, quiet)
        threading.Thread(target=self._keep_drawing, args=(self._stop,), daemon=True).start()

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
        self.screen.draw(finished, live)

    def pause(self) -> None:
        with self._lock:
            if self._stop:
                self._stop.set()
                self._stop = None
            if self._saved_mode:
                with contextlib.suppress(termios.error):
                    termios.tcsetattr(1, termios.TCSANOW, self._saved_mode)
                self._saved_mode = None
            self._end_reply()
            self._draw([])

    def say(self, text: str, style: str = "dim") -> None:
        """Print something of our own, between turns."""
        self.pause()
        self.screen.draw(self.screen.wrapped(Line(printable(text), style)))

    def end_turn(self) -> None:
        self.pause()
        self._last_kind = ""


def _call_line(name: str, arguments: dict[str, Any]) -> Line:
    return Line.assemble((printable(one_line(name, 64)), "bold"), " ", printable(call_subject(arguments)))
