"""Completion of `/commands` and `@paths`."""

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from copilot.errors import Refusal
from copilot.text import printable
from copilot.workspace.files import Workspace

_SHOWN = 50
_MAX_INDEXED = 200_000
_SLICE_SECONDS = 0.02  # of indexing for one keystroke


class PromptCompleter(Completer):
    def __init__(self, workspace: Workspace, commands: Mapping[str, str]) -> None:
        self._workspace, self._commands = workspace, commands
        self.forget()

    def forget(self) -> None:
        """Files may have come and gone."""
        self._unindexed = islice(self._workspace.walk(), _MAX_INDEXED)
        self._index: list[tuple[str, list[str]]] = []  # batches of paths, each behind all its text in lower case

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        before, word = document.text_before_cursor, document.get_word_before_cursor(WORD=True)
        if before == word and word.startswith("/"):
            for name, meaning in self._commands.items():
                if name.startswith(word):
                    yield Completion(name, -len(word), display_meta=meaning)
        elif word.startswith("@"):
            for path in islice(self._paths(word[1:].lstrip('"')), _SHOWN):
                yield Completion(f'@"{path}"' if " " in path else f"@{path}", -len(word), display=printable(path))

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
        if not start:
            return
        wanted, seen = typed.lower(), set(near)
        deadline = time.monotonic() + _SLICE_SECONDS
        while time.monotonic() < deadline and self.index_more():
            pass
        batches = (paths for text, paths in self._index if wanted in text)
        yield from (path for paths in batches for path in paths if wanted in path.lower() and path not in seen)

    def index_more(self) -> bool:
        """Learn of a few more files. False once all are known."""
        if more := list(islice(self._unindexed, 200)):
            self._index.append(("\n".join(more).lower(), more))
        return bool(more)
