"""What the user has sent, on its way from the prompt to the thread that works."""

import threading
from collections import deque
from collections.abc import Callable

from copilot.cancel import CancelToken
from copilot.conversation import Conversation
from copilot.frontends.terminal.draft import Entry
from copilot.frontends.terminal.mentions import Attached


class Inbox:
    """A message that is sent during a turn steers it. A command waits for the turn's end, as does all after it."""

    def __init__(self, conversation: Conversation, as_message: Callable[[Entry], Attached | None]) -> None:
        """`as_message` gives None for what cannot join a turn, such as a command."""
        self._conversation, self._as_message = conversation, as_message
        self._changed = threading.Condition()
        self._current: Entry | None = None
        self._waiting: deque[Entry] = deque()
        self._steering: deque[tuple[Entry, list[str]]] = deque()  # with the notes on what each attached
        self._can_steer = self._is_closed = False
        self.cancel = CancelToken()  # of the current entry, for the waits that are not the conversation's

    @property
    def is_busy(self) -> bool:
        return self._current is not None

    @property
    def queued(self) -> list[Entry]:
        with self._changed:
            return [entry for entry, _ in self._steering] + list(self._waiting)

    def put(self, entry: Entry) -> None:
        with self._changed:
            if self._can_steer and not self._waiting and (message := self._as_message(entry)):
                self._steering.append((entry, message.notes))
                self._conversation.steer(message.prompt)
            else:
                self._waiting.append(entry)
                self._advance()

    def interrupt(self) -> list[Entry]:
        """Stop the work under way. Returns what was queued behind it."""
        with self._changed:
            self.cancel.cancel()
            self._conversation.cancel()
            self._end_steering()
            queued, self._waiting = list(self._waiting), deque()
            return queued

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self.cancel.cancel()
            self._conversation.cancel()
            self._changed.notify()

    def wait_until_idle(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._current, seconds)

    # For the thread that works.

    def wait(self, seconds: float | None = None) -> Entry | None:
        """The entry to work on, until `finish`. None after `close`, or after `seconds`."""
        with self._changed:
            self._changed.wait_for(lambda: self._current or self._is_closed, seconds)
            return None if self._is_closed else self._current

    def begin_turn(self) -> None:
        """Messages that were sent since the turn's own join it too."""
        with self._changed:
            waiting, self._waiting, self._can_steer = self._waiting, deque(), not self.cancel.is_cancelled
            for entry in waiting:
                self.put(entry)

    def take_joined(self) -> tuple[Entry, list[str]]:
        """The message that the conversation has just taken in."""
        with self._changed:
            return self._steering.popleft()

    def end_turn(self) -> None:
        with self._changed:
            self._end_steering()
            self._steering.clear()

    def finish(self) -> None:
        with self._changed:
            self._current = None
            self._advance()
            self._changed.notify_all()

    def _end_steering(self) -> None:
        """Messages that came too late for the turn are the next to be sent."""
        self._can_steer = False
        for _ in self._conversation.take_queued():
            self._waiting.appendleft(self._steering.pop()[0])

    def _advance(self) -> None:
        if not self._current and self._waiting and not self._is_closed:
            self._current, self.cancel = self._waiting.popleft(), CancelToken()
            self._conversation.begin()
            self._changed.notify()
