"""The branch, and which files differ from its last commit."""

import os

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.workspace.files import Workspace
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.git.hiding import is_visible

_BRANCH = "# branch.head "
_FIELDS_BEFORE_NAME = {"1": 8, "u": 10, "?": 1}  # by kind of entry: changed, unmerged, untracked


class Status(NamedTuple):
    branch: str  # "(detached)" if there is none
    changed: list[str]  # tracked files that were edited, added or deleted
    new: list[str]  # untracked files


def working_state(workspace: Workspace, *, untracked: bool = True) -> Status | None:
    """The project's status, of visible files only. None where git cannot tell."""
    try:
        branch, changed, new = status(Checkout(workspace, "", CancelToken()), untracked=untracked)
    except Refusal:
        return None
    changed, new = ([path for path in paths if is_visible(workspace, path)] for paths in (changed, new))
    return Status(branch, changed, new)


def status(checkout: Checkout, *, untracked: bool = True) -> Status:
    """Hidden paths included."""
    options = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"]
    options.append(f"--untracked-files={'all' if untracked else 'no'}")
    branch, changed, new = "", [], []
    for entry in os.fsdecode(checkout.run("status", *options, *checkout.pathspec)).split("\0"):
        if entry.startswith(_BRANCH):
            branch = entry.removeprefix(_BRANCH)
        elif fields := _FIELDS_BEFORE_NAME.get(entry[:1]):
            path = checkout.path_of(entry.split(" ", fields)[-1].removesuffix("/"))
            if entry.startswith("?"):
                new.append(path)
            else:
                changed.append(path)
    return Status(branch, changed, new)
