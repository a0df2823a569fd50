"""Replacing several files at once."""

import contextlib
import os
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from copilot.errors import Refusal, WriteFailed
from copilot.folders import private_opener
from copilot.system.ownership import give_ownership, ownership_of
from copilot.workspace.disk import Change, Node, node_at

_TEMPORARY = ".copilot-tmp-"


class HalfWritten(WriteFailed):
    """A write failed, and so did taking back the part that was done."""


def current(root: Path, path: str, leaving: Collection[str] = ()) -> Node | None:
    """What is at `path` now. Refuses if a write there would go somewhere else, or replace what is no file.

    A folder counts as nothing if it is there only for files among `leaving`.
    """
    folder = (root / path).parent
    if os.path.realpath(folder) != str(folder):
        raise Refusal("a folder above it has become a link.")
    return None if _is_vacated(root, path, leaving) else node_at(root / path)


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_vacated(root: Path, path: str, leaving: Collection[str]) -> bool:
    if not (leaving and _is_folder(root / path) and any(other.startswith(path + "/") for other in leaving)):
        return False
    return all(_is_folder(entry) or str(entry.relative_to(root)) in leaving for entry in (root / path).rglob("*"))


def _deleted(changes: list[Change]) -> set[str]:
    return {change.path for change in changes if not change.after}


def holds(root: Path, path: str, node: Node | None, leaving: Collection[str] = ()) -> bool:
    try:
        return current(root, path, leaving) == node
    except (OSError, Refusal):
        return False


def refuse_stale(root: Path, changes: list[Change]) -> None:
    deleted = _deleted(changes)
    if stale := [path for path, before, _ in changes if not holds(root, path, before, deleted)]:
        raise Refusal(f"{', '.join(stale)} changed meanwhile, so nothing was written. Read it again.")


def missing_folders(root: Path, changes: list[Change]) -> list[str]:
    """The folders that writing `changes` creates, parents first."""
    wanted = {folder for change in changes if change.after for folder in Path(change.path).parents}
    deleted = _deleted(changes)
    return sorted(folder for folder in map(str, wanted) if folder in deleted or not os.path.lexists(root / folder))


def _contested(changes: list[Change]) -> dict[str, str]:
    """Where a file becomes a folder, or a folder a file: that name, for its own path and each one below it."""
    paths, contested = {change.path for change in changes}, {}
    for path in paths:
        for folder in paths.intersection(map(str, Path(path).parents)):
            contested[path] = contested[folder] = folder
    return contested


def remove_folders(root: Path, folders: Iterable[str]) -> None:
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
    """Carry out all of `changes` or, raising OSError or Refusal, none. `HalfWritten` is the one exception."""
    folders = missing_folders(root, changes)
    contested = _contested(changes)
    temporaries = {
        path: (root / contested.get(path, path)).with_name(_temporary_name()) for path, _, after in changes if after
    }
    in_place = set()
    done: list[Change] = []
    torn = None  # the file that is being written in place
    try:
        # All that needs space comes first, so a full disk is met before any file has changed.
        for temporary in temporaries.values():
            temporary.parent.mkdir(parents=True, exist_ok=True)
        for change in changes:
            if change.after and not _prepare(root, change, temporaries[change.path]):
                in_place.add(change.path)
        refuse_stale(root, changes)  # as late as can be, since the user's editor takes no lock
        # A file is deleted last, unless it is in another's way.
        for path, before, after in sorted(
            changes, key=lambda one: 0 if one.after else -1 if one.path in contested else 1
        ):
            if not after:
                os.unlink(root / path)
            elif path in in_place:
                temporaries[path].unlink()
                torn = Change(path, before, after)
                _overwrite(root / path, after)
                torn = None
            else:
                if path in contested:
                    _make_room(root / path)
                os.replace(temporaries[path], root / path)
            done.append(Change(path, before, after))
    except BaseException:
        for temporary in temporaries.values():
            with contextlib.suppress(OSError):
                temporary.unlink()
        remove_folders(root, folders)  # an empty one may be where a file must come back
        _roll_back(root, done, torn)
        remove_folders(root, folders)
        raise


def _make_room(file: Path) -> None:
    """Make the folders above `file`, and remove an emptied one that has its name."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if _is_folder(file):
        for folder, _, _ in os.walk(file, topdown=False):
            os.rmdir(folder)


def _roll_back(root: Path, done: list[Change], torn: Change | None) -> None:
    try:
        if torn and torn.before and not holds(root, torn.path, torn.before):
            _overwrite(root / torn.path, torn.before)
        if done:
            replace(root, [Change(path, after, before) for path, before, after in done])
    except (OSError, Refusal):
        raise HalfWritten("the disk failed when only some of the files were written.") from None


def _temporary_name() -> str:
    return _TEMPORARY + os.urandom(6).hex()


def _prepare(root: Path, change: Change, temporary: Path) -> bool:
    """Make the new file at `temporary`. False if it must not replace the old one, whose owner it cannot be given."""
    path, before, after = change
    assert after
    is_rewrite = bool(before and before.is_link == after.is_link and os.path.lexists(root / path))
    ownership = ownership_of(root / path) if is_rewrite else after.ownership
    if after.is_link:
        os.symlink(os.fsdecode(after.data), temporary)
        if ownership:
            give_ownership(temporary, ownership)
        return True
    with open(temporary, "xb", opener=private_opener) as file:
        has_owner = give_ownership(temporary, ownership) if ownership else True
        file.write(after.data)
        file.flush()
        os.fchmod(file.fileno(), stat.S_IMODE(after.mode))  # last, as a write or a new owner clears set-user-ID
        os.fsync(file.fileno())
    # Only a file's owner can change its mode in place.
    return has_owner or not (is_rewrite and before and before.mode == after.mode and os.access(root / path, os.W_OK))


def _overwrite(path: Path, node: Node) -> None:
    with open(path, "r+b") as file:
        file.write(node.data)
        file.truncate()
        os.fsync(file.fileno())


def save_private(path: Path, data: bytes) -> None:
    """Create or replace a file of the tool's own, atomically and for good."""
    temporary = path.with_name(_TEMPORARY)  # one name will do, as the caller holds a lock
    try:
        with open(temporary, "wb", opener=private_opener) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.rename(path)
    except OSError as error:
        temporary.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path.parent)) from None  # a failed write names no place
