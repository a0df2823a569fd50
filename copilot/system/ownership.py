"""Who owns a file, and its extended attributes. Python offers those on Linux only."""

import contextlib
import os
import sys
from pathlib import Path

from copilot.named_tuple import NamedTuple


class Ownership(NamedTuple):
    user: int
    group: int
    attributes: tuple[tuple[str, bytes], ...] = ()  # access control lists are among them


def ownership_of(path: Path) -> Ownership:
    """A link's own, not its target's."""
    status = path.lstat()
    attributes = []
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # not every file system has them
            for name in os.listxattr(path, follow_symlinks=False):
                attributes.append((name, os.getxattr(path, name, follow_symlinks=False)))
    return Ownership(status.st_uid, status.st_gid, tuple(attributes))


def give_ownership(path: Path, ownership: Ownership) -> bool:
    """Set as much of `ownership` as this user may. Returns whether the owner and group are now right."""
    if sys.platform == "linux":
        for name, value in ownership.attributes:
            with contextlib.suppress(OSError):
                os.setxattr(path, name, value, follow_symlinks=False)
    # One at a time, as any member may set the group, and only root the owner.
    for user, group in ((-1, ownership.group), (ownership.user, -1)):
        with contextlib.suppress(OSError):
            os.chown(path, user, group, follow_symlinks=False)
    status = path.lstat()
    return (status.st_uid, status.st_gid) == (ownership.user, ownership.group)
