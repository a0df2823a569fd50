"""Operations to staged changes. Nothing here touches the disk but to read it."""

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.masking.masker import PLACEHOLDER
from copilot.patch.operations import Hunk, Operation, PatchError, Replacement, Verb
from copilot.patch.unified import two_files
from copilot.workspace.changes.editing import Editable, filled, is_cells, real_texts
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace

# The start of a path that only a shell, a browser or Windows would understand, or a name with stray characters.
_NOT_MEANT_AS_NAME = r"""~\w*/|\$\{?[A-Z_]+\}?/|%\w+%|[A-Za-z]+:/|.*[\\\x00-\x1f]|\s|.*\s$|([`'"]).*\1$"""


def stage(workspace: Workspace, operations: list[Operation]) -> list[Change]:
    """Stage all of `operations` or, refusing, none. Returns what they change."""
    with all_or_nothing(workspace) as changes:
        for operation in operations:
            with errors_naming(operation.path):
                _stage(workspace, operation._replace(path=_path_meant(workspace, operation)))
        _refuse_files_as_folders(workspace)
    return changes


@contextlib.contextmanager
def all_or_nothing(workspace: Workspace) -> Iterator[list[Change]]:
    """Keeps what the block stages only if it ends well, and then fills the list with what it changed."""
    earlier = dict(workspace.staged)
    changes: list[Change] = []
    try:
        yield changes
        for path, change in workspace.staged.items():
            before = earlier[path].after if path in earlier else change.before
            if before != change.after:
                changes.append(Change(path, before, change.after))
        if not changes:
            raise Refusal("the patch changes nothing: the new text equals the old. Send the text as it should become.")
    except BaseException:
        workspace.staged = earlier
        raise
    workspace.staged = {path: change for path, change in workspace.staged.items() if change.before != change.after}


@contextlib.contextmanager
def errors_naming(path: str) -> Iterator[None]:
    try:
        yield
    except PatchError as error:
        raise Refusal(f"{path}: {error}") from None
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror}.") from None


def stage_text(workspace: Workspace, path: str, editable: Editable, text: str) -> None:
    """Make the existing file at a resolved path, which `editable` was read from, read as `text`."""
    node = _changeable(workspace, path)
    _put(workspace, path, node._replace(data=editable.to_bytes(text, _earlier_texts(workspace, path))))


def _refuse_files_as_folders(workspace: Workspace) -> None:
    """Judged at the end, since a patch may delete a file after it has added to a folder of that name."""
    for path, before, after in workspace.staged.values():
        for folder in map(str, PurePath(path).parents) if after and not before else ():
            if folder in workspace.staged:
                is_file = workspace.staged[folder].after is not None
            else:
                is_file = os.path.lexists(workspace.root / folder) and not os.path.isdir(workspace.root / folder)
            if is_file:
                raise Refusal(f"{path}: {folder} is a file, not a folder.")


def _stage(workspace: Workspace, operation: Operation) -> None:
    if operation.verb is Verb.ADD or _fills_absent_file(workspace, operation):
        _add(workspace, operation)
    elif operation.verb is Verb.DELETE:
        _delete(workspace, operation)
    else:
        if operation.edit or operation.executable is not None:
            _update(workspace, operation)
        if operation.move_to is not None:
            _move(workspace, operation.path, operation.move_to)


def _path_meant(workspace: Workspace, operation: Operation) -> str:
    """A diff of two folders is about the project's root, or about the one of them that is in the project."""
    if not operation.tops:
        return operation.path

    def exists(path: str) -> bool:
        return workspace.is_visible(path) and workspace.exists(workspace.resolve(path, follow=False))

    old_top, new_top = operation.tops
    old, new = (f"{top}/{operation.path}" for top in operation.tops)
    if operation.verb is Verb.ADD:
        is_below_new_top = exists(new_top) and (old_top, new_top) != ("a", "b")
        return new if is_below_new_top else operation.path
    if exists(old) or (exists(new) and exists(operation.path)):  # a move may be meant, or either file
        raise two_files(old, new)
    return new if exists(new) else operation.path


def _fills_absent_file(workspace: Workspace, operation: Operation) -> bool:
    """Whether this is `@@ -0,0` for a file that is not there, which is how some diffs create one."""
    if operation.verb is not Verb.UPDATE or operation.move_to or isinstance(operation.edit, Replacement):
        return False
    from_nothing = [(hunk.position, hunk.side("-")) for hunk in operation.edit] == [(0, [])]
    return from_nothing and not workspace.exists(_writable(workspace, operation.path, follow=False))


def _add(workspace: Workspace, operation: Operation) -> None:
    text = _added_text(operation.edit)
    path = _writable(workspace, operation.path, follow=False)
    earlier_texts = _earlier_texts(workspace, path)
    if workspace.exists(path):
        node = _changeable(workspace, path)
        if decode(node.data) != "":
            raise _already_exists(path)
        _put(workspace, path, node._replace(data=filled(path, node.data, text, workspace.masker, earlier_texts)))
    elif text and (deleted := _deleted_text_file(workspace, path)):
        # Deleting a file and adding it again rewrites it, so it keeps its endings, encoding and mode.
        editable = Editable(path, deleted.data, workspace.masker, as_json=not is_cells(text))
        data = editable.to_bytes(editable.edited(Replacement(editable.text, text)), earlier_texts)
        _put(workspace, path, deleted._replace(data=data, mode=_with_execute(deleted.mode, operation.executable)))
    else:
        data = filled(path, b"", text, workspace.masker, earlier_texts)
        _create(workspace, path, Node(data, _with_execute(_new_file_mode(), operation.executable)))


def _added_text(edit: list[Hunk] | Replacement) -> str:
    if isinstance(edit, Replacement):
        return edit.new
    if any(sign == "-" for hunk in edit for sign, _ in hunk.lines):
        raise PatchError("a new file has no lines to remove.")
    return "".join(line for hunk in edit for line in hunk.side("+"))


def _delete(workspace: Workspace, operation: Operation) -> None:
    path = _writable(workspace, operation.path, follow=False)
    node = _changeable(workspace, path)
    if operation.edit and not node.is_link:
        left = Editable(path, node.data, workspace.masker).edited(operation.edit)
        if left.strip():
            raise PatchError("the file holds more than the lines that the patch deletes.")
    _put(workspace, path, None)


def _update(workspace: Workspace, operation: Operation) -> None:
    path = _writable(workspace, operation.path, follow=True)
    node = _changeable(workspace, path)
    if node.is_link:
        raise PatchError("it is a link that leads to no file.")
    if operation.edit:
        editable = Editable(path, node.data, workspace.masker)
        text = editable.edited(operation.edit, verbatim=operation.verbatim)
        node = node._replace(data=editable.to_bytes(text, _earlier_texts(workspace, path)))
    _put(workspace, path, node._replace(mode=_with_execute(node.mode, operation.executable)))


def _move(workspace: Workspace, given_source: str, given_target: str) -> None:
    source, target = (_writable(workspace, name, follow=False) for name in (given_source, given_target))
    if source != target:
        _create(workspace, target, _changeable(workspace, source))
        _put(workspace, source, None)


def _earlier_texts(workspace: Workspace, path: str) -> list[str]:
    """A secret that a staged patch took out of a file may come back into it."""
    before = workspace.staged[path].before if path in workspace.staged else None
    return real_texts(path, before.data) if before and not before.is_link else []


def _deleted_text_file(workspace: Workspace, path: str) -> Node | None:
    before = workspace.staged[path].before if path in workspace.staged else None
    return before if before and not before.is_link and decode(before.data) else None


def _writable(workspace: Workspace, given: str, *, follow: bool) -> str:
    path = workspace.resolve(given, follow=follow, writing=True)
    if not path or given.endswith("/"):
        raise PatchError("name a file, not a folder.")
    for folder in map(str, PurePath(given).parents):
        # The link is still on disk, so the path would lead through it.
        if (change := workspace.staged.get(folder)) and change.before and change.before.is_link:
            raise PatchError(f"{folder} is a link that is being changed. Write below that name in a later reply.")
    return path


def _changeable(workspace: Workspace, path: str) -> Node:
    """The existing file or link at `path`, if it may be changed."""
    try:
        node = workspace.node(path)
    except Refusal as refusal:
        raise PatchError(str(refusal)) from None
    if node is None:
        raise workspace.missing(path)
    denied = path not in workspace.staged and not os.access(workspace.root / path, os.W_OK)
    if not node.is_link and (denied or not node.mode & 0o222):
        raise PatchError("it is read-only.")
    return node


def _create(workspace: Workspace, path: str, node: Node) -> None:
    if workspace.exists(path):
        raise _already_exists(path)
    if workspace.masker.enabled and (placeholder := PLACEHOLDER.search(path)):
        raise PatchError(f"{placeholder[0]} stands for a secret, and cannot be part of a new name.")
    top, slash, _ = path.partition("/")
    if re.match(_NOT_MEANT_AS_NAME, path) and not (slash and workspace.is_folder(top) and "\\" not in path):
        raise Refusal(f"{path!r} would be made under that very name. Give a plain path from the project's root.")
    _put(workspace, path, node)


def _already_exists(path: str) -> Refusal:
    return Refusal(f"{path} already exists. To edit it, quote the lines to change; to add to it, quote its last line.")


def _put(workspace: Workspace, path: str, node: Node | None) -> None:
    before = workspace.staged[path].before if path in workspace.staged else workspace.node(path)
    workspace.staged[path] = Change(path, before, node)


@cache
def _new_file_mode() -> int:
    mask = os.umask(0o077)  # setting it is the only way to read it
    os.umask(mask)
    return stat.S_IFREG | (0o666 & ~mask)


def _with_execute(mode: int, executable: bool | None) -> int:
    """Whoever may read an executable file may run it."""
    if executable is None:
        return mode
    return mode | ((mode & 0o444) >> 2) if executable else mode & ~0o111
