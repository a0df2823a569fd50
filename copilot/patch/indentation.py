"""Indentation that differs from the file's in the same way on every line."""

import re

from copilot.named_tuple import NamedTuple
from copilot.patch.operations import PatchError

_INDENT = re.compile(r"[ \t]*")
_TAB_WIDTHS = (4, 2, 8, 3)  # the likeliest first


def indent_of(line: str) -> str:
    found = _INDENT.match(line)
    return found[0] if found else ""


class Shift(NamedTuple):
    """What turns a patch's indentation into the file's. By default, nothing."""

    added: str = ""
    removed: str = ""
    conversion: tuple[str, str] = ("", "")  # tabs to spaces or the reverse, done first

    def reindent(self, line: str) -> str:
        if self == NO_SHIFT or not line.strip():
            return line
        indent = indent_of(line)
        shifted = self.shifted(indent)
        if shifted is None:
            raise PatchError("the indentation differs from the file's. Copy the file's indentation exactly.")
        return shifted + line[len(indent) :]

    def shifted(self, indent: str) -> str | None:
        converted = indent.replace(*self.conversion)
        return self.added + converted.removeprefix(self.removed) if converted.startswith(self.removed) else None


NO_SHIFT = Shift()


def shift_for(pairs: list[tuple[str, str]]) -> Shift | None:
    """The one shift that turns each given indentation into the actual one beside it, if there is one."""
    first_given, first_actual = pairs[0]
    shifts = []
    for conversion in _conversions(pairs):
        given = first_given.replace(*conversion)
        if first_actual.endswith(given):
            shifts.append(Shift(first_actual.removesuffix(given), "", conversion))
        elif given.endswith(first_actual):
            shifts.append(Shift("", given.removesuffix(first_actual), conversion))
    fitting = [shift for shift in shifts if all(shift.shifted(given) == actual for given, actual in pairs)]
    # A conversion that explains everything by itself is likelier than one that also needs a shift.
    return min(fitting, key=lambda shift: bool(shift.added or shift.removed), default=None)


def _conversions(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    given_tabs = any("\t" in given for given, _ in pairs)
    actual_tabs = any("\t" in actual for _, actual in pairs)
    if given_tabs == actual_tabs:
        return [NO_SHIFT.conversion]
    conversions = [("\t", " " * width) if given_tabs else (" " * width, "\t") for width in _TAB_WIDTHS]
    return [*conversions, NO_SHIFT.conversion]
