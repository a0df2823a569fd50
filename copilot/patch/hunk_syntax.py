"""The hunks of one file, which an envelope and a diff write alike."""

import re

from copilot.patch.operations import Hunk, PatchError
from copilot.text import one_line, split_lines

NUMBERS = re.compile(r"@@+ *-(?P<start>[0-9]{1,9})(?:,(?P<old>[0-9]{1,9}))? +\+[0-9]{1,9}(?:,(?P<new>[0-9]{1,9}))?")
# Prose has bullets ("- word", "+ word", "- `code`") and rules ("---"), which are no changes.
_STRAY = r"@@|\*\*\* \w+ (?:[Ff]ile|to):|--- [^-]|\+\+\+ |[-+](?! [\w`*\[]|[-+=>]*\s*$|-\w)"


def refuse_stray_changes(lines: list[str], where: str) -> None:
    """Text round a patch is passed over, but never a change."""
    if stray := next((line for line in lines if re.match(_STRAY, line)), None):
        raise PatchError(f"this line comes {where}, so it belongs to no file: {one_line(stray)}")


def without_trailing_blanks(lines: list[str]) -> list[str]:
    """Without the empty lines that only set things apart."""
    end = len(lines)
    while end and not lines[end - 1]:
        end -= 1
    return lines[:end]


def parse_hunks(body: list[str]) -> list[Hunk]:
    sections: list[tuple[str, list[str]]] = [("", [])]  # each a header and the lines under it
    for line in body:
        if line.startswith("@@"):
            sections.append((line, []))
        else:
            sections[-1][1].append(line)
    hunks = []
    anchors: list[str] = []  # several headers in a row narrow down one place
    for header, lines in sections:
        if anchor := _anchor(header):
            anchors.append(anchor)
        if changes := without_trailing_blanks(lines):
            hunks.append(_hunk(changes)._replace(anchors=tuple(anchors), position=_position(header)))
            anchors = []
    return hunks


def _anchor(header: str) -> str:
    """The line that a header names. What git writes after its numbers is only a hint, and often cut short."""
    if NUMBERS.match(header):
        return ""
    anchor = re.sub(r"^@@+[ .,0-9+-]*@@|^@@+|@@\s*$", "", header).strip()
    return anchor if anchor.strip(" .…") else ""


def _position(header: str) -> int | None:
    if not (numbers := NUMBERS.match(header)):
        return None
    # A hunk with no old lines is numbered by the line before it.
    return int(numbers["start"]) if numbers["old"] == "0" else int(numbers["start"]) - 1


def _hunk(body: list[str]) -> Hunk:
    lines: list[tuple[str, str]] = []
    at_end = False
    for line in body:
        if line.rstrip() == "*** End of File":
            at_end = True
        elif line.startswith("\\ ") and lines:  # "\ No newline at end of file", in any language
            sign, text = lines.pop()
            if text := text.removesuffix("\n"):
                lines.append((sign, text))
            at_end = True
        elif line[:1] in " +-":
            lines += [(line[:1] or " ", part) for part in split_lines(line[1:] + "\n")]
        else:
            raise PatchError(f"each line of a hunk must start with a space, - or +. This does not: {one_line(line)}")
    return Hunk(lines, at_end=at_end)
