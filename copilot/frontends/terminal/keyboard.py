"""Keys from the terminal, with a paste told from typing also where the terminal does not mark it."""

import re
import select
import time
from typing import TextIO

from prompt_toolkit.input.vt100 import Vt100Input
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

LONE_ESCAPE = Keys.ControlF24  # prompt_toolkit has no name for it, and no keyboard has this key

_BLOCK = 1 << 16
_GAP_SECONDS = 0.05  # a paste that arrives in parts has no longer gaps than this, on a good line
_STRAGGLER_SECONDS = 0.5  # and on a bad one
# No hand types these between two reads: a tab or the end of a line inside text, or a page of it. ESC CR is Alt-Enter.
_PASTE = re.compile(r"[^\x1b][\r\n].|[^\x00-\x1f]\t[^\r\n]|\A[^\x1b\x7f]{1000}", re.DOTALL)
# One line with its Enter may be a paste, a slow link or a script. It is sent, but only as text.
_RISKY_LINE = re.compile(r"(![^\x00-\x1f\x7f]+|[^\x00-\x1f\x7f@]*@[^\x00-\x1f\x7f]+)[\r\n]")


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
        while self.has_keys(gap):
            parts.append(self.stdin_reader.read(_BLOCK))
        return "".join(parts)

    def parse(self, data: str) -> list[KeyPress]:
        """The keys in `data`, which arrived all at once."""
        self.vt100_parser.feed(data.replace("\r\n", "\r"))
        keys, self._buffer = self._buffer, []
        if len(keys) < 2 or any(key.key is Keys.BracketedPaste for key in keys):
            return keys
        text = "".join(key.data for key in keys)
        if _PASTE.search(text) or time.monotonic() < self._pasted_at + _STRAGGLER_SECONDS:
            self._pasted_at = time.monotonic()
            return [KeyPress(Keys.BracketedPaste, text)]
        if line := _RISKY_LINE.fullmatch(text):
            return [KeyPress(Keys.BracketedPaste, line[1]), KeyPress(Keys.Enter, "\r")]
        return keys

    def flush_keys(self) -> list[KeyPress]:
        """An Escape that nothing followed is no start of an Alt key, so its binding need not wait for more."""
        return [KeyPress(LONE_ESCAPE, "") if key.key is Keys.Escape else key for key in super().flush_keys()]
