"""Changes described: to the person who approves them, and to the model."""

import stat
from collections.abc import Callable
from functools import lru_cache
from os.path import splitext

from copilot.encoding import decode, guessed_encoding
from copilot.events import Action, FileDiff
from copilot.named_tuple import NamedTuple
from copilot.patch.diff import unified
from copilot.patch.document import Document
from copilot.patch.operations import PatchError
from copilot.text import split_lines
from copilot.workspace.changes.parsing_check import broken_by
from copilot.workspace.disk import Change, Node

Mask = Callable[[str], str]

_broken_by = lru_cache(maxsize=16)(broken_by)  # the result and the question both ask, and parsing is slow
_VERBS = {Action.CREATE: "Created", Action.DELETE: "Deleted", Action.EDIT: "Edited", Action.MOVE: "Moved to"}


class FileChange(NamedTuple):
    """What happens to one file as a person sees it. A move is one of these, and two `Change`s on disk."""

    path: str
    before: Node | None  # of a moved file: what was at `source`
    after: Node | None
    source: str | None = None

    @property
    def action(self) -> Action:
        if self.source:
            return Action.MOVE
        if not self.before:
            return Action.CREATE
        return Action.EDIT if self.after else Action.DELETE

    @property
    def changes(self) -> list[Change]:
        if self.source:
            return [Change(self.path, None, self.after), Change(self.source, self.before, None)]
        return [Change(self.path, self.before, self.after)]

    @property
    def involves_link(self) -> bool:
        return any(node and node.is_link for node in (self.before, self.after))


def by_file(changes: list[Change]) -> list[FileChange]:
    """`changes`, with each new file that came from a deleted one joined to it as a move."""
    deleted = {path: before for path, before, after in changes if before and not after}
    created = {path: after for path, before, after in changes if after and not before}
    by_origin = {node.read_from: path for path, node in deleted.items() if node.read_from}
    sources = {path: by_origin.pop(node.read_from) for path, node in created.items() if node.read_from in by_origin}
    moved = set(sources.values())
    by_content = {node: path for path, node in deleted.items() if node.data and path not in moved}
    for path, node in created.items():
        if path not in sources and node in by_content:
            sources[path] = by_content.pop(node)
            moved.add(sources[path])
    files = []
    for path, before, after in changes:
        if source := sources.get(path):
            files.append(FileChange(path, deleted[source], after, source))
        elif path not in moved:
            files.append(FileChange(path, before, after))
    return files


def for_review(changes: list[Change]) -> list[FileDiff]:
    return [diff_of(file) for file in by_file(changes)]


def diff_of(file: FileChange) -> FileDiff:
    path, before, after, source = file
    is_same_content = bool(before and after and before.data == after.data)
    notes = []
    if source:
        notes.append(f"from {source}, content unchanged" if is_same_content else f"from {source}")
    if file.involves_link:
        notes.append("a symbolic link")
    if after and not after.is_link and (before.mode != after.mode if before else after.mode & 0o111):
        notes.append(f"mode becomes {stat.S_IMODE(after.mode):o}")
    try:
        old_text, new_text = _texts(before, after)
    except PatchError:
        if not is_same_content:
            notes.append(f"binary, {_size(before)} to {_size(after)}")
        return FileDiff(path, file.action, [], notes)
    lines = unified(split_lines(old_text or ""), split_lines(new_text or ""))
    if lines and before and (encoding := guessed_encoding(before.data)):
        notes.append(f"encoding guessed as {encoding}")
    return FileDiff(path, file.action, lines, notes, old_text, new_text)


def _size(node: Node | None) -> str:
    return f"{len(node.data):,} bytes" if node else "nothing"


def _texts(before: Node | None, after: Node | None) -> tuple[str | None, str | None]:
    """Both sides share one codec, so that a second guess cannot invent or hide a difference."""
    if before:
        document = Document(before.data)
        return document.text, document.read_alike(after.data) if after else None
    assert after
    try:
        return None, after.data.decode()  # the model's own text, even where a control character makes it look binary
    except UnicodeDecodeError:
        return None, Document(after.data).text


def summary(changes: list[Change], mask: Mask = str) -> str:
    """What changed, a line a file, for the model."""
    return summary_of(by_file(changes), mask)


def summary_of(files: list[FileChange], mask: Mask) -> str:
    lines = [_summary_line(diff_of(file)) for file in files]
    return "\n".join(lines + [f"Warning: {warning}" for warning in syntax_warnings(files, mask)])


def _summary_line(diff: FileDiff) -> str:
    details = list(diff.notes)
    if diff.lines:
        added, removed = (sum(line.startswith(sign) for line in diff.lines) for sign in "+-")
        details.insert(0, f"+{added} -{removed}")
    return f"{_VERBS[diff.action]} {diff.path} ({'; '.join(details) or 'empty'})."


def syntax_warnings(files: list[FileChange], mask: Mask = str) -> list[str]:
    """For the model the masked text is parsed: a parser may quote a secret, and even its verdict tells of one."""
    warnings = []
    for path, before, after, source in files:
        if not after or after.is_link:
            continue
        if before and before.data == after.data and splitext(source or path)[1] == splitext(path)[1]:
            continue
        old_text, new_text = (decode(node.data) or "" if node else "" for node in (before, after))
        if fault := _broken_by(path, mask(old_text), mask(new_text)):
            warnings.append(f"{path} does not parse after this change ({fault}).")
    return warnings
