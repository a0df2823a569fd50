"""The little that we ask of git. No command here runs anything that a repository configures."""

import os
import select
from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from copilot.folders import xdg_home
from copilot.workspace.programs import find_program

_GIT_SECONDS = 20


def top_of(folder: Path) -> Path | None:
    return next((path for path in (folder, *folder.parents) if os.path.lexists(path / ".git")), None)


class Repository:
    def __init__(self, top: Path, project: Path) -> None:
        self.top = top
        self._program = find_program("git", project)

    def _run(self, *arguments: str) -> bytes:
        """git's output, or none if it cannot run."""
        if not self._program:
            return b""
        # Inside a hook, GIT_DIR and its like describe some other repository.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG")}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        command = [self._program, "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", *arguments]
        # Not `subprocess.run`, which with a time limit sleeps a millisecond or more for the exit.
        with (
            suppress(OSError),
            Popen(command, cwd=self.top, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL) as git,
        ):
            if git.stdout and select.select([git.stdout], [], [], _GIT_SECONDS)[0]:
                return git.stdout.read()
            git.kill()
        return b""

    @cached_property
    def _config(self) -> dict[str, str]:
        found = os.fsdecode(self._run("config", "-z", "--get-regexp", r"^core\.(excludesfile|ignorecase)$"))
        return {key: value for key, _, value in (entry.partition("\n") for entry in found.split("\0"))}

    @property
    def ignores_case(self) -> bool:
        return self._config.get("core.ignorecase") == "true"

    @cached_property
    def exclude_files(self) -> list[Path]:
        """The user's global excludes, then the repository's own."""
        named = self._config.get("core.excludesfile")
        everywhere = (
            self.top / os.path.expanduser(named) if named else xdg_home("XDG_CONFIG_HOME", ".config") / "git/ignore"
        )
        folder = self.top / ".git"
        if not folder.is_dir():  # a worktree or a submodule
            folder = self.top / os.fsdecode(self._run("rev-parse", "--git-common-dir")).removesuffix("\n")
        return [everywhere, folder / "info/exclude"]

    @cached_property
    def _tracked(self) -> bytes:
        """Every path between NULs, sorted as the index is. Splitting 80,000 of them would take longer than asking."""
        return b"\0" + self._run("ls-files", "-z")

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
