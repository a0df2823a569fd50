"""Where a repository keeps things, found without running git."""

import os
import re
from pathlib import Path

from copilot.errors import Refusal
from copilot.workspace.disk import read_regular


def top_of(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`. Like git, it looks past a `.git` that is no repository."""
    marked = [path for path in (folder, *folder.parents) if os.path.lexists(path / ".git")]
    return next((path for path in marked if is_working_tree(path)), marked[-1] if marked else None)


def is_git_folder(path: str) -> bool:
    """Whether `path` has the entries of a git directory. A worktree's has `commondir` for the shared ones."""
    if not os.access(path + "/HEAD", os.F_OK, follow_symlinks=False):
        return False
    return os.path.isfile(path + "/commondir") or (os.path.isdir(path + "/objects") and os.path.isdir(path + "/refs"))


def is_working_tree(folder: Path) -> bool:
    """Whether git would take `folder` for the top of a repository."""
    own = git_folder(folder)
    has_head = os.path.islink(own / "HEAD") or names_commit(small_file(own / "HEAD"))
    return has_head and is_git_folder(str(own))


def names_commit(head: str) -> bool:
    return bool(re.match(r"ref:|[0-9a-f]{40}", head))


def git_folder(top: Path) -> Path:
    """The folder with HEAD and the index. In a worktree or a submodule, `.git` is a file that names it."""
    pointer = small_file(top / ".git")
    return top / (pointer.removeprefix("gitdir: ").rstrip("\r\n") if pointer.startswith("gitdir: ") else ".git")


def common_folder(top: Path) -> Path:
    """The folder that all worktrees of a repository share."""
    own = git_folder(top)
    return own / small_file(own / "commondir").rstrip("\r\n")


def small_file(path: str | Path) -> str:
    """The text of one of git's own files, or none if it cannot be read."""
    try:
        return os.fsdecode(read_regular(path, 4 << 20)).replace("\0", "")
    except (OSError, Refusal):
        return ""
