"""A Jupyter notebook as plain text: each cell under a heading, followed by its short outputs."""

import json
import re
from typing import Any

from copilot.named_tuple import NamedTuple

OUTPUT = "output"
_HEADING = r"# \[(?:new )?cell(?: (?P<number>[0-9]{1,9}))?: (?P<kind>code|markdown|raw|output)\][ \t\r]*$"
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_SHORT_CHARS, _SHORT_LINES = 2_000, 30


class Section(NamedTuple):
    """A cell's source, or its outputs."""

    number: int | None  # of the cell, from 1; a new cell has none
    kind: str  # code, markdown, raw or OUTPUT
    text: str


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def as_cells(text: str) -> str:
    """The notebook `text` as it is read and edited. Text that is no valid notebook comes back as it is."""
    sections = sections_of(text)
    if sections is None:
        return text
    return "".join(f"# [cell {number}: {kind}]\n{_escaped(body)}\n" for number, kind, body in sections)


def sections_of(text: str) -> list[Section] | None:
    """The sections of the notebook `text`, or None if it is no valid notebook of format 4."""
    sections = []
    try:
        cells = json.loads(text)["cells"]
        if not isinstance(cells, list):
            return None
        for number, cell in enumerate(cells, 1):
            if cell["cell_type"] not in ("code", "markdown", "raw") or not isinstance(cell["source"], str | list):
                return None
            sections.append(Section(number, cell["cell_type"], "".join(cell["source"])))
            if outputs := cell.get("outputs"):
                sections.append(Section(number, OUTPUT, _outputs_text(outputs)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return sections


def read_sections(cells: str) -> tuple[str, list[Section]]:
    """The reverse of `as_cells`: any text before the first heading, and the sections."""
    preamble, *parts = re.split(f"(?m)^{_HEADING}\n?", cells)
    sections = [
        Section(int(number) if number else None, kind, _unescaped(body.removesuffix("\n")))
        for number, kind, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    return preamble, sections


def lines_outside_sources(cells: list[str]) -> set[int]:
    """Which of the lines of `as_cells` are headings or outputs."""
    outside = set()
    in_output = False
    for index, line in enumerate(cells):
        if heading := re.match(_HEADING, line):
            in_output = heading["kind"] == OUTPUT
        if heading or in_output:
            outside.add(index)
    return outside


def _escaped(body: str) -> str:
    """A backslash goes before a line that would read as a heading."""
    return re.sub(rf"(?m)^(?=\\*{_HEADING})", r"\\", body)


def _unescaped(body: str) -> str:
    return re.sub(rf"(?m)^\\(?=\\*{_HEADING})", "", body)


def _outputs_text(outputs: list[dict[str, Any]]) -> str:
    shown = [_short(_output_text(output)) for output in outputs[:_SHORT_LINES]]
    if len(outputs) > _SHORT_LINES:
        shown.append(f"({len(outputs) - _SHORT_LINES:,} more outputs, not shown)")
    return "\n".join(shown)


def _output_text(output: dict[str, Any]) -> str:
    if output.get("output_type") == "error":
        return f"{output.get('ename')}: {output.get('evalue')}"
    if "text" in output:
        return "".join(output["text"])
    data = output.get("data", {})
    lines = ["".join(data["text/plain"])] if "text/plain" in data else []
    if others := [kind for kind in data if kind != "text/plain"]:
        lines.append(f"({', '.join(others)}, not shown)")
    return "\n".join(lines)


def _short(output: str) -> str:
    """A long output is left out whole: a cut could leave half of a secret, which the masker would not know."""
    if len(output) > _SHORT_CHARS or output.count("\n") > _SHORT_LINES:
        return f"({len(output):,} characters of output, not shown)"
    return re.sub(_COLOUR, "", output).rstrip("\n")
