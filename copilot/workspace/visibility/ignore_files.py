"""Finding and reading the ignore files of a folder."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from copilot.errors import Refusal
from copilot.folders import config_dir
from copilot.workspace.disk import read_regular
from copilot.workspace.git.repository import Repository
from copilot.workspace.visibility.rules import Rules, compiled, hiding_all

# The layers. A later one overrides an earlier one, but those of other assistants can only hide. Each of theirs is a
# layer of its own, so that its `!` rules make exceptions only to itself.
GIT = 0
ASSISTANTS = range(1, 6)
PROJECT, SECRETS, USER, ALWAYS = range(6, 10)

LAYER_BY_NAME = {
    ".gitignore": GIT,
    **dict(zip((".aiignore", ".aiexclude", ".cursorignore", ".geminiignore", ".aiderignore"), ASSISTANTS, strict=True)),
    ".copilotignore": PROJECT,
}


def user_file() -> Path:
    return config_dir() / "ignore"


class IgnoreFiles:
    """The ignore files below one top. Folders are given from there, and are empty or end in a slash."""

    def __init__(self, top: Path, prefix: str) -> None:
        self._top, self._prefix = top, prefix
        self._base = os.path.join(top, "")
        self._user_file = str(user_file())
        self.repositories: dict[str, Repository] = {}
        # The real paths of the files that rules came from, which a link may give any name, with their layers.
        self.read: dict[str, int] = {}

    def repository(self, folder: str) -> Repository:
        known = self.repositories.get(folder)
        return known or self.repositories.setdefault(folder, Repository(self._top / folder, self._top))

    def excludes(self, repository: Repository) -> Iterator[Rules]:
        for file in repository.settings.exclude_files:
            self._note(str(file), GIT)  # it may not exist yet
            if os.path.isfile(file) and (rules := self._load(str(file), GIT, repository)):
                yield rules

    def users(self, repository: Repository | None) -> Rules | None:
        return self._load(self._user_file, USER, repository) if os.path.lexists(self._user_file) else None

    def in_folder(
        self, folder: str, present: Container[str], repository: Repository | None
    ) -> Iterator[tuple[int, Rules]]:
        """The rules of `folder`, with their layers. A name that is not in `present` is known not to be on disk."""
        for name, layer in LAYER_BY_NAME.items():
            rules = None
            if name in present and os.access(self._base + folder + name, os.F_OK, follow_symlinks=False):
                rules = self._on_disk(folder, name, repository)
            elif repository and repository.is_sparse:
                rules = self._left_out(folder + name, repository)
            if rules:
                yield layer, rules

    def _on_disk(self, folder: str, name: str, repository: Repository | None) -> Rules | None:
        file, layer = self._base + folder + name, LAYER_BY_NAME[name]
        is_link = os.path.islink(file)
        if os.path.isdir(file) or (layer == GIT and (is_link or not os.path.isfile(file))):
            return None  # git does not follow a linked .gitignore either
        if is_link and not self._prefix.startswith(folder):
            # Before this folder is ever entered, only its own name keeps the target from being edited.
            target_layer = LAYER_BY_NAME.get(os.path.basename(os.path.realpath(file)))
            if target_layer is None or (layer == PROJECT and target_layer != PROJECT):
                return hiding_all(
                    folder + name, "a link to a file of another name, followed only in the root and above"
                )
        return self._load(file, layer, repository)

    def _left_out(self, path: str, repository: Repository) -> Rules | None:
        """The rules of a tracked file that a sparse checkout keeps off the disk."""
        in_repository = (self._base + path).removeprefix(os.path.join(repository.top, ""))
        if not repository.may_track(in_repository):
            return None
        data = repository.indexed_content(in_repository)
        if data is None:
            return hiding_all(path, "which the sparse checkout leaves out")
        return compiled(data, path, _ignores_case(repository))

    def _load(self, file: str, layer: int, repository: Repository | None) -> Rules | None:
        source = file if layer == USER else file.removeprefix(self._base)
        self._note(file, layer)
        try:
            return compiled(read_regular(file), source, _ignores_case(repository))
        except (OSError, Refusal):
            return hiding_all(source)

    def _note(self, file: str, layer: int) -> None:
        real = os.path.realpath(file)
        self.read[real] = max(layer, self.read.get(real, layer))


def _ignores_case(repository: Repository | None) -> bool:
    return bool(repository and repository.settings.is_set("core.ignorecase"))
