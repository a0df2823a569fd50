"""Replacing several files at once."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from copilot.errors import Refusal
from copilot.workspace.disk import Change, Node, node_at

_TEMPORARY = ".copilot-tmp-"


def holds(root: Path, path: str, allowed: Iterable[Node | None]) -> bool:
    """Whether `path` is in one of the states `allowed`, and no folder above it has become a link."""
    folder = (root / path).parent
    try:
        return os.path.realpath(folder) == str(folder) and node_at(root / path) in allowed
    except (OSError, Refusal):
        return False


def missing_folders(root: Path, changes: list[Change]) -> list[str]:
    """The folders that writing `changes` creates, parents first."""
    wanted = {folder for change in changes if change.after for folder in Path(change.path).parents}
    return sorted(str(folder) for folder in wanted if not os.path.lexists(root / folder))


def remove_folders(root: Path, folders: list[str]) -> None:
    """Remove those of `folders` that are empty."""
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(root / folder)


def remove_leftovers(root: Path, paths: Iterable[str]) -> None:
    """Remove the temporary files that a killed `replace` left beside `paths`."""
    for folder in {(root / path).parent for path in paths}:
        for leftover in folder.glob(f"{_TEMPORARY}*"):
            leftover.unlink(missing_ok=True)


def replace(root: Path, changes: list[Change]) -> None:
    """Carry out all of `changes` or, raising OSError, none."""
    folders = missing_folders(root, changes)
    ready: dict[str, Path] = {}
    done: list[Change] = []
    try:
        # All that needs space comes first, so a full disk is met before any file has changed.
        for folder in folders:
            os.mkdir(root / folder)
        for path, before, after in changes:
            if after:
                ready[path] = (root / path).with_name(f"{_TEMPORARY}{os.urandom(6).hex()}")
                _create(ready[path], after, root / path if before and not before.is_link else None)
        for change in sorted(changes, key=lambda change: change.after is None):
            if change.after:
                os.replace(ready[change.path], root / change.path)
            else:
                os.unlink(root / change.path)
            done.append(change)
    except OSError:
        for temporary in ready.values():
            with contextlib.suppress(OSError):
                temporary.unlink()
        if done:
            replace(root, [Change(path, after, before) for path, before, after in done])
        remove_folders(root, folders)
        raise


def _create(path: Path, node: Node, original: Path | None) -> None:
    if node.is_link:
        os.symlink(os.fsdecode(node.data), path)
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        if original:
            status = original.stat()
            with contextlib.suppress(OSError):  # the owner and extended attributes, as far as we may set them
                shutil.copystat(original, path)
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
        file.write(node.data)
        file.flush()
        os.utime(path)
        os.fchmod(file.fileno(), stat.S_IMODE(node.mode))
        os.fsync(file.fileno())
