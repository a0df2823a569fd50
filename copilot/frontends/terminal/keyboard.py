"""Keys from the terminal, with a paste told from typing also where the terminal does not mark it."""

import re
import select
import time
from typing import TextIO

from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

# Two keys that prompt_toolkit has no name for, under the names of two that no keyboard has.
LONE_ESCAPE = Keys.ControlF24
HURRIED_ENTER = Keys.ControlF23  # it came in one piece with its line: from a paste, a slow link or a script

_BLOCK = 1 << 16
_GAP_SECONDS = 0.05  # a paste that arrives in parts has no longer gaps than this, on a good line
_STRAGGLER_SECONDS = 0.5  # and on a bad one
# No hand types these between two reads: a tab or the end of a line inside text, or a page of it. ESC CR is Alt-Enter.
_PASTE = re.compile(r"[^\x1b][\r\n].|[^\x00-\x1f]\t[^\r\n]|\A[^\x1b\x7f]{1000}", re.DOTALL)
_LINE_WITH_ENTER = re.compile(r"[^\x00-\x1f\x7f]+[\r\n]")
_CONTROL_INSIDE = re.compile(r"[\x00-\x1f\x7f].", re.DOTALL)


class Keyboard(Vt100Input):
    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._pasted_at = -_STRAGGLER_SECONDS

    def has_keys(self, seconds: float = 0) -> bool:
        return not self.closed and bool(select.select([self.fileno()], [], [], seconds)[0])

    def read_keys(self) -> list[KeyPress]:
        data = self._read(0)
        if len(data) > 2 and (data.endswith(("\r", "\n")) or _PASTE.search(data)):
            data += self._read(_GAP_SECONDS)
        return self.parse(data)

    def _read(self, gap: float) -> str:
        """All that comes before a silence of `gap` seconds."""
        parts = []
        while self.has_keys(gap) and (part := self.stdin_reader.read(_BLOCK)):
            parts.append(part)
        return "".join(parts)

    def parse(self, data: str) -> list[KeyPress]:
        """The keys in `data`, which arrived all at once."""
        self.vt100_parser.feed(data.replace("\r\n", "\r"))
        keys, self._buffer = self._buffer, []
        marked = next((at for at, key in enumerate(keys) if key.key is Keys.BracketedPaste), None)
        if marked is not None:
            # Pasted text can itself hold the mark that ends a paste.
            rest = "".join(key.data for key in keys[marked + 1 :])
            return [*keys[: marked + 1], KeyPress(Keys.BracketedPaste, rest)] if _CONTROL_INSIDE.search(rest) else keys
        text = "".join(key.data for key in keys)
        is_straggler = len(keys) > 1 and time.monotonic() < self._pasted_at + _STRAGGLER_SECONDS
        if is_straggler or _PASTE.search(text):
            self._pasted_at = time.monotonic()
            return [KeyPress(Keys.BracketedPaste, text)]
        if _LINE_WITH_ENTER.fullmatch(text):
            return [*keys[:-1], KeyPress(HURRIED_ENTER, "")]
        return keys

    def flush_keys(self) -> list[KeyPress]:
        """An Escape that nothing followed is no start of an Alt key, so its binding need not wait for more."""
        return [KeyPress(LONE_ESCAPE, "") if key.key is Keys.Escape else key for key in super().flush_keys()]
