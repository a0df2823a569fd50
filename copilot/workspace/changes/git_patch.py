"""Changes as a patch for `git apply`, which converts a file as its attributes say before it matches any line."""

import base64
import hashlib
import os
import re
import zlib
from functools import cached_property

from copilot.named_tuple import NamedTuple
from copilot.patch.diff import unified
from copilot.workspace.changes.diffs import by_file
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace
from copilot.workspace.git.repository import Repository, top_of

_BINARY_LINE_BYTES = 52


class _Conversion(NamedTuple):
    """What git does to a file on its way into the working tree."""

    encoding: str = ""
    writes_crlf: bool = False
    expands_ident: bool = False


class _Git:
    """The settings of the repository that the patch is for, if there is one."""

    def __init__(self, workspace: Workspace) -> None:
        top = top_of(workspace.root)
        self._repository = Repository(top, workspace.root) if top else None
        self.prefix = f"{workspace.root.relative_to(top)}/" if top and top != workspace.root else ""

    def _ask(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self._repository.run(*arguments, stdin=stdin).output) if self._repository else ""

    @cached_property
    def _text_gets_crlf(self) -> tuple[bool, bool]:
        """For a file that no attribute speaks of, and for one that is marked as text."""
        automatic = self._ask("config", "--type=bool-or-str", "core.autocrlf").strip()
        if automatic in ("true", "input"):
            return automatic == "true", automatic == "true"
        return False, self._ask("config", "core.eol").strip() == "crlf"

    def conversions(self, paths: list[str]) -> dict[str, _Conversion]:
        names = b"".join(os.fsencode(self.prefix + path) + b"\0" for path in paths)
        asked = ("working-tree-encoding", "text", "eol", "ident")
        fields = self._ask("check-attr", "-z", "--stdin", *asked, stdin=names).split("\0")[:-1]
        attributes: dict[str, dict[str, str]] = {path: {} for path in paths}
        for name, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
            if value != "unspecified":
                attributes.setdefault(name.removeprefix(self.prefix), {})[attribute] = value
        return {path: self._conversion(found) for path, found in attributes.items()}

    def _conversion(self, attributes: dict[str, str]) -> _Conversion:
        if attributes.get("text") == "unset":
            writes_crlf = False
        elif "eol" in attributes:
            writes_crlf = attributes["eol"] == "crlf"
        else:
            writes_crlf = self._text_gets_crlf["text" in attributes]
        return _Conversion(attributes.get("working-tree-encoding", ""), writes_crlf, attributes.get("ident") == "set")

    @cached_property
    def _hash_name(self) -> str:
        return "sha256" if self._ask("rev-parse", "--show-object-format").strip() == "sha256" else "sha1"

    def object_id(self, node: Node | None) -> str:
        digest = hashlib.new(self._hash_name, b"blob %d\0%b" % (len(node.data), node.data) if node else b"")
        return digest.hexdigest() if node else "00" * digest.digest_size


def for_git(changes: list[Change], workspace: Workspace) -> bytes:
    """One patch that `git apply` takes."""
    if not changes:
        return b""
    git = _Git(workspace)
    conversions = git.conversions([change.path for change in changes])
    converted = []
    for file in by_file(changes):
        # A new file is UTF-8 whatever the attributes say, and a moved one is encoded as at its old place.
        conversion = conversions[file.source or file.path] if file.before else _Conversion()
        before, after = _as_git_reads(file.before, file.after, conversion)
        converted += file._replace(before=before, after=after).changes
    lines: list[str] = []
    for path, before, after in sorted(converted, key=lambda change: change.path):
        is_of_another_kind = before and after and before.is_link != after.is_link
        for old, new in [(before, None), (None, after)] if is_of_another_kind else [(before, after)]:
            lines += _file_lines(git, git.prefix + path, old, new)
    return "".join(lines).encode("latin-1")


def _as_git_reads(before: Node | None, after: Node | None, conversion: _Conversion) -> tuple[Node | None, Node | None]:
    if any(node and node.is_link for node in (before, after)):
        return before, after
    sides = [_in_utf8(node.data, conversion.encoding) if node else b"" for node in (before, after)]
    # Elsewhere CRLF stays in the patch, and git then keeps it in the file.
    if conversion.writes_crlf and all(map(_is_crlf_text, sides)):
        sides = [data.replace(b"\r\n", b"\n") for data in sides]
    if conversion.expands_ident:
        sides = [re.sub(rb"\$Id:[^$\n]*\$", b"$Id$", data) for data in sides]
    return before and before._replace(data=sides[0]), after and after._replace(data=sides[1])


def _in_utf8(data: bytes, encoding: str) -> bytes:
    # git's UTF-16LE-BOM is UTF-16 with a mark.
    codec = encoding[:6] if encoding.upper().endswith("-BOM") else encoding
    try:
        return data.decode(codec).encode()
    except (LookupError, UnicodeError):
        return data  # none is named, or the file is not in it and git too reads it as it is


def _is_crlf_text(data: bytes) -> bool:
    return b"\0" not in data and data.count(b"\r\n") == data.count(b"\n") == data.count(b"\r")


def _file_lines(git: _Git, path: str, before: Node | None, after: Node | None) -> list[str]:
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    lines = [f"diff --git {old_name} {new_name}\n"]
    if before and after:
        if _mode(before) != _mode(after):
            lines.append(f"old mode {_mode(before)}\nnew mode {_mode(after)}\n")
    elif node := before or after:
        lines.append(f"{'new' if after else 'deleted'} file mode {_mode(node)}\n")
    old, new = (node.data if node else b"" for node in (before, after))
    if old == new:
        return lines
    if b"\0" in old or b"\0" in new:  # a NUL would not survive a shell's $(...)
        lines.append(f"index {git.object_id(before)}..{git.object_id(after)}\nGIT binary patch\n")
        return lines + _binary_hunk(new) + _binary_hunk(old)
    tab = "\t" if " " in path else ""
    lines.append(f"--- {old_name + tab if before else '/dev/null'}\n+++ {new_name + tab if after else '/dev/null'}\n")
    hunks = unified(_lines(old), _lines(new))
    return lines + [line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in hunks]


def _lines(data: bytes) -> list[str]:
    """Only LF ends a line for git. Latin-1 maps each byte to one character and back, whatever the real encoding."""
    return re.findall(r"[^\n]*\n|[^\n]+", data.decode("latin-1"))


def _binary_hunk(data: bytes) -> list[str]:
    packed = zlib.compress(data)
    lines = [f"literal {len(data)}\n"]
    for start in range(0, len(packed), _BINARY_LINE_BYTES):
        part = packed[start : start + _BINARY_LINE_BYTES]
        length = chr(ord("A") + len(part) - 1 if len(part) <= 26 else ord("a") + len(part) - 27)
        lines.append(f"{length}{base64.b85encode(part, pad=True).decode()}\n")
    return [*lines, "\n"]


def _mode(node: Node) -> str:
    if node.is_link:
        return "120000"
    return "100755" if node.mode & 0o100 else "100644"


def _quoted(name: str) -> str:
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name)
    )
    return name if escaped == name else f'"{escaped}"'
