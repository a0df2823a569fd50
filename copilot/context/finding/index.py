"""Which files hold each term. It is only a cache: the answers are the same with it, without it, or if it is damaged."""

import contextlib
import marshal
import os
import re
import sys
import time
from array import array
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from zlib import crc32

from copilot import __version__
from copilot.context.finding.kinds import without_ending
from copilot.context.finding.terms import count_terms, name_key
from copilot.errors import Refusal
from copilot.folders import make_private, private_opener
from copilot.named_tuple import NamedTuple
from copilot.workspace.disk import read_regular

MAX_CACHE_BYTES = 256 << 20  # for all projects together
# Raise the number whenever the terms of a text change, as they do with a new rule of the masker.
_FORMAT = f"6 {__version__} {marshal.version} {sys.byteorder}"
_BUCKETS = 1024
_SETTLING_NANOSECONDS = 2_000_000_000  # the coarsest tick of a file system's clock
# A rough guess at what a file defines, in any language. Only the best files are parsed.
_DEFINED = re.compile(
    r"\n[ \t]*(?:[a-z()]+ ){0,4}?(?:def|class|function|func|fun|fn|struct|interface|type|enum|trait|sub|#define) "
    r"+(?:\([^)\n]{0,80}\) )?(\w+)"
    r"|\n(?:(?:export|pub|const|let|var|static) ){0,3}(?:\w+\.){0,3}(\w+) ?[:=]"
    r"|\n[ \t]*(?:[\w<>,\[\]*&]+ \*?){0,6}(\w+)\([^;\n]{0,200}(?:\{|\)\n\{)"
)


class Field(StrEnum):
    """Where a file has a term. The value goes before the term when it is hashed."""

    TEXT = ""
    FOLDER = "/"
    FILE_NAME = "."
    DEFINED_NAME = "="  # a whole name, as `name_key` spells it
    DEFINED_TERM = "+"


class Stamp(NamedTuple):
    """What changes whenever a file does. No program can set `changed`."""

    size: int
    modified: int
    changed: int
    inode: int


class Entry(NamedTuple):
    number: int
    stamp: tuple[int, ...]  # empty if the file must be read again
    length: int  # in terms
    is_code: bool


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


class Part:
    """The index of some files. A posting is 64 bits: a term's hash (32), a file's number (24) and a count (8)."""

    def __init__(self, file: Path | None = None, stamps: Mapping[str, Stamp] = {}) -> None:
        """What `file` has stored of the files that still have these `stamps`."""
        self.entries: dict[str, Entry] = {}
        self._file = file
        self._paths: list[str] = []  # by number; empty where the file has changed or gone
        self._buckets: list[array[int]] = [array("Q") for _ in range(_BUCKETS)]
        self._settled_before = time.time_ns() - _SETTLING_NANOSECONDS
        if file:
            self._load(file)
        stale = [path for path, entry in self.entries.items() if stamps.get(path) != entry.stamp]
        for path in stale:
            self._paths[self.entries.pop(path).number] = ""
        self._has_changed = bool(stale)

    def add(self, path: str, text: str, stamp: Stamp | None, *, is_code: bool) -> None:
        counts = count_terms(text)
        # A second change within the same tick of the clock would leave no trace.
        settled = tuple(stamp) if stamp and stamp.changed < self._settled_before else ()
        self.entries[path] = Entry(len(self._paths), settled, sum(counts.values()), is_code)
        self._paths.append(path)
        self._has_changed = True
        folder, _, name = path.rpartition("/")
        self._post(Field.TEXT, counts)
        self._post(Field.FOLDER, count_terms(folder))
        self._post(Field.FILE_NAME, count_terms(without_ending(name)))
        if is_code:
            names = ["".join(forms) for forms in _DEFINED.findall("\n" + text)]
            self._post(Field.DEFINED_NAME, dict.fromkeys(map(name_key, names), 1))
            self._post(Field.DEFINED_TERM, count_terms(" ".join(names)))

    def _post(self, field: Field, counts: dict[str, int]) -> None:
        """Record the terms of the newest file."""
        number, buckets, seed = (len(self._paths) - 1) << 8, self._buckets, crc32(field.encode())
        for term, count in counts.items():
            key = crc32(term.encode(), seed)
            buckets[key % _BUCKETS].append(key << 32 | number | (count if count < 255 else 255))

    def counts(self, term: str, field: Field) -> dict[str, int]:
        key, paths = crc32((field + term).encode()), self._paths
        postings = self._buckets[key % _BUCKETS]
        found = {paths[posting >> 8 & 0xFFFFFF]: posting & 0xFF for posting in postings if posting >> 32 == key}
        found.pop("", None)
        return found

    def _load(self, file: Path) -> None:
        with contextlib.suppress(OSError, Refusal):
            data = memoryview(read_regular(file, MAX_CACHE_BYTES))
            if data[:4] == _checksum(data[4:]):
                entries, self._paths, buckets = marshal.loads(data[4:])
                self.entries = {path: Entry(*entry) for path, entry in entries.items()}
                self._buckets = [array("Q", postings) for postings in buckets]
                os.utime(file)  # the least recently used are deleted first

    def save(self) -> None:
        """Replace the file in one step, if that is possible. Of several runs at once, the last one wins."""
        if not ((file := self._file) and self._has_changed):
            return
        if len(self._paths) > len(self.entries) * 5 // 4:
            self._compact()
        entries = {path: tuple(entry) for path, entry in self.entries.items()}
        data = marshal.dumps((entries, self._paths, [postings.tobytes() for postings in self._buckets]))
        draft = file.with_name(f"{file.name}.{os.urandom(6).hex()}")
        with contextlib.suppress(OSError):
            try:
                make_private(file.parent)
                with open(draft, "xb", opener=private_opener) as out:
                    out.writelines([_checksum(data), data])
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
            _trim(file.parent.iterdir())

    def _compact(self) -> None:
        """Drop the postings of forgotten files, and number the others anew."""
        moved = {entry.number: number for number, entry in enumerate(self.entries.values())}
        for key, postings in enumerate(self._buckets):
            numbered = ((posting, posting >> 8 & 0xFFFFFF) for posting in postings)
            self._buckets[key] = array("Q", [at + (moved[old] - old << 8) for at, old in numbered if old in moved])
        self.entries = {path: entry._replace(number=moved[entry.number]) for path, entry in self.entries.items()}
        self._paths = list(self.entries)


class Index:
    def __init__(self, parts: list[Part]) -> None:
        self._parts = parts
        self.entries = {path: entry for part in parts for path, entry in part.entries.items()}

    def counts(self, term: str, field: Field = Field.TEXT) -> dict[str, int]:
        """How often each file has `term`."""
        found: dict[str, int] = {}
        for part in self._parts:
            found |= part.counts(term, field)
        return found


def _checksum(data: bytes | memoryview) -> bytes:
    """It covers the format too, so that another release's file counts as damaged."""
    return crc32(data, crc32(_FORMAT.encode())).to_bytes(4)


def _trim(files: Iterable[Path]) -> None:
    total = 0
    for status, file in sorted(((file.stat(), file) for file in files), key=lambda found: -found[0].st_mtime_ns):
        total += status.st_size
        if total > MAX_CACHE_BYTES:
            file.unlink(missing_ok=True)
