"""Finding the lines that match a pattern, in time linear in the text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.text import with_lf
from copilot.workspace.files import Workspace
from copilot.workspace.search.pattern import Pattern

_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Hit(NamedTuple):
    line: int  # counted from 0
    column: int


class FileHits(NamedTuple):
    path: str
    text: str
    hits: list[Hit]
    more: bool


class Search:
    def __init__(self, workspace: Workspace, pattern: Pattern) -> None:
        self._workspace, self._pattern = workspace, pattern
        self.skipped: list[str] = []  # too large or unreadable

    def run(self, paths: Iterable[str], per_file: int) -> Iterator[FileHits]:
        for path in paths:
            if (found := self.in_file(path, per_file)) is not None:
                yield found

    def in_file(self, path: str, limit: int) -> FileHits | None:
        try:
            data = self._workspace.read_bytes(path)
        except (OSError, Refusal):
            self.skipped.append(path)
            return None
        regex = self._pattern.regex
        is_wide = data.startswith(_WIDE_MARKS) or (b"\0" in data[:4] and _looks_wide(data))
        if not (is_wide or self._pattern.loose.search(data)):
            return None
        if not (text := with_lf(decode(data) or "")):
            return None
        data = text.encode(errors="replace")
        hits: list[Hit] = []
        line = counted = at = 0
        while len(hits) <= limit and at < len(data) and (match := regex.search(data, at)):
            start = data.rfind(b"\n", 0, match.start()) + 1
            if start == len(data):
                break
            line, counted = line + data.count(b"\n", counted, start), start
            hits.append(Hit(line, len(data[start : match.start()].decode(errors="ignore"))))
            at = data.find(b"\n", match.start()) + 1 or len(data)
        return FileHits(path, text, hits[:limit], len(hits) > limit) if hits else None


def _looks_wide(data: bytes) -> bool:
    """Whether NULs fall as they do in UTF-16 or UTF-32 text: often, but never four together."""
    sample = data[:2000]
    return b"\0\0\0\0" not in sample and sample.count(0) > len(sample) // 8
