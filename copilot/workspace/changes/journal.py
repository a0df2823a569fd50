"""Writing changes behind an undo record, and undoing them.

A record is one file a turn, with one line of JSON for each batch of changes; docs/architecture.md has the format.
"""

import base64
import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from copilot.errors import CopilotError, Refusal, WriteFailed
from copilot.folders import make_private, private_opener, project_state
from copilot.workspace.changes import writing
from copilot.workspace.disk import Change, Node, node_at

FORMAT = 1
KEPT_TURNS = 100


class Journal:
    """The writes of one turn."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = project_state(root, "undo")
        self._record: Path | None = None
        self.written: dict[str, Change] = {}

    def write(self, changes: list[Change]) -> None:
        """Carry out all of `changes` or, refusing, none."""
        try:
            with _alone(self._folder):
                if stale := [path for path, before, _ in changes if not writing.holds(self._root, path, [before])]:
                    raise Refusal(f"{', '.join(stale)} changed meanwhile, so nothing was written. Read it again.")
                self._record_and_replace(changes)
                self.written = combined(self.written, changes)
                for old in _records(self._folder)[:-KEPT_TURNS]:
                    old.unlink()
        except OSError as error:
            raise WriteFailed(f"nothing was written: {error.strerror} ({error.filename or self._folder}).") from None

    def _record_and_replace(self, changes: list[Change]) -> None:
        self._record = self._record or self._folder / f"{time.time_ns():020d}.jsonl"
        batch = {
            "format": FORMAT,
            "folders": writing.missing_folders(self._root, changes),
            "files": [{"path": path, "before": _packed(old), "after": _packed(new)} for path, old, new in changes],
        }
        size = self._record.stat().st_size if self._record.exists() else 0
        try:
            with open(self._record, "ab", opener=private_opener) as record:
                record.write(json.dumps(batch).encode() + b"\n")
                record.flush()
                os.fsync(record.fileno())
            writing.replace(self._root, changes)
        except OSError:
            # The record stays if taking the changes back failed as well.
            if all(writing.holds(self._root, path, [before]) for path, before, _ in changes):
                if size:
                    os.truncate(self._record, size)
                else:
                    self._record.unlink(missing_ok=True)
            raise


def combined(earlier: dict[str, Change], changes: list[Change]) -> dict[str, Change]:
    """The net effect of `changes` after `earlier`."""
    later = {path: Change(path, earlier[path].before if path in earlier else old, new) for path, old, new in changes}
    return earlier | later


def undo(root: Path) -> list[str]:
    """Take back the last turn that edited the project at `root`. Returns the paths restored."""
    folder = project_state(root, "undo")
    try:
        with _alone(folder):
            if not (records := _records(folder)):
                raise CopilotError("There is nothing to undo in this project.")
            restored = _undo(root, records[-1])
            records[-1].unlink()
    except OSError as error:
        raise CopilotError(f"Nothing was undone: {error.strerror} ({error.filename or folder}).") from None
    if not restored:
        raise CopilotError("The last turn's files are already as they were before it. Undo again for the turn before.")
    return restored


def _undo(root: Path, record: Path) -> list[str]:
    states: dict[str, list[Node | None]] = {}  # all that each file has been during the turn, in order
    folders: list[str] = []
    edited = set()
    # A last line without its newline was torn by a kill, before any of its changes began.
    for line in record.read_bytes().split(b"\n")[:-1]:
        try:
            batch = json.loads(line)
            if batch["format"] != FORMAT:
                raise CopilotError(f"{record} was written by a later release. Upgrade copilot to undo it.")
            folders += batch["folders"]
            for file in batch["files"]:
                before = _unpacked(file["before"])
                history = states.setdefault(file["path"], [before])
                if history[-1] != before:
                    edited.add(file["path"])
                history.append(_unpacked(file["after"]))
        except (ValueError, KeyError, TypeError):
            raise CopilotError(f"The undo record {record} is damaged. Delete it to reach earlier turns.") from None
    edited |= {path for path, history in states.items() if not writing.holds(root, path, history)}
    if edited:
        raise CopilotError(
            f"Nothing was undone: {', '.join(sorted(edited))} changed since copilot wrote it. "
            f"Take that change back first, or delete {record} to keep this turn and reach earlier ones."
        )
    changes = [Change(path, node_at(root / path), history[0]) for path, history in states.items()]
    changes = [change for change in changes if change.before != change.after]
    writing.remove_leftovers(root, states)
    writing.replace(root, changes)
    writing.remove_folders(root, folders)
    return [change.path for change in changes]


def _records(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jsonl"))


def _packed(node: Node | None) -> dict[str, Any] | None:
    return {"mode": node.mode, "data": base64.b64encode(node.data).decode()} if node else None


def _unpacked(stored: dict[str, Any] | None) -> Node | None:
    return Node(base64.b64decode(stored["data"]), stored["mode"]) if stored else None


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """Keep other runs out of the project's records."""
    make_private(folder)
    with open(folder / "lock", "w", opener=private_opener) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
