"""Operations to staged changes. Nothing here touches the disk but to read it."""

import os
import stat
from functools import cache
from pathlib import PurePath

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.patch.apply import apply_edit
from copilot.patch.document import Document
from copilot.patch.operations import Operation, PatchError, Replacement
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace
from copilot.workspace.visibility.layers import GIT
from copilot.workspace.visibility.rules import loosens


def stage(workspace: Workspace, operations: list[Operation]) -> list[Change]:
    """Stage all of `operations` or, refusing, none. Returns what they change."""
    earlier = dict(workspace.staged)
    try:
        for operation in operations:
            try:
                _stage(workspace, operation)
            except PatchError as error:
                raise Refusal(f"{operation.path}: {error}") from None
            except OSError as error:
                raise Refusal(f"{operation.path}: {error.strerror}.") from None
        changes = [
            Change(path, earlier[path].after if path in earlier else change.before, change.after)
            for path, change in workspace.staged.items()
        ]
        if not (changes := [change for change in changes if change.before != change.after]):
            raise Refusal("the patch changes nothing: the new text equals the old. Send the text as it should become.")
    except BaseException:
        workspace.staged = earlier
        raise
    workspace.staged = {path: change for path, change in workspace.staged.items() if change.before != change.after}
    return changes


def _stage(workspace: Workspace, operation: Operation) -> None:
    action, given, edit, move_to, executable, verbatim = operation
    if action == "add":
        text = edit.new if isinstance(edit, Replacement) else "".join(line for hunk in edit for line in hunk.side("+"))
        if not isinstance(edit, Replacement) and any(sign == "-" for hunk in edit for sign, _ in hunk.lines):
            raise PatchError("a new file has no lines to remove.")
        path = _writable(workspace, given, follow=False)
        if workspace.exists(path) and (node := _node(workspace, path)) and node.data in (b"", b"\xef\xbb\xbf"):
            _put(workspace, path, node._replace(data=node.data + text.encode()))
        elif (deleted := _deleted_text_file(workspace, path)) and text:
            # Deleting a file and adding it again rewrites it, so it keeps its endings, encoding and mode.
            rewritten = apply_edit(deleted.data, Replacement(Document(deleted.data).text, text))
            _put(workspace, path, deleted._replace(data=rewritten))
        else:
            _create(workspace, path, Node(text.encode(), _with_execute(_new_file_mode(), executable)))
        return
    if action == "delete":
        path = _writable(workspace, given, follow=False)
        node = _node(workspace, path)
        if edit and not node.is_link and (decode(apply_edit(node.data, edit)) or "").strip():
            raise PatchError("the file holds more than the lines that the patch deletes.")
        _put(workspace, path, None)
        return
    if edit or executable is not None:
        path = _writable(workspace, given, follow=True)
        node = _node(workspace, path)
        if node.is_link:
            raise PatchError("it is a link that leads to no file.")
        data = apply_edit(node.data, edit, verbatim=verbatim) if edit else node.data
        _put(workspace, path, Node(data, _with_execute(node.mode, executable)))
    if move_to is not None:
        source, target = (_writable(workspace, name, follow=False) for name in (given, move_to))
        if source != target:
            _create(workspace, target, _node(workspace, source))
            _put(workspace, source, None)


def _deleted_text_file(workspace: Workspace, path: str) -> Node | None:
    _, before, after = workspace.staged.get(path, (path, None, None))
    return before if before and not after and not before.is_link and decode(before.data) else None


def _writable(workspace: Workspace, given: str, *, follow: bool) -> str:
    path = workspace.resolve(given, follow=follow, writing=True)
    if not path or given.endswith("/"):
        raise PatchError("name a file, not a folder.")
    layer = workspace.visibility.rule_files.get(os.path.realpath(workspace.root / path), GIT)
    if layer != GIT or ".copilotignore" in f"{given}/{path}".casefold().split("/"):
        raise PatchError("it holds .copilotignore rules, which only the user can change.")
    return path


def _node(workspace: Workspace, path: str) -> Node:
    """The existing file or link at `path`, which may be changed."""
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
        raise Refusal(
            f"{path} already exists. To edit it, quote the lines to change; to add to it, quote its last line."
        )
    for folder in map(str, PurePath(path).parents):
        if (workspace.exists(folder) or folder in workspace.staged) and not workspace.is_folder(folder):
            raise PatchError(f"{folder} is a file, not a folder.")
    _put(workspace, path, node)


def _put(workspace: Workspace, path: str, node: Node | None) -> None:
    before = workspace.staged[path].before if path in workspace.staged else workspace.node(path)
    workspace.staged[path] = Change(path, before, node)


@cache
def _new_file_mode() -> int:
    os.umask(mask := os.umask(0o077))  # the only way to read it
    return stat.S_IFREG | 0o666 & ~mask


def _with_execute(mode: int, executable: bool | None) -> int:
    if executable is None:
        return mode
    return mode | (mode & 0o444) >> 2 if executable else mode & ~0o111


def loosens_rules(workspace: Workspace, change: Change) -> bool:
    """Whether `change` could show the model something that git's ignore rules hide now."""
    is_rules = str(workspace.root / change.path) in workspace.visibility.rule_files
    if not (is_rules or PurePath(change.path).name.casefold() == ".gitignore"):
        return False
    if any(node and node.is_link for node in (change.before, change.after)):
        return True
    before, after = (decode(node.data) if node else "" for node in (change.before, change.after))
    return before is None or after is None or loosens(before, after)
