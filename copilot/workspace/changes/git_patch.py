"""Changes as a patch for `git apply`."""

import os
import re

from copilot.patch.diff import unified
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace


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
