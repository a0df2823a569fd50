"""The part of a file that was asked for, as numbered lines."""

import re
from collections.abc import Callable, Iterator, Sequence

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.text import bare_lines, counted, shorten, weight_of
from copilot.tools.paging import LINE_CHARS, cut_line, page_of
from copilot.tools.tool import Result
from copilot.workspace.shown import Shown
from copilot.workspace.syntax import Definition, definitions

CLOSING_CHARS = 250  # kept free for the lines that say where a page ends
_NAMED = 12  # definitions or lines in one hint


class Selection(NamedTuple):
    start_line: int | None = None
    end_line: int | None = None
    symbol: str = ""

    def limited_to(self, count: int | None) -> "Selection":
        """Other tools give a count of lines where ours gives the last one."""
        if count is None:
            return self
        end = (self.start_line or 1) + count - 1
        if (self.start_line or 1) < 0:
            end = min(end, -1)
        return self._replace(end_line=min(self.end_line, end) if self.end_line and self.end_line > 0 else end)


Layout = Callable[[Sequence[str], list[range], int], Iterator[str]]  # as `numbered`: one entry for each chosen line


def excerpt(path: str, shown: Shown, selection: Selection, budget: int, layout: Layout | None = None) -> Result:
    lines = bare_lines(shown.text)
    if not lines:
        return Result(f"{path} is empty.", "empty", (path,))
    spans, notes = _select(path, shown, selection, len(lines))
    notes += shown.notes
    room = budget - CLOSING_CHARS - weight_of("\n".join(notes))
    page = page_of((layout or numbered)(lines, spans, room), room)
    outline = []
    if page.has_more and spans[0].start == 0 and not (selection.symbol or layout):
        outline = _outline(definitions(path, shown.text), room // 4)
        page = page_of(numbered(lines, spans, room), room - weight_of("\n".join(outline)))
    closing = _closing_line(spans, len(page.lines), len(lines))
    return Result("\n".join(outline + page.lines + notes + closing), counted(len(page.lines), "line"), (path,))


def _select(path: str, shown: Shown, selection: Selection, total: int) -> tuple[list[range], list[str]]:
    """The indexes of the selected lines, and notes on how they were chosen."""
    start, end, symbol = selection
    if symbol.strip():
        ignored = ["[Ignored: the line range, since symbol is given.]"] if start or end else []
        return _spans_of(path, shown.text, symbol), ignored
    first = max(total + start + 1, 1) if start and start < 0 else start or 1
    last = total + end + 1 if end and end < 0 else min(end or total, total)
    if first > total:
        raise Refusal(f"start_line is {first}, but {path} has {counted(total, 'line')}.")
    if first > last:
        raise Refusal(f"end_line ({last}) is before start_line ({first}).")
    notes = ["[start_line was 0; lines count from 1.]"] if start == 0 else []
    if end and end > total:
        notes.append(f"[The file ends at line {total}, before end_line.]")
    return [range(first - 1, last)], notes


def numbered(lines: Sequence[str], spans: list[range], room: int) -> Iterator[str]:
    is_alone = sum(map(len, spans)) == 1  # a line that is asked for alone may fill the page
    width = room - 100 if is_alone else min(LINE_CHARS, room // 2)
    return (f"{index + 1}\t{cut_line(lines[index], width)}" for span in spans for index in span)


def _closing_line(spans: list[range], shown_count: int, total: int) -> list[str]:
    """Says which lines were shown and how to go on, unless that is the whole file."""
    if shown_count == total:
        return []
    shown = []
    for span in spans:
        if shown_count:
            shown.append(f"{span.start + 1}-{span.start + min(shown_count, len(span))}")
        if shown_count < len(span):
            until = f", end_line={span.stop}" if span.stop < total else ""
            going_on = f"Go on with start_line={span.start + shown_count + 1}{until}."
            return [f"[Cut: lines {shorten(', '.join(shown), 100)} of {total}. {going_on}]"]
        shown_count -= len(span)
    return [f"[Lines {shorten(', '.join(shown), 100)} of {total}.]"]


def _spans_of(path: str, text: str, symbol: str) -> list[range]:
    """The lines of the definition `symbol`, or of each one where several have that name, as overloads do."""
    known = definitions(path, text)
    written = symbol.strip().removesuffix("()").rpartition(" ")[2]  # `def total()` means `total`
    wanted = re.sub(r"::|#(?<!\.#)(?<!^#)|\.prototype\.", ".", written)
    found = [d for d in known if d.full_name == wanted] or [d for d in known if d.full_name.endswith("." + wanted)]
    if not found:
        raise Refusal(f"{path} has no definition named {shorten(symbol, 100)}. {_nearest(known, text, wanted)}")
    spans: list[range] = []
    for definition in found:
        first = max(definition.first - 1, spans[-1].stop if spans else 0)  # one may lie inside another
        if first < definition.last:
            spans.append(range(first, definition.last))
    return spans


def _nearest(known: list[Definition], text: str, wanted: str) -> str:
    from difflib import get_close_matches

    name = wanted[:200].rpartition(".")[2]
    close = get_close_matches(name.lower(), {definition.name.lower() for definition in known}, 3)
    near = sorted((d for d in known if d.name.lower() in close), key=lambda d: close.index(d.name.lower()))
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    numbers = [str(number) for number, line in enumerate(bare_lines(text), 1) if word.search(line)]
    hints = [f"Did you mean {' or '.join(_located(near[:3]))}?"] if near else []
    if numbers and not (near and near[0].name == name):
        hints.append(f"The word occurs at line {', '.join(numbers[:_NAMED])}{', …' if numbers[_NAMED:] else ''}.")
    if not hints and known:
        hints.append(f"It has {', '.join(_located(known[:_NAMED]))}{', …' if known[_NAMED:] else ''}.")
    return " ".join(hints) or "Use grep to find it."


def _located(found: list[Definition]) -> list[str]:
    return [f"{shorten(definition.full_name, 100)} (line {definition.first})" for definition in found]


def _outline(found: list[Definition], room: int) -> list[str]:
    """Full headings if they fit, else bare names, else as many of the outermost names as fit."""
    if not found:
        return []
    outermost = [definition for definition in found if not definition.owner] or found
    for entries in (
        [f"{d.first}: {' ' * 2 * len(d.owner.split('.')) if d.owner else ''}{d.heading}" for d in found],
        [f"{d.first}: {'.' if d.owner else ''}{shorten(d.name, 100)}" for d in found],
        [f"{d.first}: {shorten(d.name, 100)}" for d in outermost],
    ):
        page = page_of(entries, room)
        if not page.has_more:
            break
    left_out = [f"(+{len(found) - len(page.lines):,} more)"] if len(page.lines) < len(found) else []
    return ["Outline:", *page.lines, *left_out, ""]
