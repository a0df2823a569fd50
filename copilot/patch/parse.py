"""Patch text to operations: finds the patch among fences and prose, and reads it as an envelope or a diff."""

from copilot.patch.envelope import END, FILE_HEADER, MARKER, parse_envelope
from copilot.patch.hunk_syntax import refuse_stray_changes
from copilot.patch.indentation import indent_of
from copilot.patch.operations import Operation, PatchError
from copilot.patch.unified import parse_diff, starts_diff

_EXAMPLE = "*** Begin Patch\n*** Update File: app.py\n@@ def main():\n-    old()\n+    new()\n*** End Patch"
_FENCES = ("```", "~~~")


def parse(text: str) -> list[Operation]:
    lines = text.split("\n")
    flush_left = [line.lstrip(" \t") for line in lines]
    first = next((n for n in range(len(lines)) if _starts_file(flush_left, n)), None)
    if first is None:
        raise PatchError(f"the patch names no file. Write a unified diff with --- and +++ lines, or:\n{_EXAMPLE}")
    refuse_stray_changes(lines[:first], "before the first file's header")
    body = lines[first:]
    if body[0].endswith("\r"):  # the patch itself was saved with CRLF
        body = [line.removesuffix("\r") for line in body]
    body = _unindented(body)
    if any(line.startswith(_FENCES) for line in flush_left[:first]):
        body = _up_to_fence(body)
    return parse_envelope(body) if FILE_HEADER.match(body[0]) else parse_diff(body)


def _starts_file(lines: list[str], at: int) -> bool:
    return bool(FILE_HEADER.match(lines[at])) or starts_diff(lines, at)


def _unindented(lines: list[str]) -> list[str]:
    """A patch may be indented as a whole, or only in its markers. Otherwise an indented marker is a line of context."""
    indent = indent_of(lines[0])
    if indent and not any(line.startswith(("+", "-", "@@")) for line in lines):
        lines = [line.removeprefix(indent) if line.strip() else line[len(indent) :] for line in lines]
    elif indent:
        lines = [line.lstrip() if MARKER.match(line.lstrip()) else line for line in lines]
    if FILE_HEADER.match(lines[0]) and not any(END.match(line) for line in lines):
        last = max(n for n, line in enumerate(lines) if line.strip() and not line.startswith(_FENCES))
        if END.match(lines[last].lstrip()):
            return [*lines[:last], lines[last].lstrip(), *lines[last + 1 :]]
    return lines


def _up_to_fence(lines: list[str]) -> list[str]:
    end = next((n for n, line in enumerate(lines) if line.startswith(_FENCES)), len(lines))
    if any(_starts_file(lines, n) for n in range(end, len(lines))):
        raise PatchError("the patch goes on after its closing fence. Send it as one block.")
    refuse_stray_changes(lines[end:], "after the closing fence")
    return lines[:end]
