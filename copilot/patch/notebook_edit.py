"""A notebook's edited cells, put back into its JSON. Every byte that no edit concerns stays."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any

from copilot.named_tuple import NamedTuple
from copilot.patch.notebook import OUTPUT, Section, read_sections, sections_of
from copilot.patch.operations import PatchError
from copilot.text import short_digest

EMPTY_NOTEBOOK = '{\n "cells": [],\n "metadata": {},\n "nbformat": 4,\n "nbformat_minor": 5\n}\n'
_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_NEW_CELL = "To add a cell, start it with a line `# [new cell: code]` or `# [new cell: markdown]`."


class _Value(NamedTuple):
    """One value in a JSON text, and where it stands."""

    data: Any
    start: int
    end: int


def with_cells(notebook: str, cells: str) -> str:
    """The valid notebook `notebook`, changed so that it reads as `cells`."""
    preamble, sections = read_sections(cells)
    if preamble.strip():
        raise PatchError(f"all of a notebook's text must be in a cell. {_NEW_CELL}")
    old_sections = sections_of(notebook) or []
    old = [section for section in old_sections if section.kind != OUTPUT]
    new = [section for section in sections if section.kind != OUTPUT]
    cleared = _cleared_outputs(old_sections, sections)
    writer = _Writer(notebook)
    written = []
    for cell, origin in zip(new, _origins(old, new), strict=True):
        if origin is None or cell.kind != old[origin].kind:
            written.append(writer.new_cell(cell, origin))
        else:
            source = None if cell.text == old[origin].text else cell.text
            written.append(writer.edited_cell(origin, source, clear_outputs=old[origin].number in cleared))
    return writer.with_cells(written)


def _cleared_outputs(old: list[Section], new: list[Section]) -> set[int | None]:
    """The numbers of the cells whose outputs were deleted. Outputs cannot be changed in any other way."""
    before = {section.number: section.text.strip() for section in old if section.kind == OUTPUT}
    after = {section.number: section.text.strip() for section in new if section.kind == OUTPUT}
    if any(text and before.get(number) != text for number, text in after.items()):
        raise PatchError(f"a cell's output can be deleted whole, but not edited or renumbered. {_NEW_CELL}")
    return {number for number, text in before.items() if number not in after or (text and not after[number])}


def _origins(old: list[Section], new: list[Section]) -> list[int | None]:
    """For each new cell, the index of the old one that it is.

    A model that adds or deletes a cell may renumber others, and then their text counts for more than their number.
    """
    if [cell.number for cell in old] == [cell.number for cell in new]:
        return list(range(len(old)))
    origins: list[int | None] = [None] * len(new)
    keys: list[Callable[[Section], Hashable]] = [
        lambda cell: cell,
        lambda cell: (cell.kind, cell.text, cell.number is None),
        lambda cell: cell.number,
    ]
    for key in keys:
        taken = set(origins)
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, cell in enumerate(old):
            if index not in taken:
                free[key(cell)].append(index)
        for index, cell in enumerate(new):
            if origins[index] is None and free[key(cell)]:
                origins[index] = free[key(cell)].popleft()
    return origins


class _Writer:
    """Writes JSON in the manner of one notebook."""

    def __init__(self, notebook: str) -> None:
        self._text = notebook
        members = _members(notebook, notebook.index("{"))
        self._list = members["cells"]
        self._cells = _items(notebook, self._list.start)
        self._has_ids = "nbformat_minor" in members and members["nbformat_minor"].data not in range(5)
        self._ids = {str(cell.data.get("id")) for cell in self._cells}
        layout = re.match(r"\s*\{(\r?\n)([ \t]*)", notebook)
        self._newline, self._indent = layout.groups() if layout else ("", "")
        # Jupyter writes other scripts as they are, and some tools write them as escapes.
        self._escapes = notebook.isascii() and bool(re.search(r"(?<!\\)\\u(?!00[0-7])", notebook))

    def with_cells(self, cells: list[str]) -> str:
        return self._text[: self._list.start] + self._as_list(self._list, cells, depth=1) + self._text[self._list.end :]

    def edited_cell(self, index: int, source: str | None, *, clear_outputs: bool) -> str:
        cell = self._cells[index]
        members = _members(self._text, cell.start)
        edits = [] if source is None else [(members["source"], self._source(members["source"], source))]
        if clear_outputs:
            edits.append((members["outputs"], "[]"))
        parts, done = [], cell.start
        for value, text in sorted(edits, key=lambda edit: edit[0].start):
            parts += [self._text[done : value.start], text]
            done = value.end
        return "".join(parts) + self._text[done : cell.end]

    def new_cell(self, cell: Section, origin: int | None) -> str:
        """A cell from scratch. One that only changes its kind keeps the id and metadata of its `origin`."""
        fields: dict[str, Any] = {"cell_type": cell.kind, "metadata": {}, "source": _lines(cell.text.rstrip("\r\n"))}
        if cell.kind == "code":
            fields |= {"execution_count": None, "outputs": []}
        if origin is not None:
            fields |= {key: value for key, value in self._cells[origin].data.items() if key in ("id", "metadata")}
        elif self._has_ids:
            fields["id"] = self._new_id(cell.text)
        indent = self._indent if self._newline else None
        text = json.dumps(fields, indent=indent, sort_keys=True, ensure_ascii=self._escapes)
        return text.replace("\n", self._line_break(2))

    def _new_id(self, source: str) -> str:
        name = f"{len(self._ids)} {source!r}"
        while (name := short_digest(name.encode(), 8)) in self._ids:
            pass
        self._ids.add(name)
        return name

    def _source(self, old: _Value, text: str) -> str:
        if isinstance(old.data, str):
            return json.dumps(text, ensure_ascii=self._escapes)
        spellings = {item.data: self._text[item.start : item.end] for item in _items(self._text, old.start)}
        lines = [spellings.get(line) or json.dumps(line, ensure_ascii=self._escapes) for line in _lines(text)]
        return self._as_list(old, lines, depth=3)

    def _as_list(self, old: _Value, items: list[str], *, depth: int) -> str:
        """`items` in the place of the list `old`, spaced as its own items are."""
        old_items = _items(self._text, old.start)
        if not items:
            return "[]" if old_items else self._text[old.start : old.end]
        if old_items:
            opening, closing = self._text[old.start : old_items[0].start], self._text[old_items[-1].end : old.end]
        else:
            opening, closing = "[" + self._line_break(depth + 1), self._line_break(depth) + "]"
        gaps = [self._text[first.end : second.start] for first, second in pairwise(old_items)]
        gaps += [gaps[-1] if gaps else "," + opening[1:]] * len(items)
        return opening + items[0] + "".join(map(str.__add__, gaps, items[1:])) + closing

    def _line_break(self, depth: int) -> str:
        return self._newline + self._indent * depth


def _lines(source: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", source)


def _items(text: str, start: int) -> list[_Value]:
    """The values directly inside the list or object that opens at `start` of valid JSON. An object's keys count."""
    values = []
    at = start + 1
    while (gap := _BETWEEN_VALUES.match(text, at)) and text[gap.end()] not in "]}":
        data, at = _DECODER.raw_decode(text, gap.end())
        values.append(_Value(data, gap.end(), at))
    return values


def _members(text: str, start: int) -> dict[str, _Value]:
    values = _items(text, start)
    return {key.data: value for key, value in zip(values[::2], values[1::2], strict=True)}
