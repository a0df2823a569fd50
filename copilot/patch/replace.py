"""`old_text` to `new_text`."""

import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from copilot.named_tuple import NamedTuple
from copilot.patch.indentation import Shift, indent_of
from copilot.patch.match import Match, Matcher
from copilot.patch.misses import ambiguous, not_found
from copilot.patch.operations import NO_LIMITS, Limits, PatchError, Replacement
from copilot.patch.rewriting import NewLine, ending_near, rewritten
from copilot.patch.slips import refuse_elision, refuse_line_numbers
from copilot.text import bare_lines, split_lines, with_lf

_NAME_MARKS = {
    (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue"): "_$",
    (".css", ".scss", ".less"): "_-",
}


class Replaced(NamedTuple):
    text: str
    places: int


def replace(text: str, edit: Replacement, limits: Limits = NO_LIMITS) -> Replaced:
    """`text` with the edit made. Refuses if it matches nowhere."""
    if result := replace_if_found(text, edit, limits):
        return result
    if edit.whole_word and replace_if_found(text, edit._replace(whole_word=False, everywhere=True), limits):
        raise PatchError("old_text is only found inside longer names, which whole_word spares.")
    # Headings and outputs are passed over, unless they are all that the edit can mean.
    if limits.spared_lines and (result := replace_if_found(text, edit, limits._replace(spared_lines=frozenset()))):
        return result
    raise not_found(bare_lines(text), bare_lines(edit.old), "old_text")


def replace_if_found(text: str, edit: Replacement, limits: Limits) -> Replaced | None:
    # Split this way, a final newline is followed by an empty line, which a match can reach into.
    bare = with_lf(text).split("\n")
    old, new = with_lf(edit.old).split("\n"), with_lf(edit.new).split("\n")
    matches = _find(bare, old, edit, limits)
    if not matches and len(old) > 1 and not old[-1] and bare[-1]:  # it may be the file that lacks a final newline
        matches = [match._replace(end_column=None) for match in _find([*bare, ""], old, edit, limits)]
        old, new = old[:-1], (new[:-1] if len(new) > 1 and not new[-1] else new)
    if not matches:
        return None
    if len(matches) > 1 and not edit.everywhere:
        raise ambiguous("old_text", matches, "Add nearby lines to make it unique, or set replace_all.")
    refuse_elision([(old, new)], is_prose=limits.is_prose)
    if not limits.is_table:
        refuse_line_numbers(old, new, bare, matches[0].line)
    return _spliced(text, bare, matches, old, new)


def _find(bare: list[str], old: list[str], edit: Replacement, limits: Limits) -> list[Match]:
    inside_indivisible = _columns_inside(bare, limits)

    def accept(match: Match) -> bool:
        last = match.line + len(old) - 1
        end = len(bare[last]) if match.end_column is None else match.end_column
        touched = range(match.line, last + 1 if old[-1] else last)
        if limits.spared_lines and limits.spared_lines.issuperset(touched):
            return False
        edges = ((bare[match.line], match.column), (bare[last], end)) if edit.whole_word else ()
        if any(_is_inside_word(line, column, limits.name_marks) for line, column in edges):
            return False
        return match.column not in inside_indivisible(match.line) and end not in inside_indivisible(last)

    return Matcher(bare).find_text(old, accept)


def _columns_inside(bare: list[str], limits: Limits) -> Callable[[int], set[int]]:
    @cache
    def columns(line: int) -> set[int]:
        found = limits.indivisible.finditer(bare[line]) if limits.indivisible else ()
        return {column for each in found for column in range(each.start() + 1, each.end())}

    return columns


def name_marks(path: str) -> str:
    """`el$` and `$el` are names of their own in JavaScript, but in PHP or a shell `$el` is how `el` is used."""
    return next((marks for endings, marks in _NAME_MARKS.items() if path.lower().endswith(endings)), "_")


def _is_inside_word(line: str, column: int, marks: str) -> bool:
    neighbours = line[column - 1 : column + 1] if column else ""
    return len(neighbours) == 2 and all(char in marks or unicodedata.category(char)[0] in "LMN" for char in neighbours)


def _spliced(text: str, bare: list[str], matches: list[Match], old: list[str], new: list[str]) -> Replaced:
    @cache  # with replace_all, the same text is found again and again
    def new_lines(found: str, shift: Shift) -> list[NewLine]:
        return rewritten(old, with_lf(found).split("\n"), new, shift)

    lines = split_lines(text)
    line_starts = [0, *accumulate(map(len, lines))]
    deletes_lines = new == [""] and not old[-1]
    parts: list[str] = []
    done = places = 0
    for match in matches:
        line_start, last = line_starts[match.line], match.line + len(old) - 1
        start = line_start + match.column
        if start < done:
            continue  # it overlaps the match before
        end = line_starts[last] + (len(bare[last]) if match.end_column is None else match.end_column)
        takes_indentation = deletes_lines and line_start >= done and match.column <= len(indent_of(bare[match.line]))
        parts.append(text[done : line_start if takes_indentation else start])
        *ended, unended = new_lines(text[start:end], match.shift)
        parts += [line.text + ending_near(lines, match.line + max(line.beside, 0)) for line in ended]
        parts.append(unended.text)
        done, places = end, places + 1
    return Replaced("".join(parts) + text[done:], places)
