"""A proposal as lines for the terminal: whole, and with nothing in it able to hide."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rich.cells import cell_len
from rich.text import Text

from copilot.events import Action, FileDiff, Proposal
from copilot.text import printable

_COLOURS = {"+": "green", "-": "red"}
_ENDINGS = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
_TOKEN = re.compile(r"\w+|\s+|.")
_MAX_MARKED_CHARS = 2000
_LOOKAHEAD = 4  # added lines that are tried as the new form of a removed one
_ALIKE = 0.5  # the share of two lines that must be the same for their differences to be marked

_Spans = list[tuple[int, int]]


def proposal_lines(proposal: Proposal) -> Iterator[Text]:
    """The diff, then what a long one has pushed off the screen: a count for each file, and the warnings."""
    for file in proposal.files:
        yield from file_lines(file, range(len(file.lines)))
    yield Text()
    width = min(max((cell_len(shown_path(file.path)) for file in proposal.files), default=0), 44)
    for file in proposal.files:
        added, removed = (sum(line.startswith(sign) for line in file.lines) for sign in "+-")
        name = shown_path(file.path)
        count = Text.assemble(f"  {name}{' ' * (width - cell_len(name))}  ", (f"+{added}", "green"), " ")
        yield count.append(f"-{removed}", "red").append("" if file.action is Action.EDIT else f"  {file.action}", "dim")
    for warning in proposal.warnings:
        yield Text(f"Warning: {shown_path(warning)}", "bold red")


def hunks_of(file: FileDiff) -> list[range]:
    """The parts of `file.lines` that can be taken or left on their own."""
    starts = [at for at, line in enumerate(file.lines) if line.startswith("@@")]
    if file.action is not Action.EDIT or not starts:
        return [range(len(file.lines))]
    return [range(start, end) for start, end in pairwise([*starts, len(file.lines)])]


def shown_path(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def file_lines(file: FileDiff, part: range) -> Iterator[Text]:
    """The heading of `file`, and those of its lines that are in `part`."""
    notes = f"  ({'; '.join(file.notes)})" if file.notes else ""
    yield Text()
    yield Text.assemble((f"{file.action} {shown_path(file.path)}", "bold"), shown_path(notes))
    lines = file.lines[part.start : part.stop]
    names_endings = len({_ending(line) for line in lines if line[0] != "@"} - {""}) > 1
    bodies = [line[0] + printable(line[1:].removesuffix(_ending(line))) for line in lines]
    marks = _changed_words(bodies)
    old_number = new_number = 0
    for index, body in enumerate(bodies):
        sign = body[0]
        if sign == "@":
            old_number, new_number = (int(side[1:].partition(",")[0]) for side in body.split()[1:3])
            if index:
                yield Text("    ⋮", "dim")
            continue
        line = Text.assemble((f"{old_number if sign == '-' else new_number:>5} ", "dim"))
        line.append(f"{sign} ", _COLOURS.get(sign, "")).append(_code(body, marks.get(index, [])))
        if not (ending := _ending(lines[index])):
            line.append(" (no newline at end)", "dim")
        elif names_endings and sign != " ":
            line.append(f" ({_ENDINGS[ending]})", "dim")
        yield line
        old_number += sign != "+"
        new_number += sign != "-"


def _ending(line: str) -> str:
    return next((ending for ending in ("\r\n", "\n", "\r") if line.endswith(ending)), "")


def _code(body: str, marks: _Spans) -> Text:
    code = Text(body[1:], _COLOURS.get(body[0], ""))
    for start, end in marks:
        code.stylize("bold underline", start, end)
    if body[0] != " " and (spaces := len(code) - len(code.plain.rstrip(" \t"))):
        code.stylize("reverse", len(code) - spaces)
    return code


def _changed_words(bodies: list[str]) -> dict[int, _Spans]:
    """Where an added line is a removed one with some words changed: those words' columns, by line."""
    marks = {}
    for run in re.finditer(r"(?<!-)(-++)(\++)", "".join(body[0] for body in bodies)):
        next_added = run.start(2)
        for removed in range(*run.span(1)):
            for added in range(next_added, min(next_added + _LOOKAHEAD, run.end(2))):
                if found := _differences(bodies[removed][1:], bodies[added][1:]):
                    marks[removed], marks[added] = found
                    next_added = added + 1
                    break
    return marks


def _differences(old: str, new: str) -> tuple[_Spans, _Spans] | None:
    """None if the lines have too little in common."""
    from rapidfuzz.distance import Indel

    if max(len(old), len(new)) > _MAX_MARKED_CHARS:
        return None
    old_words, new_words = _TOKEN.findall(old), _TOKEN.findall(new)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old_words, new_words))
    old_spans, new_spans, shared = [], [], 0
    for step in Indel.opcodes(old_words, new_words):
        start, end = old_at[step.src_start], old_at[step.src_end]
        if step.tag == "equal":
            shared += len(old[start:end].replace(" ", ""))
        else:
            old_spans.append((start, end))
            new_spans.append((new_at[step.dest_start], new_at[step.dest_end]))
    shorter = min(len(old.replace(" ", "")), len(new.replace(" ", "")))
    return (old_spans, new_spans) if shared and shared >= _ALIKE * shorter else None
