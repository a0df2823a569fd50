"""A proposal as lines for the terminal: whole, and with nothing in it able to hide."""

from collections.abc import Iterator

from rich.text import Text

from copilot.events import FileDiff, Proposal
from copilot.text import common_ends, printable

_SIGNS = {"+": "green", "-": "red"}
_ENDINGS = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}


def proposal_lines(proposal: Proposal) -> Iterator[Text]:
    for file in proposal.files:
        yield Text()
        notes = f"  ({'; '.join(file.notes)})" if file.notes else ""
        yield Text.assemble((f"{file.action} {_name(file.path)}", "bold"), _name(notes))
        yield from _file_lines(file)
    yield Text()
    for warning in proposal.warnings:
        yield Text(f"Warning: {_name(warning)}", "bold red")


def _name(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _file_lines(file: FileDiff) -> Iterator[Text]:
    bodies = [line.rstrip("\r\n") for line in file.lines]
    endings = [line[len(body) :] for line, body in zip(file.lines, bodies, strict=True)]
    mixed = len({ending for body, ending in zip(bodies, endings, strict=True) if body[0] != "@"} - {""}) > 1
    changed_words = _changed_parts(bodies)
    numbers = {"-": 0, "+": 0}
    for index, (body, ending) in enumerate(zip(bodies, endings, strict=True)):
        sign = body[0]
        if sign == "@":
            numbers = {part[0]: int(part[1:].partition(",")[0]) for part in body.split()[1:3]}
            if index:
                yield Text("    ⋮", "dim")
            continue
        code = Text(printable(body[1:]), _SIGNS.get(sign, ""))
        if index in changed_words and code.plain == body[1:]:
            code.stylize("bold underline", *changed_words[index])
        if sign != " " and (spaces := len(code) - len(code.plain.rstrip(" \t"))):
            code.stylize("reverse", len(code) - spaces)
        remark = " (no newline at end)" if not ending else f" ({_ENDINGS[ending]})" if mixed and sign != " " else ""
        number = numbers["-" if sign == "-" else "+"]
        yield Text.assemble((f"{number:>5} ", "dim"), (f"{sign} ", _SIGNS.get(sign, "")), code, (remark, "dim"))
        for side in numbers:
            numbers[side] += sign in (" ", side)


def _changed_parts(lines: list[str]) -> dict[int, tuple[int, int]]:
    """Where one line replaces another that is mostly the same: the columns that differ, in both."""
    parts = {}
    signs = "".join(line[0] for line in lines) + " "
    for index in range(1, len(lines) - 1):
        if signs[index : index + 2] == "-+" and signs[index - 1] != "-" and signs[index + 2] != "+":
            old, new = lines[index][1:], lines[index + 1][1:]
            head, tail = common_ends(old, new)
            if head + tail > max(len(old), len(new)) // 2:
                parts[index], parts[index + 1] = (head, len(old) - tail), (head, len(new) - tail)
    return parts
