"""The project as the model sees it: visible files only, with staged changes laid over the disk."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.masking.masker import Masker
from copilot.text import shorten
from copilot.workspace.disk import MAX_FILE_BYTES, Change, Node, node_at, read_regular
from copilot.workspace.visibility.layers import Visibility

_HINT_FILES = 20_000  # looked through for a name like a missing one


class Listing(NamedTuple):
    folders: list[str]
    files: list[str]
    links: list[str]  # to visible things; never walked through, as what they lead to is found under its own name
    hidden: int


class Workspace:
    def __init__(self, root: Path, masker: Masker | None = None, added: Iterable[Path] = ()) -> None:
        """`added` are further folders that may be read, and never written."""
        self.masker = masker or Masker()
        self.unsaved_text: Callable[[str], str | None] = lambda _: None  # an editor's buffer for a resolved path
        self.root = root
        self.visibility = Visibility(root)
        self.staged: dict[str, Change] = {}
        self._base = os.path.join(root, "")

    def resolve(self, given: str, *, follow: bool = True, writing: bool = False) -> str:
        """The real path of `given`, from the root. Refuses unless both it and what it leads to are visible."""
        shown = shorten(given, 200)
        if "\0" in given or len(given) > 4096 or given.count("/") > 200:
            raise Refusal(f"{shown!r} is not a valid path.")
        try:
            named = os.path.normpath(os.path.join(self.root, given))
            folder, name = os.path.split(named)
            entry = os.path.join(os.path.realpath(folder), name)
            target = self._followed(entry)
        except (OSError, ValueError):
            raise Refusal(f"{shown!r} is not a valid path.") from None
        if target == str(self.root) and (follow or not self._inside(entry)):
            return ""
        # An absolute path may reach the root through a link, as /tmp does on macOS.
        for path in dict.fromkeys([named if self._inside(named) else entry, entry, target]):
            if not self._inside(path):
                raise Refusal(f"{shown} is outside the project. Use a path relative to its root, as list_dir shows.")
            relative = self._as_stored(path[len(self._base) :])
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if rule := self.visibility.hidden_by(relative, folder=is_folder):
                raise Refusal(f"{shown} is hidden: {self.visibility.explain(rule)}.")
        return self._as_stored((target if follow else entry)[len(self._base) :])

    def _followed(self, entry: str) -> str:
        if change := self.staged.get(entry.removeprefix(self._base)):
            if not (change.after and change.after.is_link):
                return entry
            entry = os.path.join(os.path.dirname(entry), os.fsdecode(change.after.data))
        return os.path.realpath(entry)

    def _inside(self, path: str) -> bool:
        return (path + "/").startswith(self._base)

    def _as_stored(self, path: str) -> str:
        """`path` as the disk spells it, so that a file system that ignores case offers no way round a rule."""
        stored = ""
        for name in path.split("/"):
            folder = self._base + stored
            if (not name.isascii() or os.path.lexists(folder + name.swapcase())) and os.path.lexists(folder + name):
                names = os.listdir(folder)
                if name not in names:
                    name = next((other for other in names if _folded(other) == _folded(name)), name)
            stored += name + "/"
        return stored[:-1]

    def node(self, path: str) -> Node | None:
        """What is at a resolved path."""
        return self.staged[path].after if path in self.staged else node_at(self.root / path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._base + path) or any(name.startswith(path + "/") for name in self._staged_files())

    def exists(self, path: str) -> bool:
        if path in self.staged:
            return self.staged[path].after is not None
        return os.path.lexists(self._base + path) or self.is_folder(path)

    def read_bytes(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        if path not in self.staged:
            return read_regular(self._base + path, limit)
        if node := self.staged[path].after:
            return node.data
        raise FileNotFoundError(path)

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        """The masked text at a resolved path."""
        try:
            text = decode(self.read_bytes(path, limit))
        except (FileNotFoundError, NotADirectoryError):
            raise self.missing(path) from None
        except OSError as error:
            raise Refusal(f"cannot read {path}: {error.strerror}.") from None
        except Refusal as refusal:
            raise Refusal(f"cannot read {path or '.'}: {refusal}") from None
        if text is None:
            raise Refusal(f"cannot read {path}: it is a binary file.")
        return self.masker.mask(text)

    def missing(self, path: str) -> Refusal:
        """The error for a path that does not exist, with the nearest visible ones."""
        from difflib import get_close_matches

        by_name: dict[str, list[str]] = {}
        for file in islice(self.walk(), _HINT_FILES):
            by_name.setdefault(file.rpartition("/")[2].lower(), []).append(file)
        name = path.rpartition("/")[2].lower()
        names = [name] if name in by_name else get_close_matches(name, by_name, 3, 0.75)
        near = get_close_matches(path, [file for name in names for file in by_name[name]][:200], 3, 0)
        hint = f"Did you mean {' or '.join(near)}?" if near else "Use list_dir or grep to find the path."
        return Refusal(f"{shorten(path, 200)} does not exist. {hint}")

    def _staged_files(self) -> list[str]:
        return [path for path, change in self.staged.items() if change.after]

    def _entries(self, path: str) -> tuple[list[str], list[str], list[str]]:
        """The names of all folders, files and links in a resolved folder."""
        prefix = path and path + "/"
        folders, files, links = [], [], []
        try:
            with os.scandir(self._base + path) as entries:
                for entry in entries:
                    if entry.is_file(follow_symlinks=False):
                        files.append(entry.name)
                    elif entry.is_dir(follow_symlinks=False):
                        folders.append(entry.name)
                    elif entry.is_symlink():
                        links.append(entry.name)
        except OSError:
            pass  # it is unreadable, or exists only among the staged changes
        if self.staged:
            files, links = ([name for name in names if prefix + name not in self.staged] for names in (files, links))
            for staged in self._staged_files():
                name, slash, _ = staged.removeprefix(prefix).partition("/")
                if staged.startswith(prefix) and name not in folders:
                    (folders if slash else files).append(name)
        return folders, files, links

    def listing(self, path: str) -> Listing:
        """The visible entries of a resolved folder, sorted."""
        prefix = path and path + "/"
        folders, files, links = self._entries(path)
        found = len(folders) + len(files) + len(links) - (".git" in folders)
        folders = sorted(self.visibility.visible_among(prefix, folders, folders=True))
        files = sorted(self.visibility.visible_among(prefix, files, folders=False))
        links = sorted(name for name in links if self.is_visible(prefix + name))
        return Listing(folders, files, links, found - len(folders) - len(files) - len(links))

    def is_visible(self, path: str) -> bool:
        try:
            self.resolve(path)
        except Refusal:
            return False
        return True

    def is_writable(self, path: str) -> bool:
        """Whether `path` is the project's own: visible, and in no dependency or added folder."""
        try:
            self.resolve(path, writing=True)
        except Refusal:
            return False
        return True

    def walk(self, path: str = "") -> Iterator[str]:
        """The visible files below a resolved folder, shallow ones first."""
        waiting = deque([path])
        while waiting:
            listing = self.listing(folder := waiting.popleft())
            prefix = folder and folder + "/"
            yield from [prefix + name for name in listing.files]
            waiting.extend(prefix + name for name in listing.folders)

    def files_in(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" if folder else name for name in self.listing(folder).files]

    def folders(self, path: str) -> Iterator[str]:
        """A resolved folder and the visible ones below it, in the order of `walk` but without judging any file."""
        waiting = deque([path])
        while waiting:
            yield (folder := waiting.popleft())
            prefix = folder and folder + "/"
            names = self.visibility.visible_among(prefix, self._entries(folder)[0], folders=True)
            waiting.extend(prefix + name for name in sorted(names))


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()
