"""The files that are ranked, and their index. All work is bounded by counts, so load never changes a result."""

import contextlib
import copy
import heapq
import os
from collections.abc import Generator
from typing import NamedTuple

from copilot.cancel import CancelToken
from copilot.context.finding.index import Index, Stamp, stamp_of
from copilot.context.finding.kinds import Kind, kind_of, kind_of_folder
from copilot.context.finding.query import Query
from copilot.context.finding.terms import path_clues
from copilot.errors import Refusal
from copilot.events import Event, Notice, Waiting
from copilot.folders import cache_dir, project_key
from copilot.text import counted
from copilot.workspace.files import Workspace
from copilot.workspace.shown import from_bytes

MAX_FILE_BYTES = 1 << 20  # a larger file is read only if the query names it
MAX_INDEXED_FILES, MAX_INDEXED_BYTES = 25_000, 64 << 20
_MAX_NAMED_FILE_BYTES = 8 << 20
_STORED_FROM_BYTES = 100_000  # less is quicker to read again
_SLOW_BYTES = 4 << 20
_MINIFIED_LINE_CHARS = 1000  # on average


class Effort(NamedTuple):
    listed_files: int
    scanned_bytes: int  # searched for the query's names, in a project that is too large to index
    chosen_bytes: int  # then ranked there
    examined_bytes: int  # of the best files, which are cut into pieces
    parses_short_files: bool


QUICK = Effort(MAX_INDEXED_FILES, 40 << 20, 1 << 20, 800_000, parses_short_files=False)
THOROUGH = Effort(1_000_000, 2 << 30, 8 << 20, 32 << 20, parses_short_files=True)


class Reader:
    """Reads masked text without counting its secrets as sent, since nearly none of it is."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = copy.copy(workspace)
        self._workspace.masker = workspace.masker.apart()

    def text(self, path: str) -> str:
        return shown_text(self._workspace, path)


def shown_text(workspace: Workspace, path: str) -> str:
    """A file on disk as `read_file` numbers it. Empty if it is binary or unreadable."""
    try:
        shown = from_bytes(workspace, path, workspace.read_bytes(path, _MAX_NAMED_FILE_BYTES))
    except (OSError, Refusal):
        return ""
    return shown.text if shown else ""


def list_files(workspace: Workspace, query: Query, limit: int, cancel: CancelToken) -> list[str]:
    """Visible files, up to the folder that passes `limit`. Folders named like the query come first, and tests last."""
    clues = path_clues(query.terms)
    files: list[str] = []
    waiting = [(0, Kind.SOURCE, 0, "")]
    listed = 0
    while waiting and listed <= limit:
        cancel.raise_if_cancelled()
        unlikeness, _, depth, folder = heapq.heappop(waiting)
        listing, prefix = workspace.listing(folder), folder and folder + "/"
        files += [prefix + name for name in listing.files]
        listed += max(len(listing.files), 1)
        for name in listing.folders:
            if (kind := kind_of_folder(prefix + name)) != Kind.UNREAD:
                is_clue = any(map(name.lower().__contains__, clues))
                heapq.heappush(waiting, (unlikeness - is_clue, kind, depth + 1, prefix + name))
    return files


def indexed_files(workspace: Workspace, files: list[str]) -> dict[str, Stamp] | None:
    """All the source among `files`, and as much else as fits. None if the source itself does not fit."""
    if len(files) > MAX_INDEXED_FILES:
        return None
    stamps: dict[str, Stamp] = {}
    total = 0
    for kind, path in sorted((kind_of(path), path) for path in files):
        if kind == Kind.UNREAD:
            break
        with contextlib.suppress(OSError):
            stamp = stamp_of(os.stat(workspace.absolute(path)))
            if stamp.size > MAX_FILE_BYTES:
                continue
            total += stamp.size
            if total > MAX_INDEXED_BYTES:
                return None if kind == Kind.SOURCE else stamps
            stamps[path] = stamp
    return stamps


def current_index(workspace: Workspace, stamps: dict[str, Stamp], cancel: CancelToken) -> Generator[Event, None, Index]:
    """The index of exactly these files. Only those that changed since it was stored are read."""
    is_stored = sum(stamp.size for stamp in stamps.values()) >= _STORED_FROM_BYTES
    file = cache_dir() / "index" / (project_key(workspace.root) + ("" if workspace.masker.enabled else "-unmasked"))
    index = Index.load(file) if is_stored else Index()
    has_changed = index.keep_only(stamps)
    unread = [path for path in stamps if path not in index.entries]
    total, done = sum(stamps[path].size for path in unread), 0
    if total >= _SLOW_BYTES:
        yield Notice(f"Indexing {counted(len(unread), 'file')}. Next time only those that changed are read.")
    reader = Reader(workspace)
    for path in unread:
        cancel.raise_if_cancelled()
        add_file(index, path, reader.text(path), stamps[path])
        before, done = done, done + stamps[path].size
        if total >= _SLOW_BYTES and done >> 20 > before >> 20:
            yield Waiting(f"Indexing, {100 * done // total}%")
    if is_stored and (has_changed or unread):
        index.save(file)
    return index


def add_file(index: Index, path: str, text: str, stamp: Stamp | None = None) -> None:
    is_minified = len(text) > _MINIFIED_LINE_CHARS * (text.count("\n") + 5)
    index.add(path, "" if is_minified else text, stamp, is_code=kind_of(path) == Kind.SOURCE)
