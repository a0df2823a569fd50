"""The project as the model sees it: visible files only, with staged changes laid over the disk.

A resolved path is relative to the root, or absolute if it lies in an added folder.
"""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from copilot.encoding import decode, guessed_encoding
from copilot.errors import Refusal
from copilot.masking.masker import Masker
from copilot.named_tuple import NamedTuple
from copilot.text import shorten
from copilot.workspace.disk import MAX_FILE_BYTES, Change, Node, node_at, read_regular
from copilot.workspace.staged import Staged
from copilot.workspace.visibility.area import Area, Visibility

_HINT_FILES = 20_000  # looked through for a name like a missing one


class Listing(NamedTuple):
    folders: list[str]
    files: list[str]
    links: list[str]  # to visible things; never walked through, as what they lead to is found under its own name
    hidden: int


class _Entries(NamedTuple):
    folders: list[str]
    files: list[str]
    links: list[str]


class Workspace:
    def __init__(self, root: Path, masker: Masker | None = None, added: Iterable[Path] = ()) -> None:
        """`added` are further folders that may be read, and never written."""
        self.masker = masker or Masker()
        self.unsaved_text: Callable[[str], str | None] = lambda _: None  # an editor's buffer for a resolved path
        self.root = root
        self.visibility = Visibility(root, list(added))
        self._staged = Staged({})
        self._base = os.path.join(root, "")

    @property
    def staged(self) -> Staged:
        return self._staged

    @staged.setter
    def staged(self, changes: Mapping[str, Change]) -> None:
        self._staged = Staged(changes)

    def resolve(self, given: str, *, follow: bool = True, writing: bool = False) -> str:
        """The real path of `given`. Refuses unless both it and what it leads to are visible, or may be written."""
        shown = shorten(given, 200)
        if "\0" in given or len(given) > 4096 or given.count("/") > 200:
            raise Refusal(f"{shown!r} is not a valid path.")
        try:
            named = _with_stored_accents(os.path.normpath(os.path.join(self.root, self._without_tilde(given))))
            folder, name = os.path.split(named)
            entry = os.path.join(os.path.realpath(folder), name)
            target = self._followed(entry)
        except (OSError, ValueError):
            raise Refusal(f"{shown!r} is not a valid path.") from None
        # An absolute path may come in through a link that lies outside, as /tmp is on macOS.
        locate = self.visibility.locate
        if not locate(entry) and (found := locate(target)) and not found[1]:
            entry = target
        resolved = {
            path: self._admitted(path, shown, writing)
            for path in dict.fromkeys([named if locate(named) else entry, entry, target])
        }[target if follow else entry]
        if writing:
            from copilot.workspace.visibility.guard import refuse_own_rules

            refuse_own_rules(self, shown, resolved)
        return resolved

    def _without_tilde(self, given: str) -> str:
        first, slash, _ = given.partition("/")
        if first != "~" and not (first.startswith("~") and slash and not os.path.isdir(self._base + first)):
            return given
        if (expanded := os.path.expanduser(given)) == given:
            raise Refusal(f"{shorten(given, 200)} is outside the project. Use a path relative to its root.")
        return expanded

    def _followed(self, entry: str) -> str:
        if change := self.staged.get(entry.removeprefix(self._base)):
            if not (change.after and change.after.is_link):
                return entry
            entry = os.path.join(os.path.dirname(entry), os.fsdecode(change.after.data))
        return os.path.realpath(entry)

    def _admitted(self, absolute: str, shown: str, writing: bool) -> str:
        """`absolute` as a resolved path, or a refusal."""
        area, path = self._locate(absolute, shown)
        path = _as_stored(os.path.join(area.root, ""), path)
        is_folder = os.path.isdir(absolute) and not os.path.islink(absolute)
        if area.hidden_by(path, folder=is_folder):
            if not area.is_dependency(path, folder=os.path.isdir(absolute)):
                raise Refusal(f"{shown} is hidden: {area.explain(path, folder=is_folder)}.")
            if writing:
                raise Refusal(f"{shown} is part of an installed dependency, which can be read but never written.")
        if area is self.visibility:
            return path
        if writing:
            raise Refusal(f"{shown} is in an added folder, which can be read but never written.")
        return str(area.root / path)

    def _locate(self, path: str, shown: str = "") -> tuple[Area, str]:
        if found := self.visibility.locate(path):
            return found
        raise Refusal(f"{shown or path} is outside the project. Use a path relative to its root, as list_dir shows.")

    def absolute(self, path: str) -> str:
        """Where a resolved path is on disk."""
        return path if path.startswith("/") else self._base + path

    def _staged_at(self, path: str) -> Change | None:
        # A walk of an added folder that holds the project names the project's files by their absolute paths.
        return self.staged.get(path.removeprefix(self._base)) if self.staged else None

    def node(self, path: str) -> Node | None:
        """What is at a resolved path."""
        change = self._staged_at(path)
        return change.after if change else node_at(self.root / path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self.absolute(path)) or self.staged.has_files_below(path)

    def exists(self, path: str) -> bool:
        if change := self._staged_at(path):
            return change.after is not None
        return os.path.lexists(self.absolute(path)) or self.is_folder(path)

    def read_bytes(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """The real bytes at a resolved path, secrets included."""
        change = self._staged_at(path)
        if not change:
            return read_regular(self.absolute(path), limit)
        if change.after:
            return change.after.data
        raise FileNotFoundError(path)

    def read_text(self, path: str, limit: int = MAX_FILE_BYTES) -> str:
        """The masked text at a resolved path."""
        return self.masker.mask(self.read_unmasked(path, limit)[0])

    def read_unmasked(self, path: str, limit: int = MAX_FILE_BYTES) -> tuple[str, str | None]:
        """The text at a resolved path, or in an editor's buffer for it, and its encoding if that is only a guess."""
        try:
            if not self._staged_at(path) and (unsaved := self.unsaved_text(path)) is not None:
                return unsaved, None
            data = self.read_bytes(path, limit)
        except (FileNotFoundError, NotADirectoryError):
            raise self.missing(path) from None
        except OSError as error:
            raise Refusal(f"cannot read {path}: {error.strerror}.") from None
        except Refusal as refusal:
            raise Refusal(f"cannot read {path or '.'}: {refusal}") from None
        if (text := decode(data)) is None:
            raise Refusal(f"cannot read {path}: it is a binary file.")
        return text, guessed_encoding(data)

    def missing(self, path: str) -> Refusal:
        """The error for a path that does not exist, with the nearest visible ones."""
        from difflib import get_close_matches

        by_name: dict[str, list[str]] = {}
        for file in islice(self.walk(self._hint_folder(path)), _HINT_FILES):
            by_name.setdefault(file.rpartition("/")[2].lower(), []).append(file)
        name = path.rpartition("/")[2].lower()
        names = [name] if name in by_name else get_close_matches(name, by_name, 3, 0.75)
        near = get_close_matches(path, [file for name in names for file in by_name[name]][:200], 3, 0)
        hint = f"Did you mean {' or '.join(near)}?" if near else "Use list_dir or grep to find the path."
        return Refusal(f"{shorten(path, 200)} does not exist. {hint}")

    def _hint_folder(self, path: str) -> str:
        """Where to look for names like a missing one: in the project, or near it in a dependency or added folder."""
        if self.is_writable(self.absolute(path)):
            return ""
        folder = next((str(parent) for parent in Path(path).parents if self.is_folder(str(parent))), ".")
        return folder if folder != "." and self.is_visible(self.absolute(folder)) else ""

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

    def listing(self, path: str, *, named: bool = False) -> Listing:
        """The visible entries of a resolved folder, sorted. `named`: the model asked for this very folder."""
        (folders, files, links), visible_among = self._open(path, named)
        found = len(folders) + len(files) + len(links) - (".git" in folders)
        folders, files = sorted(visible_among(folders, True)), sorted(visible_among(files, False))
        links = sorted(
            name for name in visible_among(links, False) if self.is_visible(os.path.join(self.absolute(path), name))
        )
        return Listing(folders, files, links, found - len(folders) - len(files) - len(links))

    def walk(self, path: str = "") -> Iterator[str]:
        """The visible files below a resolved folder, shallow ones first."""
        waiting = deque([path])
        while waiting:
            folder = waiting.popleft()
            (folders, files, _), visible_among = self._open(folder, folder == path)
            yield from _paths(folder, visible_among(files, False))
            waiting += _paths(folder, visible_among(folders, True))

    def folders(self, path: str) -> Iterator[str]:
        """A resolved folder and the visible ones below it, in the order of `walk` but without judging any file."""
        waiting = deque([path])
        while waiting:
            yield (folder := waiting.popleft())
            (folders, _, _), visible_among = self._open(folder, folder == path)
            waiting += _paths(folder, visible_among(folders, True))

    def _open(self, folder: str, named: bool) -> tuple[_Entries, Callable[[list[str], bool], list[str]]]:
        """All that a resolved folder holds, and a filter that keeps the visible ones of its folders or its files."""
        area, path = self._locate(folder)
        layers, prefix = area.layers_for(path, named=named), path and path + "/"
        entries = _scan(self.absolute(folder))
        if entries:
            layers.enter(area.prefix + prefix, [*entries.folders, *entries.files, *entries.links])
        entries = entries or _Entries([], [], [])  # it is unreadable, or exists only among the staged changes
        if self.staged and area is self.visibility:
            entries = self._with_staged(entries, prefix)
        return entries, lambda names, folders: layers.visible_among(area.prefix + prefix, names, folders=folders)

    def _with_staged(self, entries: _Entries, prefix: str) -> _Entries:
        staged = self.staged.entries(prefix)
        folders = {*entries.folders, *(name[:-1] for name in staged if name.endswith("/"))}
        files = [name for name in entries.files if prefix + name not in self.staged]
        files += [name for name in staged if not name.endswith("/")]
        return _Entries(list(folders), files, [name for name in entries.links if prefix + name not in self.staged])


def _scan(folder: str) -> _Entries | None:
    folders, files, links = [], [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    links.append(entry.name)
                elif entry.is_file():
                    files.append(entry.name)
                elif entry.is_dir():
                    folders.append(entry.name)
    except OSError:
        return None
    return _Entries(folders, files, links)


def _paths(folder: str, names: list[str]) -> list[str]:
    prefix = folder and folder.rstrip("/") + "/"
    return [prefix + name for name in sorted(names)]


def _with_stored_accents(path: str) -> str:
    """A name that came from macOS may have decomposed accents, which a model can neither see nor type."""
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    folder = _with_stored_accents(folder)
    if not (name.isascii() or os.path.lexists(os.path.join(folder, name))):
        with contextlib.suppress(OSError):
            name = next((other for other in os.listdir(folder) if composed(other) == composed(name)), name)
    return os.path.join(folder, name)


def _as_stored(base: str, path: str) -> str:
    """`path` as the disk spells it, so that a file system that ignores case offers no way round a rule."""
    stored = ""
    for name in path.split("/"):
        folder = base + stored
        if (not name.isascii() or os.path.lexists(folder + name.swapcase())) and os.path.lexists(folder + name):
            with contextlib.suppress(OSError):
                names = os.listdir(folder)
                if name not in names:
                    name = next((other for other in names if _folded(other) == _folded(name)), name)
        stored += name + "/"
    return stored[:-1]


def _folded(name: str) -> str:
    return composed(name).casefold()


def composed(name: str) -> str:
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFC", name)
