"""The contents that undo records refer to, each stored once under its SHA-256.

One is stored whole only if nothing like it is there. Otherwise it is a delta: pieces of its base, and new bytes.
"""

import hashlib
import json
import os
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path

from copilot.workspace.changes.writing import save_private

Piece = list[int] | str  # a range of the base, or new bytes read as Latin-1

_LONGEST_CHAIN = 200  # of deltas, all of which a restore replays
_MOST_REPLAYED_BYTES = 2 << 30  # so a huge file has a shorter chain


class DamagedContent(Exception):
    """A content is missing, or is not what was stored."""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Contents:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, digest: str) -> bytes:
        data = b""
        try:
            for link in reversed(self._chain(digest)):
                base, _, packed = (self.folder / link).read_bytes().partition(b"\n")
                body = zlib.decompress(packed)
                data = _joined(json.loads(body), data) if base else body
        except (FileNotFoundError, zlib.error, ValueError, TypeError):
            raise DamagedContent from None
        if digest_of(data) != digest:
            raise DamagedContent
        return data

    def put(self, data: bytes, like: str | None = None) -> str:
        """Store `data`, if possible as a delta on the content `like`. Returns its digest."""
        digest = digest_of(data)
        if self._intact(digest) is not None:
            return digest
        base = self._intact(like) if like else None
        if like and base and len(self._chain(like)) < min(_LONGEST_CHAIN, _MOST_REPLAYED_BYTES // len(base)):
            pieces = _delta(base, data)
            if sum(len(piece) for piece in pieces if isinstance(piece, str)) <= len(data) // 2:
                save_private(self.folder / digest, f"{like}\n".encode() + zlib.compress(json.dumps(pieces).encode()))
                return digest
        save_private(self.folder / digest, b"\n" + zlib.compress(data, level=1))
        return digest

    def with_bases(self, digests: Iterable[str], known: set[str]) -> set[str]:
        """All that restoring `digests` takes, beyond what is `known`."""
        found: set[str] = set()
        for digest in digests:
            link = digest
            while link and link not in found and link not in known:
                found.add(link)
                link = self._base_of(link)
        return found

    def sizes(self) -> dict[str, int]:
        with os.scandir(self.folder) as entries:
            return {entry.name: entry.stat().st_size for entry in entries}

    def _intact(self, digest: str) -> bytes | None:
        try:
            return self.get(digest)
        except DamagedContent:
            return None

    def _chain(self, digest: str) -> list[str]:
        """`digest`, its base, the base of that, and so on."""
        chain = [digest]
        while (base := self._base_of(chain[-1])) and base not in chain:
            chain.append(base)
        return chain

    def _base_of(self, digest: str) -> str:
        try:
            with open(self.folder / digest, "rb") as file:
                name = file.readline(100).strip()
        except FileNotFoundError:
            return ""
        return name.decode() if name.isalnum() else ""


def _joined(pieces: list[Piece], base: bytes) -> bytes:
    view = memoryview(base)
    return b"".join(
        piece.encode("latin-1") if isinstance(piece, str) else view[piece[0] : piece[1]] for piece in pieces
    )


def _delta(base: bytes, data: bytes) -> list[Piece]:
    """`data` in terms of `base`. Unlike a diff it need not be minimal, so it takes linear time on any input."""
    shorter = min(len(base), len(data))
    view = memoryview(data)
    head = bisect_left(range(1, shorter + 1), True, key=lambda size: not base.startswith(view[:size]))
    tail = bisect_left(range(1, shorter - head + 1), True, key=lambda size: not base.endswith(view[-size:]))
    offsets: dict[bytes, int] = {}
    offset = head
    for line in base[head : len(base) - tail].splitlines(keepends=True):
        offsets.setdefault(line, offset)
        offset += len(line)
    copying = [0, head]
    pieces: list[Piece] = [copying]
    for line in data[head : len(data) - tail].splitlines(keepends=True):
        if pieces[-1] is copying and base.startswith(line, copying[1]):
            copying[1] += len(line)
        elif line in offsets:
            copying = [offsets[line], offsets[line] + len(line)]
            pieces.append(copying)
        else:
            pieces.append(line.decode("latin-1"))
    return [*pieces, [len(base) - tail, len(base)]]
