"""The files that are ranked, and their index. All work is bounded by counts, so load never changes a result."""

import heapq
import os
from collections import defaultdict
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.context.finding.index import Index, Part, Stamp, stamp_of
from copilot.context.finding.kinds import Kind, kind_of, kind_of_folder, kinds_asked_for
from copilot.context.finding.query import Mention, Query
from copilot.context.finding.terms import path_clues
from copilot.errors import Refusal
from copilot.events import Event, Notice, Waiting
from copilot.folders import cache_dir, project_key
from copilot.masking.masker import Masker
from copilot.named_tuple import NamedTuple
from copilot.patch.notebook import is_notebook
from copilot.text import counted
from copilot.workspace.files import Workspace
from copilot.workspace.shown import from_bytes

MAX_FILE_BYTES = 1 << 20  # a larger file is read only if the query names it
MAX_INDEXED_FILES, MAX_INDEXED_BYTES = 25_000, 64 << 20
_MAX_NAMED_FILE_BYTES = 8 << 20
_MAX_OTHER_FILE_BYTES = 200_000  # more than settings or a template ever take: it is data
_SMALL_PROJECT_FILES, _SMALL_PROJECT_BYTES = 1500, 8 << 20
_STORED_FROM_FILES, _STORED_FROM_BYTES = 10, 20_000  # less of both is quicker to read again
_SLOW_BYTES = 4 << 20
_MINIFIED_LINE_CHARS = 1000  # on average

Shelves = dict[Kind, dict[str, Stamp]]  # the files to index; each kind is stored apart


class Effort(NamedTuple):
    listed_files: int
    scanned_bytes: int  # searched for the query's names, in a project that is too large to index
    chosen_bytes: int  # then ranked there
    examined_bytes: int  # of the best files, which are cut into pieces
    parses_short_files: bool
    reads_every_kind: bool  # otherwise a large project's tests and docs are read only if the query asks for them


QUICK = Effort(MAX_INDEXED_FILES, 40 << 20, 800_000, 500_000, parses_short_files=False, reads_every_kind=False)
THOROUGH = Effort(1_000_000, 2 << 30, 8 << 20, 32 << 20, parses_short_files=True, reads_every_kind=True)


class Listed(NamedTuple):
    files: list[str]
    has_all_source: bool
    has_all: bool


class Reader:
    """Reads masked text without counting its secrets as sent, since nearly none of it is."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._masker = workspace, workspace.masker.apart()

    def text(self, path: str) -> str:
        return shown_text(self._workspace, self._masker, path)


def shown_text(workspace: Workspace, masker: Masker, path: str) -> str:
    """A file on disk as `read_file` numbers it. Empty if it is binary or unreadable."""
    try:
        shown = from_bytes(masker, path, workspace.read_bytes(path, _MAX_NAMED_FILE_BYTES))
    except (OSError, Refusal):
        return ""
    return shown.text if shown else ""


def list_files(workspace: Workspace, query: Query, effort: Effort, cancel: CancelToken) -> Listed:
    """Visible files, as far as the effort goes. Source comes first, and in it the folders named like the query."""
    clues = path_clues(query.terms)
    wants_all = effort.reads_every_kind or bool(kinds_asked_for(query)) or any(map(_may_be_file, query.mentions))
    files: list[str] = []
    waiting = [(False, 0, 0, "")]  # whether a folder is beside the source, how unlike the query, how deep, its path
    listed = 0
    while waiting and listed <= (_SMALL_PROJECT_FILES if waiting[0][0] and not wants_all else effort.listed_files):
        cancel.raise_if_cancelled()
        _, unlikeness, depth, folder = heapq.heappop(waiting)
        listing, prefix = workspace.listing(folder), folder and folder + "/"
        files += [prefix + name for name in listing.files]
        listed += max(len(listing.files), 1)
        for name in listing.folders:
            if (kind := kind_of_folder(prefix + name)) != Kind.UNREAD:
                is_clue = any(map(name.lower().__contains__, clues))
                heapq.heappush(waiting, (kind != Kind.SOURCE, unlikeness - is_clue, depth + 1, prefix + name))
    return Listed(files, has_all_source=not waiting or waiting[0][0], has_all=not waiting)


def _may_be_file(mention: Mention) -> bool:
    return kind_of(mention.path.rpartition("/")[2]) != Kind.OTHER


def files_to_index(workspace: Workspace, listed: Listed, query: Query, effort: Effort) -> Shelves | None:
    """All the source, and each other kind that is wanted and fits. None if the source itself is too much."""
    if not listed.has_all_source:
        return None
    by_kind = defaultdict(list)
    for path in listed.files:
        kind = kind_of(path)
        by_kind[Kind.OTHER if kind == Kind.PROSE and "/" not in path else kind].append(path)  # a README always counts
    wanted = set(Kind) if effort.reads_every_kind else {Kind.SOURCE, Kind.OTHER, *kinds_asked_for(query)}
    is_small = listed.has_all and len(listed.files) <= _SMALL_PROJECT_FILES
    shelves: Shelves = {}
    count = size = 0
    for kind in sorted(by_kind.keys() - {Kind.UNREAD}, key=lambda kind: (kind not in wanted, kind)):
        is_wanted = kind in wanted or Kind.SOURCE not in shelves
        if not (is_wanted or is_small):
            continue
        stamps = _stamps(workspace, by_kind[kind], kind) if count + len(by_kind[kind]) <= MAX_INDEXED_FILES else None
        room = (MAX_INDEXED_BYTES if is_wanted else _SMALL_PROJECT_BYTES) - size
        if stamps is not None and _size_of(stamps) <= room:
            shelves[kind], count, size = stamps, count + len(stamps), size + _size_of(stamps)
        elif not shelves:
            return None
    return shelves


def _stamps(workspace: Workspace, paths: list[str], kind: Kind) -> dict[str, Stamp]:
    stamps, limit = {}, _MAX_OTHER_FILE_BYTES if kind == Kind.OTHER else MAX_FILE_BYTES
    for path in paths:
        try:
            stamp = stamp_of(os.stat(workspace.absolute(path)))
        except OSError:
            continue
        if stamp.size <= (_MAX_NAMED_FILE_BYTES if is_notebook(path) else limit):  # most of a notebook is images
            stamps[path] = stamp
    return stamps


def _size_of(stamps: dict[str, Stamp]) -> int:
    return sum(stamp.size for stamp in stamps.values())


def current_index(workspace: Workspace, shelves: Shelves, cancel: CancelToken) -> Generator[Event, None, Index]:
    """The index of exactly these files. Only those that changed since it was stored are read."""
    name = project_key(workspace.root) + ("" if workspace.masker.enabled else "-unmasked")
    parts: dict[Kind, Part] = {}
    unread: dict[str, Stamp] = {}
    for kind, stamps in shelves.items():
        file = cache_dir() / "index" / f"{name}-{kind.name.lower()}"
        is_stored = len(stamps) >= _STORED_FROM_FILES or _size_of(stamps) >= _STORED_FROM_BYTES
        parts[kind] = part = Part(file if is_stored else None, stamps)
        unread |= {path: stamp for path, stamp in stamps.items() if path not in part.entries}
    total, done = _size_of(unread), 0
    if total >= _SLOW_BYTES:
        yield Notice(f"Indexing {counted(len(unread), 'file')}. Next time only those that changed are read.")
    reader = Reader(workspace)
    for kind, part in parts.items():
        for path in filter(unread.__contains__, shelves[kind]):
            cancel.raise_if_cancelled()
            add_file(part, path, reader.text(path), unread[path])
            before, done = done, done + unread[path].size
            if total >= _SLOW_BYTES and done >> 20 > before >> 20:
                yield Waiting(f"Indexing, {100 * done // total}%")
        part.save()
    return Index(list(parts.values()))


def add_file(part: Part, path: str, text: str, stamp: Stamp | None = None) -> None:
    is_minified = len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 5)
    part.add(path, "" if is_minified else text, stamp, is_code=kind_of(path) == Kind.SOURCE)
