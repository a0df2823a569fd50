"""Writing one turn's changes, each behind its undo record."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from copilot.errors import CopilotError, Refusal, WriteFailed
from copilot.workspace.changes import writing
from copilot.workspace.changes.records import Record, Version
from copilot.workspace.changes.store import DONE, Patience, Store
from copilot.workspace.disk import Change

_LARGE_BYTES = 16_000  # for a smaller file, looking for an earlier version is not worth the time


class Journal:
    """The writes of one turn."""

    def __init__(self, root: Path, session: str = "", turn: str = "") -> None:
        self._root, self._session = root, session
        self._store = Store(root)
        self._record = Record(turn, [], {}, {})
        self._path: Path | None = None
        self.written: dict[str, Change] = {}  # the net effect, by path

    def write(self, changes: list[Change], patience: Patience | None = None) -> None:
        """Carry out all of `changes` or, refusing, none."""
        try:
            with self._store.locked(patience):
                writing.refuse_stale(self._root, changes)
                self._record_and_replace(changes)
        except OSError as error:
            where = error.filename2 or error.filename or self._root
            raise WriteFailed(f"nothing was written: {error.strerror} ({where}).") from None

    @contextlib.contextmanager
    def adopting_changes(self) -> Iterator[None]:
        """Record what becomes of this turn's files within the block as a write of the turn's own."""
        untouched = [change for change in self.written.values() if writing.holds(self._root, change.path, change.after)]
        try:
            yield
        finally:
            changes = []
            for path, _, written in untouched:
                with contextlib.suppress(OSError, Refusal):  # it is no file any more, as undo will say
                    if (found := writing.current(self._root, path)) != written:
                        changes.append(Change(path, written, found))
            if changes:
                # If this fails, undo takes these changes for the user's, and still works when it is forced.
                with contextlib.suppress(OSError, CopilotError), self._store.locked():
                    if self._path and self._path.exists():
                        self._finish(self._path, self._save_with(self._path, changes), changes)

    def _record_and_replace(self, changes: list[Change]) -> None:
        if not (self._path and self._path.exists()):  # this is the first write, or another run has undone the others
            self._record, self._path = Record(self._record.turn, [], {}, {}), self._store.new_path(self._session)
        record = self._save_with(self._path, changes)
        try:
            writing.replace(self._root, changes)
        except writing.HalfWritten as error:
            self._record = record
            raise WriteFailed(f"{error} `copilot undo --force` restores them.") from None
        except (OSError, Refusal):
            if self._record.files:
                self._store.save(self._path, self._record)
            else:
                self._path.unlink()
            raise
        self._finish(self._path, record, changes)

    def _save_with(self, record_path: Path, changes: list[Change]) -> Record:
        """Put the record on disk as it is with `changes`."""
        turn, folders, files, _ = self._record
        record = Record(turn, folders + writing.missing_folders(self._root, changes), dict(files), {})
        is_large = any(before and len(before.data) > _LARGE_BYTES for _, before, _ in changes)
        earlier = self._store.latest_versions() if is_large else {}
        olds: dict[str, Version | None] = {}
        origins: dict[Path, Version | None] = {}  # a moved file resembles what was at its old place
        for path, before, _ in changes:
            olds[path] = origins[self._root / path] = self._store.keep(before, earlier.get(path))
        for path, _, after in changes:
            like = origins.get(after.read_from) if after and after.read_from else None
            record.add_write(path, olds[path], self._store.keep(after, like or olds[path]))
        self._store.save(record_path, record)
        return record

    def _finish(self, record_path: Path, record: Record, changes: list[Change]) -> None:
        is_first = not self._record.files
        self._record = record
        for path, before, after in changes:
            self.written[path] = Change(path, self.written[path].before if path in self.written else before, after)
        with contextlib.suppress(OSError):  # the files are written, whatever becomes of the housekeeping
            self._path = self._store.move_to_top(record_path, DONE)
            if is_first:
                self._store.prune()
