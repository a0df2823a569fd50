"""What matched lines become, whichever form the patch has."""

from copilot.named_tuple import NamedTuple
from copilot.patch.diff import changed_spans
from copilot.patch.indentation import Shift
from copilot.patch.spelling import respelled


class NewLine(NamedTuple):
    text: str
    beside: int  # the matched line whose ending it takes; -1 is the line before them


def rewritten(old: list[str], found: list[str], new: list[str], shift: Shift) -> list[NewLine]:
    """The lines that replace `found`, which `old` matched. What `old` and `new` share stays as `found` has it."""
    lines: list[NewLine] = []
    at = 0
    for a, b, c, d in changed_spans(old, new):
        lines += [NewLine(found[n], n) for n in range(at, a)]
        added = respelled(list(map(shift.reindent, old[a:b])), found[a:b], list(map(shift.reindent, new[c:d])))
        lines += [NewLine(text, min(a + n, b - 1)) for n, text in enumerate(added)]
        at = b
    return lines + [NewLine(found[n], n) for n in range(at, len(old))]


def ending_of(line: str) -> str:
    if line.endswith("\r\n"):
        return "\r\n"
    return line[-1] if line.endswith(("\n", "\r")) else ""


def ending_near(lines: list[str], index: int) -> str:
    """The ending of a line or, if it has none, of the one before."""
    index = min(index, len(lines) - 1)
    for line in reversed(lines[max(index - 1, 0) : index + 1]):
        if ending := ending_of(line):
            return ending
    return "\n"
