"""The changes that wait for approval."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, MutableMapping

from copilot.workspace.disk import Change


class Staged(MutableMapping[str, Change]):
    """Changes by path. It knows the folders that they imply, so that nobody need look through all of them."""

    def __init__(self, changes: Mapping[str, Change]) -> None:
        self._changes: dict[str, Change] = {}
        # For each folder, how many staged files are at or below each of its entries. A subfolder ends in a slash.
        self._entries: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.update(changes)

    def entries(self, folder: str) -> list[str]:
        """What the staged files put directly in `folder`, which is empty or ends in a slash, as subfolders do."""
        return list(self._entries.get(folder, ()))

    def has_files_below(self, folder: str) -> bool:
        return bool(self._entries.get(folder + "/"))

    def __getitem__(self, path: str) -> Change:
        return self._changes[path]

    def __setitem__(self, path: str, change: Change) -> None:
        was_file = path in self._changes and bool(self._changes[path].after)
        self._changes[path] = change
        self._count(path, bool(change.after) - was_file)

    def __delitem__(self, path: str) -> None:
        self._count(path, -bool(self._changes.pop(path).after))

    def __iter__(self) -> Iterator[str]:
        return iter(self._changes)

    def __len__(self) -> int:
        return len(self._changes)

    def _count(self, path: str, step: int) -> None:
        *folders, name = path.split("/")
        above = ""
        for entry in [*(f"{folder}/" for folder in folders), name]:
            self._entries[above][entry] += step
            if not self._entries[above][entry]:
                del self._entries[above][entry]
            above += entry
