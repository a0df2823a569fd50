"""The branch and the names of changed files. Git is asked on a thread, while the code is ranked."""

import contextlib
from functools import partial

from copilot.cancel import Background, CancelToken
from copilot.text import one_line, tagged, weight_of
from copilot.workspace.files import Workspace
from copilot.workspace.git.layout import git_folder, top_of

# Git's index takes about 100 bytes a file.
_SMALL_INDEX_BYTES, _HUGE_INDEX_BYTES = 100_000, 3_000_000

_Lines = list[tuple[str, list[str]]]  # each with its label


class WorkingState:
    def __init__(self, workspace: Workspace, *, is_wanted: bool) -> None:
        """Git looks at every file. Unless its answer `is_wanted`, only a small repository is worth the wait."""
        self._asking: Background[_Lines] | None = None
        size = _index_size(workspace)
        if size is not None and (is_wanted or size <= _SMALL_INDEX_BYTES):
            self._asking = Background(partial(_ask_git, workspace, with_new=size < _HUGE_INDEX_BYTES))

    def text(self, budget: int, cancel: CancelToken) -> str:
        lines = [(label, names) for label, names in self._asking.result(cancel) if names] if self._asking else []
        room = (budget - 40) // max(len(lines) - 1, 1) - 30
        text = tagged("git", "\n".join(f"{label}: {_listed(names, room)}" for label, names in lines))
        return text if lines and weight_of(text) <= budget else ""


def _ask_git(workspace: Workspace, *, with_new: bool) -> _Lines:
    from copilot.workspace.git.status import working_state

    status = working_state(workspace, untracked=with_new)
    return [("Branch", [status.branch]), ("Changed", status.changed), ("Untracked", status.new)] if status else []


def _index_size(workspace: Workspace) -> int | None:
    """None outside a repository."""
    if not (top := top_of(workspace.root)):
        return None
    with contextlib.suppress(OSError):
        return (git_folder(top) / "index").stat().st_size
    return 0


def _listed(names: list[str], room: int) -> str:
    shown = []
    for name in names:
        room -= weight_of(name := one_line(name)) + 2
        if room < 0:
            break
        shown.append(name)
    rest = len(names) - len(shown)
    return ", ".join(shown + ([f"({rest:,} more)"] if rest else []))
