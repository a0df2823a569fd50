"""The line editor."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import completion_is_selected, is_searching
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from copilot.folders import make_private, private_opener, project_state
from copilot.frontends.terminal.completion import PromptCompleter

_STYLE = {
    "prompt": "bold ansiblue",
    "bottom-toolbar": "noreverse dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "reverse bg:default fg:default",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default nodim",
    "scrollbar.background": "bg:default",
}


class Editor:
    def __init__(self, root: Path, completer: PromptCompleter, status: Callable[[], str]) -> None:
        self._completer = completer
        self._session: PromptSession[str] = PromptSession(
            [("class:prompt", "› ")],
            multiline=True,
            prompt_continuation="  ",
            history=_history(root),
            completer=completer,
            key_bindings=_keys(),
            enable_open_in_editor=True,
            enable_suspend=True,
            tempfile_suffix=".md",
            bottom_toolbar=status,
            reserve_space_for_menu=5,
            style=Style.from_dict(_STYLE),
            color_depth=ColorDepth.DEPTH_1_BIT if os.environ.get("NO_COLOR") else ColorDepth.DEPTH_4_BIT,
        )

    def read(self) -> str:
        """One message. Raises KeyboardInterrupt on Ctrl-C and EOFError on Ctrl-D."""
        self._completer.forget()
        return self._session.prompt(pre_run=self._start_indexing)

    def _start_indexing(self) -> None:
        self._session.app.create_background_task(self._index())

    async def _index(self) -> None:
        """Get to know a large project between keystrokes, so that `@` finds any file at once."""
        buffer = self._session.default_buffer
        await asyncio.sleep(0.05)  # the prompt is drawn first
        while self._completer.index_more():
            await asyncio.sleep(0)
        if buffer.document.get_word_before_cursor(WORD=True).startswith("@") and not completion_is_selected():
            buffer.complete_state = None
            buffer.start_completion()


def _history(root: Path) -> History:
    path = project_state(root, "prompts")
    with contextlib.suppress(OSError):
        make_private(path.parent)
        open(path, "a", opener=private_opener).close()
        return FileHistory(path)
    return InMemoryHistory()


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if completion_is_selected() and not buffer.text.startswith("/"):
            buffer.complete_state = None
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    @keys.add("c-j")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("c-x", "c-e")
    def edit(event: KeyPressEvent) -> None:
        event.current_buffer.open_in_editor(validate_and_handle=False)

    return keys
