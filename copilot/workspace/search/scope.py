"""The files that a search covers."""

import os
from collections.abc import Iterator

from copilot.cancel import CancelToken
from copilot.workspace.files import Workspace
from copilot.workspace.globs import Glob
from copilot.workspace.programs import find_program
from copilot.workspace.search import ripgrep
from copilot.workspace.search.oversized import matches_only_in_secrets
from copilot.workspace.search.prefilter import Prefilter

_UNAIDED_FILES = 100  # searched before rg is worth starting


class Scope:
    """One resolved file, or the visible files below a folder that fit a glob."""

    def __init__(self, workspace: Workspace, path: str, glob: Glob | None, cancel: CancelToken) -> None:
        self.workspace, self.glob, self.cancel = workspace, glob, cancel
        self.top = glob.top() if glob else path
        self.is_one_file = not workspace.is_folder(self.top)
        self.skipped: dict[str, None] = {}  # files and folders that are too large or unreadable, in order
        self.guessed: dict[str, None] = {}  # files that were searched in an encoding that is only a guess

    def files(self) -> Iterator[str]:
        if self.is_one_file:
            return iter([self.top])
        return self.glob.files() if self.glob else self.workspace.walk(self.top)

    def candidates(self, prefilter: Prefilter) -> Iterator[str]:
        """Those of `files` that might match, in the same order."""
        workspace = self.workspace
        program = find_program("rg", workspace.visibility.top)
        if self.is_one_file:
            yield self.top
        elif program and prefilter.rarest and not workspace.staged:
            yield from self._narrowed_by(program, prefilter)
        else:
            for folder in workspace.folders(self.top):
                yield from self._files_in(folder)

    def _narrowed_by(self, program: str, prefilter: Prefilter) -> Iterator[str]:
        folders = ripgrep.unjudged_folders(self.workspace, self.top)
        passed = 0
        while passed < _UNAIDED_FILES and (first := next(folders, None)):
            passed += len(first.names)
            if ripgrep.is_walked(self.workspace, self.top, first.path):
                yield from self._files_in(first.path)
        for verdict in ripgrep.verdicts(program, self.workspace, folders, prefilter, self.glob):
            if ripgrep.is_walked(self.workspace, self.top, verdict.folder):
                yield from self._left_by(verdict, prefilter)

    def _left_by(self, verdict: ripgrep.Verdict, prefilter: Prefilter) -> Iterator[str]:
        for file in self._files_in(verdict.folder):
            name = os.path.basename(file)
            if verdict.names is not None and name not in verdict.names:
                continue
            if not (name in verdict.unmeasured and matches_only_in_secrets(self.workspace, file, prefilter)):
                yield file

    def _files_in(self, folder: str) -> list[str]:
        self.cancel.raise_if_cancelled()
        place = self.workspace.absolute(folder)
        if not os.access(place, os.R_OK | os.X_OK) and os.path.exists(place):
            self.skipped[os.path.join(folder, "")] = None
            return []
        prefix = os.path.join(folder, "")
        files = [prefix + name for name in self.workspace.listing(folder, named=folder == self.top).files]
        return [file for file in files if self.glob.matches(file)] if self.glob else files
