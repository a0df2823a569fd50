"""Taking turns back, and putting them back. `session` narrows each of these to one conversation's turns.

Whatever one of them replaces is stored first, so the opposite one brings it back. Each can be repeated after a kill.
"""

import contextlib
from collections.abc import Collection, Iterator
from pathlib import Path

from copilot.errors import CopilotError, Refusal
from copilot.workspace.changes import writing
from copilot.workspace.changes.contents import DamagedContent
from copilot.workspace.changes.records import FileHistory, Record, Version, is_among, version_of
from copilot.workspace.changes.store import DONE, UNDONE, DamagedRecord, Store
from copilot.workspace.disk import Change, Node


def undo(root: Path, *, session: str | None = None, force: bool = False) -> list[str]:
    """Take back the last turn that edited the project at `root`. Returns the paths restored."""
    with _opened(root, "Nothing was undone", force=force) as store:
        if not (paths := store.listed(DONE, session=session)):
            raise CopilotError(f"There is nothing to undo in this {'conversation' if session else 'project'}.")
        restored = _take_back(store, {paths[0]: store.load(paths[0])}, force=force)
    if not restored:
        raise CopilotError("The last turn's files are already as they were before it. Undo again for the turn before.")
    return restored


def redo(root: Path, *, session: str | None = None, force: bool = False) -> list[str]:
    """Put back what the last undo took away. Returns the paths changed."""
    with _opened(root, "Nothing was redone", force=force) as store:
        if not (paths := store.listed(UNDONE, session=session)):
            raise CopilotError(f"There is nothing to redo in this {'conversation' if session else 'project'}.")
        changed = _put_back(store, paths[0], force=force)
    if not changed:
        raise CopilotError("The files are already as they were before the last undo.")
    return changed


def undo_since(root: Path, session: str, first_turn: str, *, force: bool = False) -> list[str]:
    """Take back `first_turn` and all later turns of `session`, or none. They need not have edited anything."""
    if not Store(root).folder.exists():
        return []
    with _opened(root, "Nothing was undone", force=force) as store:
        if store.last_dropped_turn(session) >= first_turn and not force:
            raise Refusal("the oldest of these edits are no longer on record. Add --force to undo the others.")
        turns = {path: store.load(path) for path in store.listed(DONE, session=session)}
        return _take_back(store, {path: turn for path, turn in turns.items() if turn.turn >= first_turn}, force=force)


def changes_since_start(root: Path, session: str) -> list[Change]:
    """For each file that `session` wrote and that now differs: what it was before the first write, and what it is."""
    if not Store(root).folder.exists():
        return []
    with _opened(root, "The changes cannot be shown", force=False) as store:
        originals: dict[str, Version | None] = {}
        for record_path in store.listed(DONE, session=session):
            with contextlib.suppress(DamagedRecord):
                originals |= {path: history.versions[0] for path, history in store.load(record_path).files.items()}
        changes = []
        for path, original in sorted(originals.items()):
            with contextlib.suppress(Refusal, DamagedContent):  # one side cannot be shown
                changes.append(Change(path, store.node(original), writing.current(root, path, originals)))
    return [change for change in changes if change.before != change.after]


@contextlib.contextmanager
def _opened(root: Path, failure: str, *, force: bool) -> Iterator[Store]:
    """The locked store. What goes wrong in the block becomes a message that starts with `failure`."""
    store = Store(root)
    try:
        with store.locked():
            try:
                yield store
            except DamagedRecord as damaged:
                if not force:
                    raise
                aside = damaged.path.rename(damaged.path.with_suffix(".damaged"))
                raise Refusal(f"a damaged record was set aside as {aside}. Try again for the next.") from None
    except writing.HalfWritten as error:
        raise CopilotError(f"Stopped halfway: {error} Run it again.") from None
    except Refusal as refusal:
        raise CopilotError(f"{failure}: {refusal}") from None
    except OSError as error:
        raise CopilotError(f"{failure}: {error.strerror} ({error.filename2 or error.filename or root}).") from None


def _take_back(store: Store, turns: dict[Path, Record], *, force: bool) -> list[str]:
    """Undo all of `turns`, of which the latest comes first, or none."""
    originals = {path: history.versions[0] for turn in turns.values() for path, history in turn.files.items()}
    on_disk = _read(store.root, originals)
    found = {path: version_of(node) for path, node in on_disk.items()}
    edited = set()
    for turn in turns.values():
        for path, history in turn.files.items():
            is_restored = is_among(found[path], [history.versions[0], originals[path]])
            if not is_restored and (history.edited or not is_among(found[path], history.versions)):
                edited.add(path)
            if not (is_restored and path in turn.taken):  # else an undo that was killed has got this far
                turn.taken[path] = found[path]
            found[path] = history.versions[0]
    if edited and not force:
        raise Refusal(
            f"{', '.join(sorted(edited))} changed since copilot wrote it. "
            "Add --force to undo all the same; redo then brings those changes back."
        )
    wanted: dict[str, Node | None] = {}
    for record_path, turn in reversed(turns.items()):
        for path, history in turn.files.items():
            if path not in wanted:
                wanted[path] = _stored(store, record_path, history.versions[0])
                store.keep(on_disk[path], history.versions[-1])
    for record_path, turn in turns.items():
        store.save(record_path, turn)
    restored = _restore(store.root, on_disk, wanted)
    for record_path, turn in turns.items():
        writing.remove_folders(store.root, turn.folders)
        if all(is_among(turn.taken[path], history.versions[:1]) for path, history in turn.files.items()):
            record_path.unlink()  # nothing was taken away, so there is nothing to redo
        else:
            store.move_to_top(record_path, UNDONE)
    return restored


def _put_back(store: Store, record_path: Path, *, force: bool) -> list[str]:
    turn = store.load(record_path)
    if turn.taken.keys() != turn.files.keys():
        raise DamagedRecord(record_path)
    on_disk = _read(store.root, turn.taken)
    edited = [
        path
        for path, history in turn.files.items()
        if not is_among(version_of(on_disk[path]), [history.versions[0], turn.taken[path]])
    ]
    if edited and not force:
        raise Refusal(
            f"{', '.join(sorted(edited))} changed since the undo. "
            "Add --force to redo all the same; undo then brings those changes back."
        )
    wanted = {path: _stored(store, record_path, version) for path, version in turn.taken.items()}
    for path in edited:  # from now on, this is what the turn replaced
        turn.files[path] = FileHistory([store.keep(on_disk[path], turn.files[path].versions[0]), turn.taken[path]])
    store.save(record_path, turn)
    changed = _restore(store.root, on_disk, wanted)
    record_path = store.move_to_top(record_path, DONE)
    with contextlib.suppress(OSError):  # the files are back, and the next undo replaces what stays in `taken`
        store.save(record_path, turn._replace(taken={}))
    return changed


def _read(root: Path, paths: Collection[str]) -> dict[str, Node | None]:
    """What is there now. Even --force replaces nothing that cannot be stored first."""
    nodes = {}
    for path in paths:
        try:
            nodes[path] = writing.current(root, path, paths)
        except Refusal as refusal:
            raise Refusal(f"{path} cannot be replaced: {refusal} Move that away first.") from None
    return nodes


def _stored(store: Store, record_path: Path, version: Version | None) -> Node | None:
    try:
        return store.node(version)
    except DamagedContent:
        raise DamagedRecord(record_path) from None


def _restore(root: Path, on_disk: dict[str, Node | None], wanted: dict[str, Node | None]) -> list[str]:
    changes = [Change(path, node, wanted[path]) for path, node in on_disk.items() if node != wanted[path]]
    writing.remove_leftovers(root, on_disk)
    writing.replace(root, changes)
    return sorted(change.path for change in changes)
