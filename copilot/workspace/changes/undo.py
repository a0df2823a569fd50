"""Taking turns back, and putting them back. `session` narrows each of these to one conversation's turns."""

from pathlib import Path

from copilot.workspace.changes import journal
from copilot.workspace.disk import Change


def undo(root: Path, *, session: str | None = None, force: bool = False) -> list[str]:
    """Take back the last turn that edited the project at `root`. Returns the paths restored."""
    return journal.undo(root)


def redo(root: Path, *, session: str | None = None, force: bool = False) -> list[str]:
    raise NotImplementedError


def undo_since(root: Path, session: str, first_turn: str, *, force: bool = False) -> list[str]:
    """Take back `first_turn` and all later turns of `session`, or none. They need not have edited anything."""
    raise NotImplementedError


def changes_since_start(root: Path, session: str) -> list[Change]:
    """For each file that `session` wrote and that now differs: what it was before the first write, and what it is."""
    raise NotImplementedError
