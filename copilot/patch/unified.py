"""Unified diffs, from git, from `diff -u` or from a model."""

import os
import re

from copilot.named_tuple import NamedTuple
from copilot.patch.hunk_syntax import NUMBERS, parse_hunks, refuse_stray_changes
from copilot.patch.operations import Hunk, Operation, PatchError, Verb
from copilot.text import one_line

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NO_FILE = "/dev/null"
# `diff -N` dates an absent file to the start of 1970, in local time.
_EPOCH = r"\t(?:(?:1970-01-01|1969-12-31) [0-9:]{5}:00|(?:Thu Jan +0?1|Wed Dec 31) [0-9:]{5}:00 19(?:70|69))"
_LINK_MODE, _SUBMODULE_MODE = "120000", "160000"


class _Headers(NamedTuple):
    """The lines above a file's first hunk."""

    lines: list[str]

    def value(self, prefix: str) -> str | None:
        return next((line.removeprefix(prefix) for line in self.lines if line.startswith(prefix)), None)


def starts_diff(lines: list[str], at: int) -> bool:
    if lines[at].startswith("--- "):
        return at + 1 < len(lines) and lines[at + 1].startswith("+++ ")
    return lines[at].startswith("diff --git ")


def parse_diff(lines: list[str]) -> list[Operation]:
    """`lines` start with a file's header."""
    operations, start = [], 0
    while start < len(lines):
        end = body_start = _headers_end(lines, start)
        while end < len(lines) and not _ends_file(lines, end):
            end = _counted_end(lines, end) or end + 1
        operations.append(_operation(_Headers(lines[start:body_start]), lines[body_start:end]))
        start = next((n for n in range(end, len(lines)) if starts_diff(lines, n)), len(lines))
        _check_between_files(lines[end:start])
    return operations


def _headers_end(lines: list[str], start: int) -> int:
    for at in range(start + 1, len(lines)):
        is_change = lines[at].startswith(("+", "-")) and not lines[at].startswith(("+++ ", "--- "))
        if is_change or lines[at].startswith(("@@", "diff --git ")) or lines[at - 1].startswith("+++ "):
            return at
    return len(lines)


def _check_between_files(lines: list[str]) -> None:
    if binary := next((line for line in lines if line.startswith("Binary files ")), None):
        raise PatchError(f"this part of the patch belongs to no text file: {one_line(binary)}")
    refuse_stray_changes(lines, "after the end of a diff")


def _ends_file(lines: list[str], at: int) -> bool:
    if lines[at].startswith(("diff ", "Index: ", "Only in ", "Binary files ", "*** End Patch")):
        return True
    if lines[at] == "-- " and at + 1 < len(lines) and lines[at + 1][:1].isdigit():
        return True  # the signature of `git format-patch`
    # Without a hunk after them or git's prefixes, these are a removed "-- comment" and an added "++ line".
    has_hunk = at + 2 < len(lines) and lines[at + 2].startswith("@@")
    return starts_diff(lines, at) and (has_hunk or lines[at].startswith(("--- a/", f"--- {_NO_FILE}")))


def _counted_end(lines: list[str], at: int) -> int | None:
    """Where the hunk headed at `at` ends by its own counts, if they can be right."""
    if not (numbers := NUMBERS.match(lines[at])):
        return None
    old, new = int(numbers["old"] or 1), int(numbers["new"] or 1)
    at += 1
    while (old > 0 or new > 0) and at < len(lines) and lines[at][:1] in " +-\\":
        if "/" in lines[at] and _ends_file(lines, at):
            return None
        sign = lines[at][:1] or " "
        if sign in " -":
            old -= 1
        if sign in " +":
            new -= 1
        at += 1
    return at if old == new == 0 else None


def _operation(headers: _Headers, body: list[str]) -> Operation:
    mode = headers.value("new mode ") or headers.value("new file mode ")
    is_binary = headers.value("Binary files ") or "GIT binary patch" in headers.lines
    if is_binary or headers.value("copy from ") or mode in (_LINK_MODE, _SUBMODULE_MODE):
        raise PatchError("copies, binary files, new links and submodules are not supported. Write text files out.")
    hunks = parse_hunks(body)
    verb = _verb(headers, hunks)
    operation = _named(Operation(verb, "", hunks), headers)
    if verb is Verb.UPDATE and not (hunks or mode or operation.move_to):
        raise PatchError(f"{operation.path}: its header is followed by no change.")
    return operation._replace(executable=mode.endswith("755") if mode else None, verbatim=_means_its_endings(body))


def _means_its_endings(body: list[str]) -> bool:
    """Right counts show that a program made the diff, so that a CR in it is the file's own."""
    starts = [n for n, line in enumerate(body) if n == 0 or line.startswith("@@")]
    return any(line.endswith("\r") for line in body) and all(_counted_end(body, start) for start in starts)


def _verb(headers: _Headers, hunks: list[Hunk]) -> Verb:
    def is_absent(prefix: str, sign: str) -> bool:
        name = headers.value(prefix) or ""
        is_empty = not any(hunk.side(sign) for hunk in hunks)
        return _unquoted(name) == _NO_FILE or (is_empty and bool(re.search(_EPOCH, name)))

    if is_absent("--- ", "-") or headers.value("new file mode "):
        return Verb.ADD
    if is_absent("+++ ", "+") or headers.value("deleted file mode "):
        return Verb.DELETE
    return Verb.UPDATE


def _named(operation: Operation, headers: _Headers) -> Operation:
    """`operation` with the path that the headers mean."""
    if (source := headers.value("rename from ")) and (target := headers.value("rename to ")):
        return operation._replace(path=_unquoted(source), move_to=_unquoted(target))
    old, new = _names(headers)
    if _NO_FILE in (old, new):
        return operation._replace(path=new.removeprefix("b/") if old == _NO_FILE else old.removeprefix("a/"))
    if old.startswith("a/") and new.startswith("b/"):
        old, new = old[2:], new[2:]
        path = _one_file(old, new)
        return operation._replace(path=path) if path else operation._replace(path=old, move_to=new)
    if path := _one_file(old, new) or _one_file(old.removeprefix("a/"), new.removeprefix("b/")):
        return operation._replace(path=path)
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    if old_rest and old_rest == new_rest:
        return operation._replace(path=old_rest, tops=(old_top, new_top))
    raise two_files(old, new)


def two_files(old: str, new: str) -> PatchError:
    return PatchError(f"the headers name two files, {old} and {new}. Name one, or add `rename from` and `rename to`.")


def _names(headers: _Headers) -> tuple[str, str]:
    old, new = (_unquoted(headers.value(prefix) or "") for prefix in ("--- ", "+++ "))
    if old and new and _NO_FILE not in (old, new):
        return old, new
    # With diff.mnemonicPrefix, git writes other letters than a and b.
    if both := re.fullmatch(f"({_QUOTED}|[a-z]/.*) ({_QUOTED}|[a-z]/.*)", headers.value("diff --git ") or ""):
        first, second = _unquoted(both[1]), _unquoted(both[2])
        if not (old and new) or first[2:] == second[2:]:
            return first, second
    if old and new:
        return old, new
    raise PatchError(f"cannot tell which file this is about: {one_line(headers.lines[0])}")


def _one_file(old: str, new: str) -> str | None:
    """The file that both names mean, if one is at most its backup or its draft."""
    if old == new or old.removesuffix(".orig").removesuffix(".bak").removesuffix("~") == new:
        return new
    return old if new.removesuffix(".new") == old else None


def _unquoted(name: str) -> str:
    """A name from a diff header, without its timestamp or git's C-style quoting."""
    if not (quoted := re.match(_QUOTED, name)):
        return name.partition("\t")[0].strip()
    try:
        return os.fsdecode(os.fsencode(quoted[0][1:-1]).decode("unicode_escape").encode("latin-1"))
    except UnicodeError:
        raise PatchError(f"cannot read the file name {one_line(name)}") from None
