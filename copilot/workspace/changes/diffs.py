"""Changes described: to the person who approves them, to `git apply`, and to the model."""

import os
import re
import stat
from functools import lru_cache

from copilot.encoding import decode
from copilot.events import Action, FileDiff
from copilot.patch.diff import unified
from copilot.patch.document import Document
from copilot.patch.operations import PatchError
from copilot.text import split_lines
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace
from copilot.workspace.syntax import broken_by


def for_review(changes: list[Change]) -> list[FileDiff]:
    gone = {change.before: change.path for change in changes if change.before and not change.after}
    diffs = {}
    moved = set()
    for path, before, after in changes:
        if not before and after and after.data and (source := gone.pop(after, None)):
            moved.add(source)
            diffs[path] = FileDiff(path, Action.MOVE, [], [f"from {source}, content unchanged"])
            continue
        notes = ["a symbolic link"] if any(node and node.is_link for node in (before, after)) else []
        if after and not after.is_link and (before.mode != after.mode if before else after.mode & 0o111):
            notes.append(f"mode becomes {stat.S_IMODE(after.mode):o}")
        try:
            lines = unified(*_readable(before, after))
        except PatchError:
            lines = []
            sizes = (f"{len(node.data):,} bytes" if node else "nothing" for node in (before, after))
            notes.append("binary, {} to {}".format(*sizes))
        diffs[path] = FileDiff(
            path, Action.EDIT if before and after else Action.CREATE if after else Action.DELETE, lines, notes
        )
    return [diff for path, diff in diffs.items() if path not in moved]


def _readable(before: Node | None, after: Node | None) -> tuple[list[str], list[str]]:
    """Both sides as lines. They share one codec, so that a second guess cannot invent or hide a difference."""
    if before and after:
        document = Document(before.data)
        return split_lines(document.text), split_lines(document.read_alike(after.data))
    if before:
        return split_lines(Document(before.data).text), []
    # The model's own text is always shown, even where a control character makes it look binary.
    data = after.data if after else b""
    return [], split_lines(data.decode() if data.decode(errors="replace").encode() == data else Document(data).text)


def for_git(changes: list[Change], workspace: Workspace) -> bytes:
    """One patch that `git apply` takes."""
    prefix = workspace.visibility.prefix  # git's paths start at its top
    out: list[str] = []
    for path, before, after in sorted(changes, key=lambda change: change.path):
        if before and after and before.is_link != after.is_link:
            out += _git_file(prefix + path, before, None) + _git_file(prefix + path, None, after)
        else:
            out += _git_file(prefix + path, before, after)
    return "".join(out).encode("latin-1")


def _git_file(path: str, before: Node | None, after: Node | None) -> list[str]:
    # Latin-1 maps each byte to one character and back, whatever the file's real encoding.
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", node.data.decode("latin-1")) if node else [] for node in (before, after))
    a, b = _git_name(f"a/{path}"), _git_name(f"b/{path}")
    out = [f"diff --git {a} {b}\n"]
    if before and after:
        if _git_mode(before) != _git_mode(after):
            out.append(f"old mode {_git_mode(before)}\nnew mode {_git_mode(after)}\n")
    elif node := before or after:
        out.append(f"{'new' if after else 'deleted'} file mode {_git_mode(node)}\n")
    if hunks := unified(old, new):
        tab = "\t" if " " in path else ""
        out.append(f"--- {a + tab if before else '/dev/null'}\n+++ {b + tab if after else '/dev/null'}\n")
    return out + [line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in hunks]


def _git_mode(node: Node) -> str:
    return "120000" if node.is_link else "100755" if node.mode & 0o100 else "100644"


def _git_name(name: str) -> str:
    escaped = "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in os.fsencode(name))
    return name if escaped == name else f'"{escaped}"'


def summary(changes: list[Change]) -> str:
    """What changed, a line a file, for the model."""
    lines = []
    for path, action, hunks, notes, *_ in for_review(changes):
        added, removed = (sum(line.startswith(sign) for line in hunks) for sign in "+-")
        verb = {"create": "Created", "delete": "Deleted", "edit": "Edited", "move": "Moved to"}[action]
        lines.append(f"{verb} {path} ({'; '.join([f'+{added} -{removed}'] * bool(hunks) + notes) or 'empty'}).")
    return "\n".join(lines + [f"Warning: {warning}" for warning in syntax_warnings(changes)])


def syntax_warnings(changes: list[Change]) -> list[str]:
    return [warning for change in changes if (warning := _syntax_warning(change))]


@lru_cache(maxsize=16)  # the result and the question both ask, and parsing is slow
def _syntax_warning(change: Change) -> str | None:
    path, before, after = change
    if not after or after.is_link:
        return None
    fault = broken_by(path, (before and decode(before.data)) or "", decode(after.data) or "")
    return f"{path} does not parse after this change ({fault})." if fault else None
