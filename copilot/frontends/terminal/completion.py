"""Completion of `/commands` and `@paths`."""

import threading
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from copilot.errors import Refusal
from copilot.workspace.files import Workspace

_SHOWN = 50
_MAX_INDEXED = 200_000
_BATCH = 200
_KEY_SECONDS = 0.01  # of indexing for one keystroke
_NEAR_MISS_SECONDS = 0.2
_NEAR = 80  # of 100


class PathIndex:
    """The visible files, learned a few at a time so that no key has to wait. Any thread may use it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self.forget()

    def forget(self) -> None:
        """Files may have come and gone."""
        with self._lock:
            self._unindexed = islice(self._workspace.walk(), _MAX_INDEXED)
            self._batches: list[tuple[str, list[str]]] = []  # each behind all its text in lower case

    def learn(self, seconds: float = 0) -> bool:
        """Index at least one more batch. False once all files are known."""
        deadline = time.monotonic() + seconds
        with self._lock:
            while paths := list(islice(self._unindexed, _BATCH)):
                self._batches.append(("\n".join(paths).lower(), paths))
                if time.monotonic() >= deadline:
                    return True
        return False

    def containing(self, text: str) -> Iterator[str]:
        self.learn(_KEY_SECONDS)
        wanted = text.lower()
        return (path for whole, paths in self._batches if wanted in whole for path in paths if wanted in path.lower())

    def nearest(self, missing: str) -> str | None:
        """The file that was probably meant: one with a like name, and among those the likest path."""
        from rapidfuzz import fuzz, process

        self.learn(_NEAR_MISS_SECONDS)
        paths = [path for _, batch in self._batches for path in batch]
        names = [path.rpartition("/")[2].lower() for path in paths]
        name = missing.rpartition("/")[2].lower()
        alike = process.extract(name, names, scorer=fuzz.ratio, score_cutoff=_NEAR, limit=200)
        return max((paths[index] for _, _, index in alike), key=lambda path: fuzz.ratio(path, missing), default=None)


class PromptCompleter(Completer):
    def __init__(self, workspace: Workspace, index: PathIndex) -> None:
        self._workspace, self._index = workspace, index
        self.commands: dict[str, str] = {}  # their meanings, by name

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        word = document.get_word_before_cursor(WORD=True)
        if word.startswith("/") and document.cursor_position == len(word):
            for name, meaning in self.commands.items():
                if name.startswith(word[1:]):
                    yield Completion(f"/{name}", -len(word), display_meta=meaning)
        elif (mention := word.lstrip("([`'")).startswith("@"):
            for path in islice(self._paths(mention[1:].lstrip('"')), _SHOWN):
                yield Completion(f'@"{path}"' if " " in path else f"@{path}", -len(mention), display=path)

    def _paths(self, typed: str) -> Iterator[str]:
        """The entries of the folder that is being typed, then matches anywhere."""
        folder, slash, start = typed.rpartition("/")
        try:
            listing = self._workspace.listing(self._workspace.resolve(folder))
        except Refusal:
            return
        names = [name + "/" for name in listing.folders] + listing.files + listing.links
        near = [folder + slash + name for name in names if name.lower().startswith(start.lower())]
        yield from near
        if typed:
            seen = set(near)
            yield from (path for path in self._index.containing(typed) if path not in seen)
