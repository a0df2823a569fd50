"""The `*** Begin Patch` envelope."""

import re

from copilot.patch.hunk_syntax import parse_hunks, refuse_stray_changes, without_trailing_blanks
from copilot.patch.operations import Operation, PatchError, Verb
from copilot.text import one_line

FILE_HEADER = re.compile(r"(?i)\*\*\* (Add|Delete|Update) File:(.*)")
END = re.compile(r"(?i)\*\*\* End Patch[ \t*]*$")
MARKER = re.compile(r"(?i)\*\*\* (?:(?:Add|Delete|Update) File:|Move to:|End of File|End Patch|Begin Patch)")
_MOVE = re.compile(r"(?i)\*\*\* Move to:(.*)")


def parse_envelope(lines: list[str]) -> list[Operation]:
    """`lines` start with a file's header."""
    headers = [(n, header) for n, line in enumerate(lines) if (header := FILE_HEADER.match(line))]
    ends = [n for n, _ in headers[1:]] + [len(lines)]
    return [
        _operation(Verb[header[1].upper()], header[2].strip(), _up_to_end(lines[start + 1 : end]))
        for (start, header), end in zip(headers, ends, strict=True)
    ]


def _up_to_end(lines: list[str]) -> list[str]:
    end = next((n for n, line in enumerate(lines) if END.match(line)), len(lines))
    refuse_stray_changes(lines[end:], "after *** End Patch")
    return lines[:end]


def _operation(verb: Verb, path: str, body: list[str]) -> Operation:
    move_to = None
    if body and (move := _MOVE.match(body[0])):
        if verb is not Verb.UPDATE:
            raise PatchError(f"{path}: Move to belongs under Update File.")
        move_to, body = move[1].strip(), body[1:]
    if verb is Verb.ADD:
        body = _added_lines(body)
    hunks = [hunk._replace(appends=True) for hunk in parse_hunks(body)]
    if verb is Verb.UPDATE and not hunks and move_to is None:
        raise PatchError(f"{path}: Update File is followed by no change.")
    return Operation(verb, path, hunks, move_to)


def _added_lines(body: list[str]) -> list[str]:
    lines = [line or "+" for line in without_trailing_blanks(body) if not _is_habit(line)]
    if stray := next((line for line in lines if line[0] not in "+\\"), None):
        raise PatchError(f"every line of a new file must start with +, and this does not: {one_line(stray)}")
    return lines


def _is_habit(line: str) -> bool:
    """Whether `line` is a hunk's marker, which means nothing in a new file. Ruby's `@@name` is none."""
    return bool(re.match(r"@@(?:\s|$)|\*\*\* End of File", line))
