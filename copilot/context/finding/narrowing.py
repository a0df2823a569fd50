"""Choosing what to read in a project that is too large to index: by path, and by a plain search for names."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Generator

from copilot.cancel import CancelToken
from copilot.context.finding.corpus import MAX_FILE_BYTES, Effort, Reader, add_file
from copilot.context.finding.index import Index, Part
from copilot.context.finding.kinds import Kind, kind_of
from copilot.context.finding.query import Query
from copilot.context.finding.terms import STOP_WORDS, path_clues, words_in
from copilot.errors import Refusal
from copilot.events import Event, Notice, Waiting
from copilot.text import counted
from copilot.workspace.files import Workspace

_MAX_NEEDLES = 4
_MAX_BY_PATH = 2000
_OPENING_COST_BYTES = 8000  # opening a file takes about as long as searching this much
_SLOW_FILES = 30_000
_DEFINITION_BONUS = 2


def narrowed_index(
    workspace: Workspace, files: list[str], query: Query, effort: Effort, cancel: CancelToken
) -> Generator[Event, None, Index]:
    """An index of the likeliest files. Nothing is stored."""
    by_path = _path_scores(files, query)
    if len(files) > _SLOW_FILES:
        yield Notice(f"Searching {counted(len(files), 'file')}, which are too many to index.")
    needles = _needles(query)
    by_likeness = sorted(files, key=lambda path: -by_path.get(path, 0))
    hits = yield from _scan(workspace, by_likeness, needles, effort, cancel)
    spread = Counter(needle for found in hits.values() for needle in found)

    def cost(path: str, found: dict[bytes, float]) -> float:
        score = by_path.get(path, 0) + sum(math.log(len(files) / spread[needle]) * found[needle] for needle in found)
        return -score if kind_of(path) == Kind.SOURCE else -score / 2

    likely = set(by_likeness[: min(len(by_path), _MAX_BY_PATH)])
    waiting = [(cost(path, hits.get(path, {})), path) for path in likely.union(hits)]
    heapq.heapify(waiting)
    part, reader, room = Part(), Reader(workspace), effort.chosen_bytes
    while waiting and room > 0:
        cancel.raise_if_cancelled()
        path = heapq.heappop(waiting)[1]
        if kind_of(path) == Kind.UNREAD or len(text := reader.text(path)) > MAX_FILE_BYTES:
            continue
        # The scan saw real bytes. A hit inside a secret must not count, or a query could probe it.
        if path in hits and (masked := _hits_in(text.encode(errors="replace"), list(hits[path]))) != hits[path]:
            hits[path] = masked
            if masked or path in likely:
                heapq.heappush(waiting, (cost(path, masked), path))
            continue
        add_file(part, path, text)
        room -= len(text) + _OPENING_COST_BYTES // 8
    return Index([part])


def _path_scores(files: list[str], query: Query) -> defaultdict[str, float]:
    """A rare clue counts for more, and so does one in the file's own name."""
    scores: defaultdict[str, float] = defaultdict(float)
    lowered = [(path, path.lower()) for path in files]
    for clue in path_clues(query.terms):
        found = [(path, lower) for path, lower in lowered if clue in lower]
        rarity = math.log(max(len(files), 1) / (len(found) + 1))
        for path, lower in found:
            scores[path] += rarity if clue in lower.rpartition("/")[2] else rarity * 0.7
    return scores


def _needles(query: Query) -> list[bytes]:
    """The query's names, those of its title first, and then its title's longest words."""
    names = sorted(query.names, key=lambda key: (key not in query.title_names, -len(key)))
    words = [word for word in words_in(query.title) if word.decode(errors="replace").lower() not in STOP_WORDS]
    needles = [query.names[key].encode() for key in names] or sorted(words, key=len, reverse=True)
    return list(dict.fromkeys(needle for needle in needles if len(needle) > 3))[:_MAX_NEEDLES]


def _scan(
    workspace: Workspace, files: list[str], needles: list[bytes], effort: Effort, cancel: CancelToken
) -> Generator[Event, None, dict[str, dict[bytes, float]]]:
    hits, room = {}, effort.scanned_bytes
    for done, path in enumerate(files if needles else []):
        cancel.raise_if_cancelled()
        if done % 5000 == 4999:
            yield Waiting(f"Searching, {100 * done // len(files)}%")
        if kind_of(path) > Kind.TEST:
            continue
        try:
            data = workspace.read_bytes(path, MAX_FILE_BYTES)
        except (OSError, Refusal):
            continue
        if found := _hits_in(data, needles):
            hits[path] = found
        room -= len(data) + _OPENING_COST_BYTES
        if room <= 0:
            break
    return hits


def _hits_in(data: bytes, needles: list[bytes]) -> dict[bytes, float]:
    return {needle: _DEFINITION_BONUS if _may_define(data, needle) else 1 for needle in needles if needle in data}


def _may_define(data: bytes, name: bytes) -> bool:
    """Whether one of the first lines with `name` is hardly indented and is no statement or comment."""
    at = 0
    for _ in range(20):
        if (at := data.find(name, at)) < 0:
            break
        start, at = data.rfind(b"\n", max(at - 200, 0), at) + 1, at + len(name)
        line = data[start : start + 300].partition(b"\n")[0].rstrip().removeprefix(b"    ").removeprefix(b"  ")
        if line[:1].isalpha() and line.endswith((b"{", b":", b",", b")")) and b"=" not in line.partition(name)[0]:
            return True
    return False
