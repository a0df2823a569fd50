"""`AGENTS.md` and its like, with the files that they import."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePath

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.folders import config_dir
from copilot.text import tagged, weight_of, with_lf
from copilot.workspace.disk import read_regular
from copilot.workspace.files import Workspace

_NAMES = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")  # the first that a folder has
_IMPORT_DEPTH, _MAX_FILES = 5, 50
_MAX_BYTES = 4 << 20
_CODE = r"(?ms)^ {0,3}```.*?^ {0,3}```|`[^`\n]*`"
_IMPORT = r"(?<![^\s(])@([\w~./-]*\w)"


class _Reader:
    """Reads one tree of instruction files, each once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seen: set[str] = set()
        self.files: dict[str, str] = {}
        self.faults: list[str] = []

    def read_users(self) -> None:
        # No project can write this file, so it may import the user's notes from anywhere.
        own = config_dir() / "AGENTS.md"
        self._read(own, lambda path: path.suffix == ".md" or str(path) == os.path.realpath(own))

    def read_folder(self, folder: Path) -> None:
        visibility = self._workspace.visibility
        bound = folder if self._workspace.root.is_relative_to(folder) else self._workspace.root

        def is_allowed(path: Path) -> bool:
            if path.is_relative_to(self._workspace.root):
                return self._workspace.is_visible(str(path))
            return path.is_relative_to(bound) and not visibility.hidden_from_top(str(path.relative_to(visibility.top)))

        for name in _NAMES:
            if self._read(folder / name, is_allowed):
                return

    def _read(self, path: Path, is_allowed: Callable[[Path], bool], depth: int = 0) -> bool:
        """Whether `path` holds instructions."""
        if not os.path.isfile(path):
            return False
        real = os.path.realpath(path)
        if real in self._seen:
            return True
        if len(self._seen) >= _MAX_FILES or not (is_allowed(path) and (real == str(path) or is_allowed(Path(real)))):
            return False
        is_in_project = path.is_relative_to(self._workspace.visibility.top)
        name = os.path.relpath(path, self._workspace.root) if is_in_project else str(path)
        try:
            text = decode(read_regular(path, _MAX_BYTES))
        except (OSError, Refusal):
            text = None
        if text is None:
            self.faults.append(f"Skipped {name}: it cannot be read as text of at most {_MAX_BYTES >> 20} MB.")
        if not (text and text.strip()):
            return False
        self._seen.add(real)
        self.files[name] = self._workspace.masker.mask(with_lf(text))
        if depth < _IMPORT_DEPTH and "@" in text:
            for imported in re.findall(_IMPORT, re.sub(_CODE, " ", text)):
                self._read(Path(os.path.normpath(path.parent / os.path.expanduser(imported))), is_allowed, depth + 1)
        return True


def standing_instructions(workspace: Workspace) -> tuple[dict[str, str], list[str]]:
    """What goes with every request, by name: the user's own, then from the git top down. Also what was skipped."""
    reader = _Reader(workspace)
    reader.read_users()
    root = workspace.root
    for folder in (*reversed(root.parents), root):
        if folder.is_relative_to(workspace.visibility.top):
            reader.read_folder(folder)
    return reader.files, reader.faults


def folder_instructions(workspace: Workspace, paths: Iterable[str], budget: int) -> dict[str, str]:
    """The instructions of the subfolders that hold `paths`, by the name of each one's own file."""

    @cache
    def has_instructions(folder: PurePath) -> bool:
        return any(os.path.isfile(workspace.absolute(f"{folder}/{name}")) for name in _NAMES)

    folders = {
        folder
        for path in paths
        if not os.path.isabs(path)
        for folder in PurePath(path).parents[:-1]
        if has_instructions(folder) and workspace.is_writable(path)  # a dependency's rules are not the project's
    }
    found = {}
    for folder in sorted(folders):
        reader = _Reader(workspace)
        reader.read_folder(workspace.root / folder)
        if reader.files:
            (name, text), *imports = reader.files.items()
            found[name] = fitted(
                "\n".join([text, *(tagged("file", body, path=path) for path, body in imports)]), budget
            )
    return found


def fitted(text: str, budget: int) -> str:
    weight = weight_of(text)
    if weight <= budget:
        return text
    return f"{text[: max(budget, 0) * len(text) // weight]}\n[Cut: too long for the context window.]"
