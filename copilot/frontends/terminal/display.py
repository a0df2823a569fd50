"""A prompt_toolkit application that stays at the bottom of ordinary scrollback while another thread works."""

import asyncio
import contextlib
import os
import selectors
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TextIO

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.data_structures import Size
from prompt_toolkit.key_binding import KeyBindingsBase
from prompt_toolkit.layout import Layout
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import Renderer
from prompt_toolkit.styles import Style

from copilot.cancel import CancelToken
from copilot.errors import UsageError
from copilot.failures import cause_of
from copilot.frontends.terminal.canvas import LiveArea, LiveLine, is_dumb, size_of
from copilot.frontends.terminal.keyboard import Keyboard
from copilot.system import terminal
from copilot.system.processes import Ran

_STYLE = {"prompt": "bold ansiblue", "quiet": "dim", "chosen": "reverse", "search-toolbar": "nobold"}
_ESCAPE_SECONDS = 0.05  # for the rest of a key's escape sequence
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"  # a terminal that knows these shows the frame at once


class _Output(Vt100_Output):
    """Sends erasing, printing and drawing as one write, so that nothing flickers."""

    def __init__(self, file: TextIO) -> None:
        super().__init__(file, lambda: Size(*reversed(size_of(file))), os.environ.get("TERM"), enable_cpr=False)
        self.in_frame = False
        self.is_muted = is_dumb()

    def flush(self) -> None:
        if self.is_muted:
            self._buffer.clear()
        elif not self.in_frame:
            with contextlib.suppress(OSError):  # the terminal has closed, and its signal ends the run
                super().flush()

    def disable_bracketed_paste(self) -> None:
        if not self.in_frame:
            super().disable_bracketed_paste()


class _Renderer(Renderer):
    """Erases all of the prompt also after a terminal that became narrower has wrapped its rows."""

    @property
    def is_resized(self) -> bool:
        return self._last_size not in (None, self.output.get_size())

    def erase(self, leave_alternate_screen: bool = True) -> None:
        if self._last_screen and self.is_resized:
            columns, rows = self.output.get_size().columns, self._last_screen.data_buffer
            above = (rows[y].items() for y in range(self._cursor_pos.y))
            ends = [max((x for x, cell in row if cell.char != " "), default=0) for row in above]
            self.output.cursor_up(sum(x // columns for x in (*ends, self._cursor_pos.x)))
        super().erase(leave_alternate_screen)


class Display:
    """The thread that calls `run` draws and reads keys. Unless a method says otherwise, any thread may call it."""

    def __init__(self, keys_from: TextIO, file: TextIO) -> None:
        self.file, self.keyboard = file, Keyboard(keys_from)
        self.is_lent = False
        self._output, self._area = _Output(file), LiveArea()
        self._lock = threading.Lock()
        self._finished = ["\r"]  # the terminal may have echoed keys
        self._live: Sequence[LiveLine] = ()
        self._is_stale = True
        self._plain_line: Callable[[], str] = str
        self._plain_shown = ""
        self._give_back = asyncio.Event()
        self.app: Application[None] = Application(
            style=Style.from_dict(_STYLE),
            include_default_pygments_style=False,
            color_depth=ColorDepth.DEPTH_1_BIT if os.environ.get("NO_COLOR") else ColorDepth.DEPTH_4_BIT,
            erase_when_done=True,
            max_render_postpone_time=None,
            before_render=self._begin_frame,
            after_render=self._end_frame,
            input=self.keyboard,
            output=self._output,
        )
        self._renderer = self.app.renderer = _Renderer(self.app.renderer.style, self._output)
        self.app.ttimeoutlen = _ESCAPE_SECONDS

    def show(self, layout: Layout, keys: KeyBindingsBase, plain_line: Callable[[], str]) -> None:
        """`plain_line` stands for the layout on a terminal that takes no escape codes."""
        self.app.layout, self.app.key_bindings, self._plain_line = layout, keys, plain_line

    def run(self, work: Callable[[], object]) -> None:
        """Run `work` on a thread of its own, until it or the terminal ends, or `close` is called."""
        failures: list[BaseException] = []

        def work_then_close() -> None:
            try:
                work()
            except BaseException as error:
                failures.append(error)
            self.close()

        worker = threading.Thread(target=work_then_close, daemon=True)
        loop = asyncio.SelectorEventLoop(selectors.SelectSelector())  # macOS's own selector refuses /dev/tty
        with contextlib.suppress(EOFError), asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(self.app.run_async(pre_run=worker.start, set_exception_handler=False))
        if failures:
            raise failures[0]

    def close(self, delay: float = 0) -> None:
        def leave() -> None:
            self._give_back.set()
            if self.app.is_running and not self.app.is_done:
                self.app.exit()

        self.soon(lambda: asyncio.get_running_loop().call_later(delay, leave))

    def soon(self, action: Callable[[], object]) -> None:
        """Have the drawing thread do `action`."""
        if loop := self.app.loop:
            with contextlib.suppress(RuntimeError):  # it has just closed
                loop.call_soon_threadsafe(action)
            self.app.invalidate()

    # Output.

    def paint(self, finished: str, live: Sequence[LiveLine]) -> None:
        with self._lock:
            self._live = live
        self.write(finished)

    def write(self, finished: str) -> None:
        """Add to the scrollback. The text is written as it is, so it must have been made printable."""
        with self._lock:
            self._finished.append(finished)
            self._is_stale = True
        self.app.invalidate()

    @property
    def is_drawn(self) -> bool:
        return not self._is_stale

    def _take_output(self, *, with_live: bool) -> str:
        with self._lock:
            finished, self._finished, self._is_stale = "".join(self._finished), [], False
            return self._area.replaced(finished, self._live if with_live else (), size_of(self.file).columns)

    def _begin_frame(self, _: object) -> None:
        self._output.in_frame = True
        if is_dumb():
            self._draw_plainly("" if self.app.is_done else self._plain_line())
            return
        self._output.write_raw(_BEGIN_FRAME)
        if self._is_stale or self._renderer.is_resized or self.app.is_done:
            self._renderer.erase()
            self._output.write_raw(self._take_output(with_live=not self.app.is_done))

    def _end_frame(self, _: object) -> None:
        self._output.in_frame = False
        self._output.write_raw(_END_FRAME)
        if self.app.is_done:
            self._output.disable_bracketed_paste()
        self._output.flush()

    def _draw_plainly(self, line: str) -> None:
        finished, line = self._take_output(with_live=False), line[1 - size_of(self.file).columns :]
        if not finished and line.startswith(self._plain_shown):
            self._write_now(line.removeprefix(self._plain_shown))
        else:
            self._write_now(f"\r{' ' * len(self._plain_shown)}\r{finished}{line}")
        self._plain_shown = line

    def _write_now(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self.file.write(text)
            self.file.flush()

    # Lending the terminal.

    async def _lend(self, on_lent: Callable[[], object]) -> None:
        self.is_lent = True
        async with in_terminal():
            if is_dumb():
                self._draw_plainly("")
            self._write_now(self._take_output(with_live=False))
            self._output.is_muted = True  # or a resize would erase a part of the borrower's screen
            try:
                on_lent()
                await self._give_back.wait()
            finally:
                self._give_back.clear()
                self._output.is_muted, self._is_stale, self.is_lent = is_dumb(), True, False

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        """The block has the terminal, in its ordinary mode. Not for the drawing thread."""
        lent: Future[None] = Future()
        returned: Future[None] = Future()

        async def lend() -> None:
            while self.is_lent:
                await asyncio.sleep(_ESCAPE_SECONDS)
            await self._lend(lambda: lent.set_result(None))
            returned.set_result(None)

        self.soon(lambda: self.app.create_background_task(lend()))
        lent.result()
        try:
            yield
        finally:
            self.soon(self._give_back.set)
            returned.result()

    def suspend(self) -> None:
        """For the drawing thread."""

        def stop_job() -> None:
            terminal.suspend()
            self._give_back.set()

        self.app.create_background_task(self._lend(stop_job))

    def run_program(self, argv: Sequence[str], cancel: CancelToken, folder: Path | None = None) -> Ran:
        """Keys that the program leaves unread come back to the prompt. Not for the drawing thread."""
        from copilot.system.pseudo_terminal import run_on_terminal

        def take_keys(unread: bytes) -> None:
            self.app.key_processor.feed_multiple(self.keyboard.parse(unread.decode(errors="replace")))
            self.app.key_processor.process_keys()

        with self.lent():
            try:
                ran, unread = run_on_terminal(argv, folder, self.keyboard.fileno(), cancel)
            except (OSError, ValueError) as error:
                raise UsageError(f"Cannot run {argv[0]}: {cause_of(error)}.") from None
            self.soon(lambda: take_keys(unread))
        return ran
