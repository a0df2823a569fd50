"""Files as they are on disk: bounded reads, and what a change makes of them."""

import os
import stat
from pathlib import Path

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.system.ownership import Ownership, ownership_of

MAX_FILE_BYTES = 64 << 20


class Node(NamedTuple):
    """A regular file's content or a link's target, with its mode. Only those two count for equality.

    An edited or moved file is made with `_replace`, so that it keeps the other fields.
    """

    data: bytes
    mode: int
    ownership: Ownership | None = None
    read_from: Path | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and (self.data, self.mode) == (other.data, other.mode)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.data, self.mode))

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


class Change(NamedTuple):
    path: str
    before: Node | None
    after: Node | None


def read_regular(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)  # opening a FIFO would otherwise wait
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal("it is a folder." if stat.S_ISDIR(status.st_mode) else "it is not a regular file.")
        if status.st_size > limit:
            raise Refusal(f"it is {status.st_size >> 20:,} MB, and the limit is {limit >> 20} MB.")
        data = os.read(descriptor, status.st_size)
        while len(data) < status.st_size and (more := os.read(descriptor, status.st_size - len(data))):
            data += more
        return data
    finally:
        os.close(descriptor)


def node_at(path: Path) -> Node | None:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    data = os.fsencode(os.readlink(path)) if stat.S_ISLNK(mode) else read_regular(path)
    return Node(data, mode, ownership_of(path), path)
