"""What a patch asks for, whichever form it was written in."""

import re
from enum import Enum, auto

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple


class PatchError(Refusal):
    """A patch that cannot be read, or does not fit its file."""


class Hunk(NamedTuple):
    lines: list[tuple[str, str]]  # a sign (" ", "-" or "+") and the line, with its ending if it has one
    anchors: tuple[str, ...] = ()
    position: int | None = None  # where the patch says it starts, counting lines from 0
    at_end: bool = False
    appends: bool = False  # with no context and no anchor, it belongs at the file's end

    def side(self, sign: str) -> list[str]:
        """The lines before ("-") or after ("+") the change."""
        return [line for mark, line in self.lines if mark in (" ", sign)]


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False
    whole_word: bool = False


class Limits(NamedTuple):
    """What the text of a file does not say about how it may be edited."""

    indivisible: re.Pattern[str] | None = None  # no match starts or ends inside one of these
    spared_lines: frozenset[int] = frozenset()  # a replacement passes over matches that lie wholly in these
    is_table: bool = False  # its lines may start with numbers
    is_prose: bool = False  # its examples may leave code out
    name_marks: str = "_"  # the marks that can be part of a name in its language


NO_LIMITS = Limits()


class Verb(Enum):
    ADD = auto()
    DELETE = auto()
    UPDATE = auto()


class Operation(NamedTuple):
    verb: Verb
    path: str
    edit: list[Hunk] | Replacement
    move_to: str | None = None
    executable: bool | None = None  # None: the mode stays
    verbatim: bool = False  # a diff made by a program, whose line endings are meant
    tops: tuple[str, str] | None = None  # the two folders that such a diff compared, which `path` lies below
