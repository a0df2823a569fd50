"""One turn's undo record, and its form on disk. docs/undo.md describes the formats."""

import base64
import json
from collections.abc import Callable, Iterator
from typing import Any

from copilot.named_tuple import NamedTuple
from copilot.system.ownership import Ownership
from copilot.text import json_line
from copilot.workspace.changes.contents import digest_of
from copilot.workspace.disk import Node

FORMAT = 2


class LaterFormat(Exception):
    """A later release wrote this record."""


class Version(NamedTuple):
    """A `Node` whose data is in the store of contents."""

    digest: str
    mode: int
    ownership: Ownership | None = None


def version_of(node: Node | None) -> Version | None:
    return Version(digest_of(node.data), node.mode, node.ownership) if node else None


def is_among(version: Version | None, others: list[Version | None]) -> bool:
    """As with nodes, only content and mode count."""
    return any((version and version[:2]) == (other and other[:2]) for other in others)


class FileHistory(NamedTuple):
    """What one file has been during a turn. None stands for no file."""

    versions: list[Version | None]  # before the turn, then after each write
    edited: bool = False  # by somebody else, between two of the turn's writes

    def then(self, before: Version | None, after: Version | None) -> "FileHistory":
        if is_among(before, self.versions[-1:]):
            return self._replace(versions=[*self.versions, after])
        return FileHistory([*self.versions, before, after], edited=True)


class Record(NamedTuple):
    turn: str
    folders: list[str]  # that the turn created
    files: dict[str, FileHistory]
    taken: dict[str, Version | None]  # what an undo took away, for redo to put back

    def add_write(self, path: str, before: Version | None, after: Version | None) -> None:
        self.files[path] = self.files.get(path, FileHistory([before])).then(before, after)

    def digests(self) -> Iterator[str]:
        versions = [version for history in self.files.values() for version in history.versions]
        return (version.digest for version in [*versions, *self.taken.values()] if version)


def dumped(record: Record) -> bytes:
    files = {
        path: {"versions": list(map(_dumped_version, versions)), "edited": edited}
        for path, (versions, edited) in record.files.items()
    }
    taken = {path: _dumped_version(version) for path, version in record.taken.items()}
    return json_line({"format": FORMAT, "turn": record.turn, "folders": record.folders, "files": files, "taken": taken})


def _dumped_version(version: Version | None) -> dict[str, Any] | None:
    if not version:
        return None
    stored: dict[str, Any] = {"sha256": version.digest, "mode": version.mode}
    if version.ownership:
        user, group, attributes = version.ownership
        encoded = {name: base64.b64encode(value).decode() for name, value in attributes}
        stored |= {"user": user, "group": group, "attributes": encoded}
    return stored


Keep = Callable[[Node | None, Version | None], Version | None]
"""Stores a node's data, which is likely to resemble the given version."""


def parsed(data: bytes, keep: Keep) -> Record:
    """Raises ValueError if `data` is damaged. Format 1 holds its contents itself, and those are handed to `keep`."""
    # A last line of format 1 without its newline was torn by a kill, before any of its changes began.
    try:
        lines = [json.loads(line) for line in data.split(b"\n")[:-1]]
        if any(line["format"] > FORMAT for line in lines):
            raise LaterFormat
        if is_format_1(data):
            return _from_format_1(lines, keep)
        (stored,) = lines
        files = {path: _parsed_history(file) for path, file in stored["files"].items()}
        taken = {path: _parsed_version(version) for path, version in stored["taken"].items()}
        return Record(str(stored["turn"]), list(stored["folders"]), files, taken)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(error) from None


def is_format_1(start: bytes) -> bool:
    """Judged by a record's first bytes, since one of format 1 can be huge. A kill may have left fewer of them."""
    return b'{"format": 1,'.startswith(start[:13])


def _parsed_history(stored: dict[str, Any]) -> FileHistory:
    first, *later = map(_parsed_version, stored["versions"])
    return FileHistory([first, *later], bool(stored["edited"]))


def _parsed_version(stored: dict[str, Any] | None) -> Version | None:
    if not stored:
        return None
    ownership = None
    if "user" in stored:
        attributes = tuple((name, base64.b64decode(value)) for name, value in stored["attributes"].items())
        ownership = Ownership(int(stored["user"]), int(stored["group"]), attributes)
    return Version(bytes.fromhex(stored["sha256"]).hex(), int(stored["mode"]), ownership)


def _from_format_1(batches: list[dict[str, Any]], keep: Keep) -> Record:
    def node_in(stored: dict[str, Any] | None) -> Node | None:
        return Node(base64.b64decode(stored["data"]), stored["mode"]) if stored else None

    record = Record("", [], {}, {})
    for batch in batches:
        record.folders.extend(batch["folders"])
        for file in batch["files"]:
            before = keep(node_in(file["before"]), None)
            record.add_write(file["path"], before, keep(node_in(file["after"]), before))
    return record
