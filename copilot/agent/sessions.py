"""Saved conversations: one append-only file of JSON lines each. docs/architecture.md has the format."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from copilot.agent.messages import Message, UserMessage, from_record, opens_turn, to_record
from copilot.errors import UsageError
from copilot.events import Json
from copilot.folders import all_projects_state, make_private, private_opener, project_state
from copilot.named_tuple import NamedTuple
from copilot.system.locks import try_lock
from copilot.text import counted, json_line, one_line

FORMAT = 1
_SUFFIX = ".jsonl"


class NoSuchSession(UsageError):
    pass


class Summary(NamedTuple):
    id: str
    modified: float
    title: str  # what the user first typed
    root: str


class Session:
    """A session's file, which comes into being with the first request. One run at a time may append to it."""

    def __init__(self, root: Path, name: str | None = None, *, saves: bool = True, interactive: bool = False) -> None:
        self.id = name or f"{time.strftime('%Y%m%d')}-{os.urandom(4).hex()}"
        self.error: OSError | None = None  # why the latest records are not on disk
        self._root, self._saves, self._is_interactive = root, saves, interactive
        self._path = project_state(root, "sessions") / f"{self.id}{_SUFFIX}"
        self._descriptor: int | None = None
        self.is_saved = bool(name) and self._path.stat().st_size > 0
        self._title: str | None = "" if self.is_saved else None
        # A record that a kill has torn must not run into the next one.
        self._unwritten = [b"\n"] if self.is_saved else []

    def append(self, message: Message) -> None:
        self._save({"message": to_record(message)}, [message])
        if self._is_interactive and opens_turn(message):
            self._mark_as_interactive()

    def replace(self, messages: list[Message]) -> None:
        self._save({"messages": [to_record(message) for message in messages]}, messages)

    def _save(self, record: Json, messages: list[Message]) -> None:
        """A full or read-only disk is no reason to withhold an answer, so the record waits for the next try."""
        if not self._saves:
            return
        self._unwritten.append(json_line(record))
        if self._title is None:
            first = next((m for m in messages if isinstance(m, UserMessage) and opens_turn(m)), None)
            if not first:
                return
            self._title = one_line(first.as_typed)
            self._unwritten.insert(0, json_line({"format": FORMAT, "root": str(self._root), "prompt": self._title}))
        try:
            self._write(b"".join(self._unwritten))
        except OSError as error:
            self.error = error
        else:
            self._unwritten, self.error, self.is_saved = [], None, True

    def _write(self, data: bytes) -> None:
        self.claim()
        assert self._descriptor is not None
        size = os.fstat(self._descriptor).st_size
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError:
            os.ftruncate(self._descriptor, size)
            raise

    def discard(self) -> None:
        """Make it no session yet."""
        with contextlib.suppress(OSError):
            if self._descriptor is not None:
                os.ftruncate(self._descriptor, 0)
            self._title, self._unwritten, self.is_saved = None, [], False

    def reserve(self) -> None:
        """Make the file now. While it is empty, only its whole id finds it."""
        with contextlib.suppress(OSError):
            self.claim()

    def claim(self) -> None:
        if self._descriptor is not None:
            return
        make_private(self._path.parent)
        descriptor = private_opener(str(self._path), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        if not try_lock(descriptor):
            os.close(descriptor)
            raise BlockingIOError
        self._descriptor = descriptor

    def _mark_as_interactive(self) -> None:
        """Have the REPL's `--continue` come back here, whatever scripts run meanwhile."""
        if self.is_saved:
            with contextlib.suppress(OSError), open(_marker(self._root), "w", opener=private_opener) as marker:
                marker.write(self.id)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


class Resumed(NamedTuple):
    session: Session
    messages: list[Message]
    remarks: list[str]


def resume(root: Path, session_id: str, *, saves: bool = True, interactive: bool = False) -> Resumed:
    path = project_state(root, "sessions") / f"{session_id}{_SUFFIX}"
    session = Session(root, session_id, interactive=interactive) if saves else Session(root, saves=False)
    remarks = []
    try:
        if saves:
            session.claim()
    except OSError as error:
        session = Session(root, interactive=interactive)
        why = "Another run has that session open" if isinstance(error, BlockingIOError) else "That session is read-only"
        remarks.append(f"{why}, so this one goes on in a copy, {session.id}.")
    try:
        messages, damaged = _read(path)
    except (OSError, UsageError):
        session.close()
        raise
    if damaged:
        remarks.append(f"Skipped {counted(damaged, 'damaged message')} of {path}.")
    return Resumed(session, messages, remarks)


def latest(root: Path, *, interactive: bool) -> str:
    ids = [_id_of(file) for file in _files(root)]
    if not ids:
        raise UsageError("This project has no saved session to continue.")
    with contextlib.suppress(OSError, ValueError):
        if interactive and (marked := _marker(root).read_text()) in ids:
            return marked
    return ids[0]


def named(root: Path, start: str) -> str:
    """The one id that begins with `start`."""
    if "/" not in start and os.path.isfile(project_state(root, "sessions") / f"{start}{_SUFFIX}"):
        return start
    ids = [_id_of(file) for file in _files(root) if start and file.name.startswith(start)]
    if not ids:
        raise NoSuchSession(f"This project has no session {start}. `copilot sessions` lists them.")
    if len(ids) > 1:
        raise UsageError(
            f"{len(ids):,} sessions start with {start}, such as {ids[0]} and {ids[1]}. Give more of the id."
        )
    return ids[0]


def summaries(root: Path | None, start: int = 0, stop: int | None = None) -> Iterator[Summary]:
    """The latest first, of one project or of all. Each file is opened only when its turn comes."""
    for file in _files(root)[start:stop]:
        with contextlib.suppress(OSError):
            header = next(_records(file.path), {})
            yield Summary(
                _id_of(file), file.stat().st_mtime, str(header.get("prompt", "")), str(header.get("root", ""))
            )


def _marker(root: Path) -> Path:
    return project_state(root, "interactive-session")


def _id_of(file: "os.DirEntry[str]") -> str:
    return file.name.removesuffix(_SUFFIX)


def _records(path: Path | str) -> Iterator[Json]:
    with open(path, "rb") as file:
        for line in file:
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(record, dict):
                yield record


def _read(path: Path) -> tuple[list[Message], int]:
    """A session's messages, and how many more were damaged."""
    stored: list[Json] = []
    for record in _records(path):
        if record.get("format", FORMAT) != FORMAT:
            raise UsageError(f"{path} was written by a later release. Upgrade copilot to open it.")
        if isinstance(record.get("messages"), list):
            stored = record["messages"]
        if "message" in record:
            stored.append(record["message"])
    messages = []
    for record in stored:
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            messages.append(from_record(record))
    return messages, len(stored) - len(messages)


def _files(root: Path | None) -> list["os.DirEntry[str]"]:
    """The most recently used first. An empty file is only reserved, or is what a failed save left."""
    files = []
    for folder in [project_state(root, "sessions")] if root else all_projects_state("sessions"):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
            files += [entry for entry in entries if entry.name.endswith(_SUFFIX) and _has_content(entry)]
    return sorted(files, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)


def _has_content(entry: "os.DirEntry[str]") -> bool:
    try:
        return entry.is_file() and entry.stat().st_size > 0
    except FileNotFoundError:  # deleted just now
        return False
