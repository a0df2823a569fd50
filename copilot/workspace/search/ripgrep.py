"""Letting rg, where there is one, rule files out. Visibility and the search itself stay ours."""

import codecs
import os
import re
import subprocess
from collections import deque
from collections.abc import Iterator
from itertools import filterfalse, islice
from operator import attrgetter

from copilot.named_tuple import NamedTuple
from copilot.patch.notebook import is_notebook
from copilot.workspace.disk import MAX_FILE_BYTES
from copilot.workspace.files import Workspace
from copilot.workspace.globs import Glob
from copilot.workspace.search.prefilter import Prefilter

_OPTIONS = "--no-config --no-messages --no-ignore --hidden --no-unicode --no-mmap --max-depth=1 -l -0"
_FIRST_BATCH_FOLDERS = 100  # a common pattern fills its result within them
_BATCH_FOLDERS = 700
_BATCH_SECONDS = 10

# Judging every folder of a large tree costs half as much as rg's whole search, and only saves rg work. So past the
# first ones, a folder is judged in advance only if it is crowded or has a name that is often ignored.
_JUDGED_FOLDERS = 200
_CROWDED = 100
_OFTEN_IGNORED = ("node_modules", "site-packages", "vendor", "target", "build", "dist", "out", "venv", "__pycache__")
# Likewise, past the first batch, a file with such a name goes to rg with no look at its size or for UTF-32.
_PLAIN_SOURCE = (
    ".c", ".h", ".py", ".go", ".rs", ".java", ".ts", ".tsx", ".cc", ".cpp", ".hpp", ".cs", ".rb", ".php", ".kt",
    ".swift", ".md", ".rst", ".S", ".sh", ".dts", ".dtsi", ".yaml", "Makefile", "Kconfig",
)  # fmt: skip


class Folder(NamedTuple):
    path: str
    names: list[str]  # of its regular files, hidden ones too


class Verdict(NamedTuple):
    folder: str
    names: set[str] | None  # the files in it that might match; None if rg could not tell
    unmeasured: frozenset[str] = frozenset()  # those of `names` that rg chose, and that may be over the size limit


def unjudged_folders(workspace: Workspace, top: str) -> Iterator[Folder]:
    """The folders of `workspace.folders(top)` in the same order, and perhaps some hidden ones among them."""
    suspects = set(_OFTEN_IGNORED)
    waiting = deque([top])
    opened = 0
    while waiting:
        path = waiting.popleft()
        folders, files = _scan(workspace.absolute(path))
        name = path.rpartition("/")[2]
        is_suspect = name in suspects or name.startswith(".") or len(folders) + len(files) > _CROWDED
        if (is_suspect or opened < _JUDGED_FOLDERS) and not is_walked(workspace, top, path):
            suspects.add(name)
            continue
        opened += 1
        yield Folder(path, files)
        prefix = os.path.join(path, "")
        waiting += [prefix + name for name in sorted(folders)]


def is_walked(workspace: Workspace, top: str, folder: str) -> bool:
    """Whether a walk from `top` enters `folder`. It enters a dependency only if it starts in one."""
    if folder == top or not (found := workspace.visibility.locate(folder)):
        return True
    area, path = found
    start = workspace.visibility.locate(top)
    layers = area.layers_for(start[1], named=True) if start and start[0] is area else area.layers
    return not (path and layers.hidden_by(area.prefix + path, folder=True))


def _scan(folder: str) -> tuple[list[str], list[str]]:
    try:
        with os.scandir(folder) as found:
            entries = list(filterfalse(os.DirEntry.is_symlink, found))
    except OSError:
        return [], []  # rg will fail on it too
    # `filter` and `map` keep the loop over each of 100,000 entries out of Python.
    folders = [entry.name for entry in filter(os.DirEntry.is_dir, entries)]
    return folders, list(map(attrgetter("name"), filter(os.DirEntry.is_file, entries)))


def verdicts(
    program: str, workspace: Workspace, folders: Iterator[Folder], prefilter: Prefilter, glob: Glob | None
) -> Iterator[Verdict]:
    """In the order of `folders`, those that may hold a match. While rg searches some, we list the next."""
    command = [program, *_OPTIONS.split(), "-e", str(prefilter.rarest), *(["-i"] if prefilter.ignore_case else [])]
    if glob:
        folders = _fitting(folders, glob)
    running: deque[_Batch] = deque()
    try:
        while batch := list(islice(folders, _BATCH_FOLDERS if running else _FIRST_BATCH_FOLDERS)):
            options = _name_options(batch) if glob else []
            running.append(_Batch(command + options, workspace, batch, _PLAIN_SOURCE if running else ()))
            if len(running) > 1:
                yield from running.popleft().verdicts()
        while running:
            yield from running.popleft().verdicts()
    finally:
        for unneeded in running:
            unneeded.stop()


def _fitting(folders: Iterator[Folder], glob: Glob) -> Iterator[Folder]:
    for path, names in folders:
        prefix = os.path.join(path, "")
        fitting = [name for name in names if glob.matches(prefix + name)]
        if fitting or not names:  # one without names may be unreadable, which must be said
            yield Folder(path, fitting)


def _name_options(batch: list[Folder]) -> list[str]:
    """Options that spare rg the files whose endings the glob never fits."""
    endings = {name.rpartition(".")[2] for folder in batch for name in folder.names}
    if len(endings) > 50 or not all(re.fullmatch(r"[A-Za-z0-9]+", ending) for ending in endings):
        return []
    return [f"--glob=*{ending}" for ending in endings]


class _Batch:
    """One rg, searching the files that lie directly in some folders."""

    def __init__(self, command: list[str], workspace: Workspace, folders: list[Folder], plain: tuple[str, ...]) -> None:
        """Files whose names end in one of `plain` are left to rg unseen."""
        self._folders = [folder.path for folder in folders]
        self._kept = _beyond_rg(workspace, folders, plain)
        limit = []
        if any(not is_notebook(name) for names in self._kept.values() for name in names):
            limit = [f"--max-filesize={MAX_FILE_BYTES}"]
            # rg is silent about what that makes it pass over, so we must know every such file.
            self._kept = _beyond_rg(workspace, folders, ())
        self._process = subprocess.Popen(
            [*command, *limit, "--", *(os.path.join(".", path) for path in self._folders)],
            cwd=workspace.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def verdicts(self) -> list[Verdict]:
        try:
            output = self._process.communicate(timeout=_BATCH_SECONDS)[0]
        except subprocess.TimeoutExpired:
            self.stop()
        if self._process.returncode not in (0, 1):  # it could not read something
            return [Verdict(folder, None) for folder in self._folders]
        matched: dict[str, set[str]] = {}
        for path in os.fsdecode(output).split("\0")[:-1]:
            folder, name = os.path.split(path.removeprefix("./"))
            matched.setdefault(folder, set()).add(name)
        found = ((folder, self._kept.get(folder, set()), matched.get(folder, set())) for folder in self._folders)
        return [Verdict(folder, kept | new, frozenset(new - kept)) for folder, kept, new in found if kept or new]

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()


def _beyond_rg(workspace: Workspace, folders: list[Folder], plain: tuple[str, ...]) -> dict[str, set[str]]:
    """The names of the files that rg must not rule on, by folder."""
    found = {}
    for path, names in folders:
        place = os.path.join(workspace.absolute(path), "")
        if beyond := {name for name in names if not name.endswith(plain) and _is_beyond_rg(place + name)}:
            found[path] = beyond
    return found


def _is_beyond_rg(path: str) -> bool:
    """Whether rg must not rule on a file: we skip it and say so, or read other text in it than rg does."""
    try:
        size = os.stat(path).st_size
        if size > MAX_FILE_BYTES or is_notebook(path):
            return True
        if size % 4:
            return False
        with open(path, "rb", buffering=0) as file:
            return file.read(4) in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
    except OSError:
        return True
