"""Asking git. No command here runs a program, fetches or writes on a repository's say-so."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from copilot.errors import Refusal
from copilot.workspace.disk import MAX_FILE_BYTES, read_regular
from copilot.workspace.git.layout import git_folder, top_of
from copilot.workspace.git.settings import GitSettings
from copilot.workspace.programs import Result, find_program, run_program

__all__ = ["Repository", "Result", "top_of"]

GIT_SECONDS = 20
_MAX_INDEX_BYTES = 1 << 30

_SAFE_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.alternateRefsCommand=",
    "diff.autoRefreshIndex=false",  # it would write the index
    f"diff.orderFile={os.devnull}",
    "diff.submodule=short",
    "format.pretty=medium",  # a format can ask for a signature to be checked
    *(f"gpg.{kind}program={os.devnull}" for kind in ("", "openpgp.", "ssh.", "x509.")),
    "log.diffMerges=separate",  # merging again would run merge drivers
    "log.showSignature=false",
    "status.submoduleSummary=false",
    "submodule.recurse=false",
)
_SAFE_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "COPILOT_EMPTY": "",  # for --config-env
    "LC_ALL": "C",
}
# To find a submodule dirty, git runs in it, under settings that we have not looked at.
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty")
_SAFE_OPTIONS = {
    **dict.fromkeys(("diff", "diff-files", "diff-index", "diff-tree", "log", "show"), _DIFF_OPTIONS),
    "blame": ("--no-textconv", "--no-ignore-revs-file"),  # an error would quote whatever file the settings name
    "status": ("--ignore-submodules=dirty",),
}
_DRIVER_KEYS = r"^(filter\..*\.(clean|smudge|process|required)|diff\..*\.(textconv|command)|merge\..*\.driver)$"


class Repository:
    def __init__(self, top: Path, project: Path) -> None:
        """A git that lies inside `project` is never run."""
        self.top = top
        self._program = find_program("git", project)

    def run(
        self, *arguments: str, stdin: bytes = b"", limit: int = MAX_FILE_BYTES, seconds: float = GIT_SECONDS
    ) -> Result:
        """Run git at the top, with all filters and drivers off. It never raises: see the result's `failure`."""
        drivers = self._drivers
        if drivers.code not in (0, 1):  # 1 says that there are none
            return Result(b"", drivers.failure or "git's settings are too large")
        options = []
        for key in dict.fromkeys(os.fsdecode(drivers.output).split("\0")[:-1]):
            # `-c` would cut a driver's name at an equals sign.
            options += [f"--config-env={key}=COPILOT_EMPTY"] if "=" in key else ["-c", f"{key}="]
        return self._start([*options, *_with_safe_options(arguments)], stdin, limit, seconds)

    @cached_property
    def _drivers(self) -> Result:
        return self._start(["config", "-z", "--name-only", "--get-regexp", _DRIVER_KEYS])

    def _start(
        self, arguments: Sequence[str], stdin: bytes = b"", limit: int = MAX_FILE_BYTES, seconds: float = GIT_SECONDS
    ) -> Result:
        """Enough by itself only for commands that read no file of the working tree."""
        if not self._program:
            return Result(b"", "git is not installed")
        # Inside a hook, GIT_DIR and its like describe some other repository.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
        }
        # The repository's own `core.worktree` could name any folder.
        environment |= _SAFE_VARIABLES | {
            "GIT_WORK_TREE": str(self.top),
            "GIT_CEILING_DIRECTORIES": str(self.top.parent),
        }
        settings = [word for setting in _SAFE_SETTINGS for word in ("-c", setting)]
        command = [self._program, "--no-pager", *settings, *arguments]
        return run_program(command, folder=self.top, environment=environment, stdin=stdin, limit=limit, seconds=seconds)

    @cached_property
    def settings(self) -> GitSettings:
        return GitSettings(self.top, self._program)

    @cached_property
    def _tracked(self) -> bytes:
        """Every path between NULs, sorted as the index is. Splitting 80,000 of them would take longer than asking."""
        listed = self._start(["ls-files", "-z"], limit=_MAX_INDEX_BYTES)
        return b"\0" + (listed.output if listed.code == 0 else b"")

    def tracks(self, path: str, *, folder: bool) -> bool:
        """Whether git tracks `path`, which is relative to the top, or anything inside it."""
        name = os.fsencode(path)
        return self._first_from(name) == name or (folder and self._first_from(name + b"/").startswith(name + b"/"))

    def _first_from(self, name: bytes) -> bytes:
        paths = self._tracked

        def path_at(offset: int) -> bytes:
            return paths[paths.rfind(b"\0", 0, offset) + 1 : paths.find(b"\0", offset)]

        at = bisect_left(range(len(paths)), name, lo=1, key=path_at)
        return path_at(at) if at < len(paths) else b""

    @cached_property
    def is_sparse(self) -> bool:
        return self.settings.is_set("core.sparsecheckout")

    def may_track(self, path: str) -> bool:
        """Like `tracks` for a file, but where git gives no answer it errs towards yes."""
        if self._tracked != b"\0":
            return self.tracks(path, folder=False)
        index, name = self._index, os.fsencode(path)
        if index[4:8] == b"\0\0\0\4":  # this version abbreviates its paths
            return name.rpartition(b"/")[2] + b"\0" in index
        sparse_folder = name.rpartition(b"/")[0] + b"/\0"
        return b"\0" + name + b"\0" in index or (b"/" in name and sparse_folder in index)

    @cached_property
    def _index(self) -> bytes:
        try:
            return read_regular(git_folder(self.top) / "index", _MAX_INDEX_BYTES)
        except (OSError, Refusal):
            return b""

    def indexed_content(self, path: str) -> bytes | None:
        found = self._start(["cat-file", "blob", f":0:{path}"])
        return found.output if found.code == 0 else None


def _with_safe_options(arguments: Sequence[str]) -> list[str]:
    """`arguments`, with the options that make its command safe right after the command's name."""
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in ("-c", "-C") else 1
    options = _SAFE_OPTIONS.get(arguments[at], ()) if at < len(arguments) else ()
    return [*arguments[: at + 1], *options, *arguments[at + 1 :]]
