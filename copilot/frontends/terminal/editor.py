"""The prompt, which stays live, and the questions that take its place for a while."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from queue import SimpleQueue
from typing import Protocol

from prompt_toolkit.filters import Condition, FilterOrBool, is_searching, to_filter
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.search import accept_search, stop_search

from copilot.cancel import CancelToken
from copilot.errors import CopilotError
from copilot.frontends.terminal.display import Display
from copilot.frontends.terminal.draft import Draft, Entry
from copilot.frontends.terminal.keyboard import HURRIED_ENTER, LONE_ESCAPE
from copilot.frontends.terminal.layout import PROMPT, Surroundings, prompt_layout
from copilot.frontends.terminal.picker import SHOWN_ROWS, Choice, Picker
from copilot.named_tuple import NamedTuple
from copilot.system import terminal
from copilot.text import one_line, printable

# A question waits for so long a pause in the typing: within a message, and after one.
_PAUSE_IN_MESSAGE, _PAUSE_AFTER_MESSAGE = 1.0, 0.4
# A key that comes this soon after a question has cut into a message was meant for the message.
_REACTION_SECONDS = 0.35
_POLL_SECONDS = 0.02
_PICKER_BATCH = 500


class Listener(Protocol):
    """Whom the prompt serves. The drawing thread calls these."""

    @property
    def is_busy(self) -> bool: ...

    @property
    def queued(self) -> Sequence[Entry]: ...

    def status(self) -> str: ...

    def submit(self, entry: Entry) -> None: ...

    def interrupt(self) -> None: ...

    def leave(self) -> None: ...


class _Question(NamedTuple):
    prompt: str
    hint: str
    replies: SimpleQueue[Entry | None]
    picker: Picker | None = None


class Editor:
    """`ask` and `pick` are for the working thread, and wait for the user. All else runs on the drawing thread."""

    def __init__(self, display: Display, draft: Draft, listener: Listener, prompt: str = PROMPT) -> None:
        self.display, self.draft, self.answer = display, draft, Draft()
        self._listener, self._prompt = listener, prompt
        self._question: _Question | None = None
        self._is_open = False  # whether keys go to the question
        self._typed_at = self._reaction_ends = -math.inf
        self._layout = prompt_layout(draft.buffer, self.answer.buffer, self._surroundings)
        display.show(self._layout, self._keys(), self._plain_line)
        display.app.key_processor.before_key_press += self._note_key

    def ask(self, question: str, hint: str, cancel: CancelToken) -> Entry | None:
        """The answer. None if the user gave none, or `cancel` ended the wait."""
        asked = _Question(question, hint, SimpleQueue())
        self.display.soon(lambda: self._pose(asked))
        return self._reply_to(asked, cancel)

    def pick(self, prompt: str, choices: Iterable[Choice], query: str, cancel: CancelToken) -> str | None:
        """The value that the user chooses. The list shows while `choices` are still being read."""
        picker = Picker()
        asked = _Question(prompt, "Type to search · ↑↓ move · Enter opens · Esc closes", SimpleQueue(), picker)
        self.display.soon(lambda: self._pose(asked, query))
        for choice in choices:
            picker.add(choice)
            if not asked.replies.empty() or cancel.is_cancelled:
                break
            if len(picker) % _PICKER_BATCH == SHOWN_ROWS:
                self.display.app.invalidate()
        self.display.app.invalidate()
        reply = self._reply_to(asked, cancel)
        return reply.text if reply else None

    def _reply_to(self, asked: _Question, cancel: CancelToken) -> Entry | None:
        with cancel.calling(lambda: self.display.soon(lambda: self._withdraw(asked))):
            return asked.replies.get()

    # Opening and closing a question.

    def _pose(self, question: _Question, text: str = "") -> None:
        self._question = question
        self.answer.replace(text)
        if question.picker is None:
            self.display.app.create_background_task(self._open_in_a_pause(question))
        else:
            self._set_open(True)

    async def _open_in_a_pause(self, question: _Question) -> None:
        while self._question is question and not self._is_paused():
            await asyncio.sleep(_POLL_SECONDS)
        if self._question is question:
            if self._is_in_message and self._typed_at > -math.inf:
                self._reaction_ends = time.monotonic() + _REACTION_SECONDS
            self.answer.remember(self.draft.text.strip())  # Up makes it the answer
            self._set_open(True)

    def _is_paused(self) -> bool:
        """Whether all before the question is on the screen, and every key so far has gone to the draft."""
        if not self.display.is_drawn or self.display.is_lent or is_searching():
            return False
        terminal.wait_until_shown(self.display.keyboard.fileno())
        pause = _PAUSE_IN_MESSAGE if self._is_in_message else _PAUSE_AFTER_MESSAGE
        return time.monotonic() > self._typed_at + pause and not self.display.keyboard.has_keys()

    @property
    def _is_in_message(self) -> bool:
        return bool(self.draft.buffer.document.current_line)

    def _note_key(self, _: object) -> None:
        if self._question and self._is_open and time.monotonic() < self._reaction_ends:
            self._set_open(False)
            self._pose(self._question)
        if not self._is_open:
            self._typed_at = time.monotonic()

    def _set_open(self, is_open: bool) -> None:
        self._is_open = is_open
        self._layout.focus(self._focused.buffer)
        self.display.app.invalidate()

    def _withdraw(self, question: _Question) -> None:
        if self._question is question:
            self._close(None)

    def _close(self, reply: Entry | None) -> None:
        """With no reply, the words of an unfinished answer go to the draft."""
        assert self._question
        if self._question.picker is None and self._is_open:
            self.display.write(printable(self._question.prompt + (reply.shown if reply else "")) + "\n")
            if self.answer.text:
                self.draft.put_back([self.answer.take()])
        self.answer.buffer.reset()
        self._question.replies.put(reply)
        self._question, self._typed_at, self._reaction_ends = None, -math.inf, -math.inf
        self._set_open(False)

    # What shows.

    @property
    def _focused(self) -> Draft:
        return self.answer if self._is_open else self.draft

    @property
    def _picker(self) -> Picker | None:
        return self._question.picker if self._question else None

    def _surroundings(self) -> Surroundings:
        question, waiting = self._question, [f"queued: {one_line(entry.shown)}" for entry in self._listener.queued]
        if question and self._is_open:
            choices, selected = question.picker.matches(self.answer.text) if question.picker else ([], None)
            if unsent := one_line(self.draft.buffer.text):
                waiting.append(f"not sent yet: {unsent}")
            return Surroundings(question.prompt, question.hint, waiting, choices, selected, is_question=True)
        is_waiting = question and self._typed_at > -math.inf
        status = "A question waits until you stop typing" if is_waiting else self._listener.status()
        state = self.draft.buffer.complete_state
        choices = [Choice(c.text, c.display_text, c.display_meta_text) for c in state.completions] if state else []
        return Surroundings(self._prompt, status, waiting, choices, state.complete_index if state else None)

    def _plain_line(self) -> str:
        shown = self._surroundings()
        chosen = f"  [{shown.choices[shown.selected or 0].label}]" if self._picker and shown.choices else ""
        return printable(shown.prompt + self._focused.buffer.text.replace("\n", " ") + chosen)

    # Keys.

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        is_picking = Condition(lambda: self._picker is not None)
        is_asking = Condition(lambda: self._is_open)
        is_empty = Condition(lambda: not self._focused.buffer.text)

        def bind(action: Callable[[], None], *sequences: str, when: FilterOrBool = True) -> None:
            for sequence in sequences:
                keys.add(*sequence.split(), filter=~is_searching & to_filter(when))(lambda _: action())

        bind(self._enter, "enter")
        bind(partial(self._enter, is_hurried=True), HURRIED_ENTER.value)
        bind(lambda: self._focused.buffer.insert_text("\n"), "escape enter", "c-j")
        bind(self._enter, "c-j", when=is_asking)  # how a program that drives a terminal ends a line
        bind(self._escape, LONE_ESCAPE.value, f"escape {LONE_ESCAPE.value}")
        bind(self._control_c, "c-c", "<sigint>")
        bind(self._listener.leave, "c-d", when=is_empty)
        bind(partial(self._close, None), "c-d", when=is_asking)
        bind(self._write_in_editor, "c-x c-e")
        bind(self.display.suspend, "c-z")
        moves = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -SHOWN_ROWS, "pagedown": SHOWN_ROWS}
        for sequence, steps in moves.items():
            bind(partial(self._move, steps), sequence, when=is_picking)
        keys.add(Keys.BracketedPaste, filter=~is_searching)(self._paste)
        keys.add(HURRIED_ENTER, filter=is_searching)(lambda _: accept_search())
        keys.add(LONE_ESCAPE, filter=is_searching)(lambda _: stop_search())
        return keys

    def _paste(self, event: KeyPressEvent) -> None:
        self._focused.paste(event.data)

    def _move(self, steps: int) -> None:
        if self._picker is not None:
            self._picker.move(steps)

    def _enter(self, *, is_hurried: bool = False) -> None:
        buffer = self._focused.buffer
        completion = buffer.complete_state and buffer.complete_state.current_completion
        if self._picker is not None:
            choices, selected = self._picker.matches(buffer.text)
            if choices:
                self._close(Entry(choices[selected].value, ""))
        elif completion and completion.text.startswith("@"):
            buffer.complete_state = None
        elif buffer.document.char_before_cursor == "\\" and buffer.cursor_position:
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        elif self._is_open:
            self._close(self.answer.take(is_hurried=is_hurried))
        elif (entry := self.draft.take(is_hurried=is_hurried)).text:
            if not self._listener.is_busy:
                self._typed_at = -math.inf  # this message starts the work, so it was not typed ahead of a question
            self._listener.submit(entry)

    def _escape(self) -> None:
        if self._listener.is_busy:
            self._listener.interrupt()
        else:
            self.draft.buffer.cancel_completion()

    def _control_c(self) -> None:
        if self._listener.is_busy:
            self._listener.interrupt()
        else:
            self.draft.take()  # Up brings it back

    def _write_in_editor(self) -> None:
        from copilot.frontends.terminal.external_editor import edited

        draft = self._focused

        def edit(text: str) -> None:
            try:
                for new in edited({"message.md": text}, self.display, CancelToken()).values():
                    self.display.soon(partial(draft.replace, new.removesuffix("\n")))
            except CopilotError as error:
                self.display.write(printable(str(error)) + "\n")

        threading.Thread(target=edit, args=(draft.text,), daemon=True).start()
