"""Secrets that are masked wherever they stand, because they have been met before."""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator

from copilot.folders import make_private, private_opener, state_dir
from copilot.masking.placeholders import Placeholders
from copilot.masking.scanning import Span, linear

_START_BYTES = 8  # no learnt secret is shorter
_MAX_REMEMBERED = 3000
_MAX_ALTERNATIVES = 3000  # with many more, RE2 falls back on an engine whose time grows with their number


class _Finder:
    """Finds secrets by how they start and how long they are."""

    def __init__(self, shapes: set[tuple[bytes, int]]) -> None:
        self.shapes = shapes
        self._lengths: dict[bytes, list[int]] = {}
        for start, length in sorted(shapes, reverse=True):
            self._lengths.setdefault(start, []).append(length)
        spelled_out = (b"".join(rb"\x%02x" % byte for byte in start) for start in self._lengths)
        self._starts = linear(b"|".join(spelled_out)) if len(self._lengths) <= _MAX_ALTERNATIVES else None
        self._width = len(next(iter(self._lengths)))  # the same for all

    def spans(self, data: bytes, is_secret: Callable[[bytes], bool]) -> Iterator[Span]:
        for start in self._positions(data):
            ends = (start + length for length in self._lengths[data[start : start + self._width]])
            if end := next((end for end in ends if end <= len(data) and is_secret(data[start:end])), None):
                yield Span(start, end)

    def _positions(self, data: bytes) -> Iterator[int]:
        if not self._starts:
            starts, width = self._lengths, self._width
            yield from (at for at in range(len(data)) if data[at : at + width] in starts)
            return
        at = 0
        while found := self._starts.search(data, at):
            yield found.start()
            at = found.start() + 1


class Learnt:
    """The secrets of this run."""

    def __init__(self) -> None:
        self._secrets: set[bytes] = set()
        # Each is less than half as large as the one before it, so that few are searched and few are compiled anew.
        self._finders: list[_Finder] = []
        self._lock = threading.Lock()

    def add(self, secrets: Iterable[bytes]) -> None:
        with self._lock:
            new = set(secrets) - self._secrets
            if not new:
                return
            self._secrets |= new
            shapes, finders = {(secret[:_START_BYTES], len(secret)) for secret in new}, list(self._finders)
            while finders and len(finders[-1].shapes) <= 2 * len(shapes):
                shapes |= finders.pop().shapes
            self._finders = [*finders, _Finder(shapes)]

    def spans(self, data: bytes) -> Iterator[Span]:
        for finder in self._finders:
            yield from finder.spans(data, self._secrets.__contains__)


class Remembered:
    """The secrets of any run that were seen where no rule would find them, as after an edit of the name beside one.

    The file has a line for each: its first three bytes in hexadecimal, its length and its placeholder.
    """

    def __init__(self, placeholders: Placeholders) -> None:
        self._placeholders = placeholders
        self._lock = threading.Lock()
        self._file = state_dir() / "masked"
        self._size = 0
        self._known: set[str] = set()
        self._finder: _Finder | None = None

    def _update(self) -> None:
        """Another run may have added to the file."""
        with self._lock, contextlib.suppress(OSError):
            if (size := os.path.getsize(self._file)) == self._size:
                return
            entries = re.findall(r"(?m)^([0-9a-f]{6}) (\d{1,9}) (\w+)$", self._file.read_text("ascii", "replace"))
            shapes = {(bytes.fromhex(start), int(length)) for start, length, _ in entries}
            self._size, self._known = size, {placeholder for _, _, placeholder in entries}
            self._finder = _Finder(shapes) if shapes else None

    def spans(self, data: bytes) -> Iterator[Span]:
        self._update()
        if finder := self._finder:
            yield from finder.spans(data, lambda secret: self._placeholders.of(secret) in self._known)

    def add(self, secrets: Iterable[bytes]) -> bool:
        """Whether later runs will know all of `secrets`."""
        self._update()
        with self._lock:
            new = {name: secret for secret in secrets if (name := self._placeholders.of(secret)) not in self._known}
            if not new:
                return True
            if len(self._known) + len(new) > _MAX_REMEMBERED:
                return False
            lines = "".join(f"\n{secret[:3].hex()} {len(secret)} {name}" for name, secret in new.items())
            try:
                make_private(self._file.parent)
                with open(self._file, "a", encoding="ascii", opener=private_opener) as file:
                    file.write(lines)
            except OSError:
                return False
            return True
