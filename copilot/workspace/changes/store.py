"""A project's undo records: their order, the lock on them, and the limit on what is kept."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from copilot.errors import CopilotError, WriteFailed
from copilot.folders import make_private, project_state
from copilot.named_tuple import NamedTuple
from copilot.system.locks import locked, locked_tree
from copilot.workspace.changes import records
from copilot.workspace.changes.contents import Contents
from copilot.workspace.changes.records import Record, Version
from copilot.workspace.changes.writing import save_private
from copilot.workspace.disk import Node

MAX_TURNS = 1000
MAX_BYTES = 512 << 20
PATIENCE_SECONDS = 10.0
DONE, UNDONE = ".jsonl", ".undone"  # the endings of records

_SEARCHED_TURNS = 100  # for an earlier version of a file, on which to base a new one


class Busy(WriteFailed):
    """Another run holds the lock."""


class DamagedRecord(CopilotError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"The undo record {path} is damaged. Add --force to set it aside and reach the others.")
        self.path = path


class Patience(NamedTuple):
    """How long to wait for another run. `check` is called meanwhile, and may raise."""

    seconds: float
    check: Callable[[], None] = lambda: None


class Store:
    """A record's name is the time when it was last written, undone or redone, and its session's id."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = project_state(root, "undo")
        self._contents = Contents(self.folder / "contents")

    @contextlib.contextmanager
    def locked(self, patience: Patience | None = None) -> Iterator[None]:
        """Keep other runs out of the project and its records. Nobody holds this while a question waits."""
        seconds, check = patience or Patience(PATIENCE_SECONDS)

        def while_waiting(waited: float) -> None:
            check()
            if waited > seconds:
                raise Busy(
                    f"another run is writing in {self.root}, so nothing was written. "
                    "If that run is suspended, resume it (fg) or end it."
                )

        make_private(self._contents.folder)
        # The second lock holds also where the project's file system has none.
        with locked_tree(self.root, while_waiting), locked(self.folder / "lock", while_waiting):
            yield

    def listed(self, *endings: str, session: str | None = None) -> list[Path]:
        """Records, the latest first."""
        paths = [path for ending in endings for path in self.folder.glob(f"*{ending}")]
        return sorted((path for path in paths if session in (None, _session_of(path))), reverse=True)

    def new_path(self, session: str, ending: str = DONE) -> Path:
        """A name that sorts after all others, even if the clock has been set back."""
        stamps = [path.stem.partition("-")[0] for path in self.listed(DONE, UNDONE)]
        latest = next((int(stamp) for stamp in stamps if stamp.isdecimal()), 0)
        return self.folder / f"{max(time.time_ns(), latest + 1):020d}-{session}{ending}"

    def move_to_top(self, path: Path, ending: str) -> Path:
        """A rename needs no space, so a full disk cannot stop it once the files have changed."""
        return path.rename(self.new_path(_session_of(path), ending))

    def load(self, path: Path) -> Record:
        try:
            return records.parsed(path.read_bytes(), self.keep)
        except records.LaterFormat:
            raise CopilotError(f"{path} was written by a later release. Upgrade copilot to use it.") from None
        except ValueError:
            raise DamagedRecord(path) from None

    def save(self, path: Path, record: Record) -> None:
        save_private(path, records.dumped(record))

    def keep(self, node: Node | None, like: Version | None) -> Version | None:
        if not node:
            return None
        return Version(self._contents.put(node.data, like.digest if like else None), node.mode, node.ownership)

    def node(self, version: Version | None) -> Node | None:
        return Node(self._contents.get(version.digest), version.mode, version.ownership) if version else None

    def latest_versions(self) -> dict[str, Version]:
        """By path, for the files of recent turns."""
        found: dict[str, Version] = {}
        for path in reversed(self.listed(DONE, UNDONE)[:_SEARCHED_TURNS]):
            if record := self._peek(path):
                found |= {name: last for name, history in record.files.items() if (last := history.versions[-1])}
        return found

    def _peek(self, path: Path) -> Record | None:
        """A record, unless it is unreadable or of format 1, which is costly to load and refers to no content."""
        with open(path, "rb") as file, contextlib.suppress(CopilotError):
            return None if records.is_format_1(file.read(20)) else self.load(path)
        return None

    def prune(self) -> None:
        """Past a limit, drop the oldest records: a tenth more than is needed, so that this is seldom done."""
        paths, sizes = self.listed(DONE, UNDONE), self._contents.sizes()
        if len(paths) <= MAX_TURNS and sum(sizes.values()) + sum(path.stat().st_size for path in paths) <= MAX_BYTES:
            return
        needed: set[str] = set()
        total = 0
        dropped = []
        for position, path in enumerate(paths):
            record = self._peek(path)
            further = self._contents.with_bases(record.digests() if record else (), needed)
            total += path.stat().st_size + sum(sizes.get(digest, 0) for digest in further)
            if position == 0 or (position < MAX_TURNS * 0.9 and total <= MAX_BYTES * 0.9):
                needed |= further
            else:
                dropped.append((path, record.turn if record else ""))
        for path, turn in dropped:
            if path.suffix == DONE and turn > self.last_dropped_turn(_session_of(path)):
                save_private(self._dropped_note(_session_of(path)), turn.encode())
            path.unlink()
        for digest in sizes.keys() - needed:
            (self._contents.folder / digest).unlink()

    def last_dropped_turn(self, session: str) -> str:
        """The latest turn of `session` that can no longer be undone, if there is one."""
        note = self._dropped_note(session)
        return note.read_text(errors="replace") if note.exists() else ""

    def _dropped_note(self, session: str) -> Path:
        return self.folder / f"{session}.dropped"


def _session_of(path: Path) -> str:
    return path.stem.partition("-")[2]
