"""Putting a model's block of code into a file. Only what has one clear place goes in, and no definition is lost."""

import re
from textwrap import dedent, indent

from rapidfuzz.fuzz import ratio

from copilot.context.finding.pieces import comment_lines
from copilot.errors import Refusal
from copilot.patch.indentation import indent_of
from copilot.text import bare_lines
from copilot.workspace.syntax import Definition, definitions

_TARGET = re.compile(r"(?!return\b)[^=:(]+[=:]")  # what a line gives a value to
_GAP = re.compile(r"\s*(#|//|/\*)?\s*\.\.\.")  # where lines are left out
_IMPORT = re.compile(r"(import|from \S+ import|#include|use|using) .*[^({,]$")
_BEFORE_IMPORTS = ("#!", "from __future__", "package ", "'use ", '"use ', "#ifndef", "#define", "#pragma", "<?")
_ALIKE = 70  # per cent


class NoPlace(Refusal):
    """The place of some code is in doubt."""


class Block:
    def __init__(self, path: str, code: str) -> None:
        self.lines, self.definitions = bare_lines(code), definitions(path, code)

    def around(self, number: int) -> Definition | None:
        """The innermost definition that holds a line."""
        return next((found for found in reversed(self.definitions) if number in _numbers(found)), None)


class Source:
    def __init__(self, path: str, text: str, shown: set[str]) -> None:
        """`shown` are the lines that the model has seen, stripped. No other is ever replaced."""
        self.path, self._lines, self._shown = path, bare_lines(text), shown | {""}

    @property
    def text(self) -> str:
        return "\n".join([*self._lines, ""])

    def kinship(self, block: Block) -> tuple[int, int, float]:
        """Greatest for the file that `block` is from: it has the same names, or language, or the lines between."""
        names = {found.name for found in block.definitions} & _names(self.path, self._lines)
        loose = (line for number, line in enumerate(block.lines, 1) if line.strip() and not block.around(number))
        likeness = sum(max(self._likeness(line, self._all_numbers).values(), default=0) for line in loose)
        return len(names), len(block.definitions), likeness

    def merge(self, block: Block) -> None:
        """Raises `NoPlace`, perhaps after a part has gone in."""
        placed: set[int] = set()
        for written in block.definitions:
            if written.line in placed:  # it went in with the definition round it
                continue
            code = _lines_of(written, block.lines)
            if not (twin := self._twin(written)):
                if not self._was_shown(code):  # or it is copied from another file
                    self._add(written, code)
            elif not self._replace(twin, written, code):
                self._set_line(twin.line, block.lines[written.line - 1])
                continue
            placed.update(_numbers(written))
        for number, (line, is_comment) in enumerate(zip(block.lines, comment_lines(block.lines), strict=True), 1):
            is_known = line.strip() in ("", *map(str.strip, self._lines))
            if not (number in placed or is_comment or is_known or _GAP.match(line)):
                self._merge_line(block, number)

    def _twin(self, written: Definition) -> Definition | None:
        """The file's own version of a definition, or None if that is new."""
        named = [
            found
            for found in definitions(self.path, self.text)
            if found.name == written.name and written.owner in ("", found.owner)
        ]
        seen = [found for found in named if self._was_shown([self._lines[found.line - 1]])]
        if named and len(seen) != 1:
            raise NoPlace
        return seen[0] if seen else None

    def _replace(self, old: Definition, written: Definition, code: list[str]) -> bool:
        """Not if the model has seen only a part of it, or has written only a part."""
        first = old.first if written.first < written.line else old.line  # decorators that it left out stay
        current = self._lines[first - 1 : old.last]
        is_less = _length(code) < _length(current) or _names(self.path, current) - _names(self.path, code)
        if is_less or any(map(_GAP.match, set(code) - set(current))) or not self._was_shown(current):
            return False
        self._lines[first - 1 : old.last] = self._indented_like(old, code)
        return True

    def _add(self, written: Definition, code: list[str]) -> None:
        siblings = [found for found in definitions(self.path, self.text) if found.owner == written.owner]
        if siblings:
            last = siblings[-1]
            gap = [""] * (2 if self._lines[last.first - 3 : last.first - 1] == ["", ""] else 1)
            self._lines[last.last : last.last] = gap + self._indented_like(last, code)
        elif written.owner:
            raise NoPlace
        else:
            self._lines += ["", *code]

    def _merge_line(self, block: Block, number: int) -> None:
        line = block.lines[number - 1]
        if _IMPORT.match(line):
            self._add_import(line)
            return
        written = block.around(number)
        likeness = self._likeness(line, self._scope_of(written, block) if written else self._all_numbers)
        kept = set(map(str.strip, block.lines))
        likeness = {found: share for found, share in likeness.items() if self._lines[found - 1].strip() not in kept}
        best = [found for found, share in likeness.items() if share == max(likeness.values())]
        if len(best) != 1:
            raise NoPlace
        self._set_line(best[0], line)

    def _add_import(self, line: str) -> None:
        is_opening = [
            is_comment or not found.strip() or found.startswith(_BEFORE_IMPORTS)
            for found, is_comment in zip(self._lines, comment_lines(self._lines), strict=True)
        ]
        self._lines.insert([*is_opening, False].index(False), line)

    def _scope_of(self, written: Definition, block: Block) -> range:
        """The lines that a shortened definition stands for. With no sign of a gap, it may mean to delete the rest."""
        twin = self._twin(written)
        has_gap = any(map(_GAP.match, block.lines[written.first - 1 : written.last + 1]))
        if not twin or (self._was_shown(_lines_of(twin, self._lines)) and not has_gap):
            raise NoPlace
        return _numbers(twin)

    def _likeness(self, line: str, scope: range) -> dict[int, float]:
        """The shown lines that `line` may be a new version of. One that sets something must set the same thing."""
        target = _target(line)
        shown = {number: old for number in scope if (old := self._lines[number - 1].strip()) in self._shown}
        shares = {
            number: 100 if target else ratio(old, line.strip())
            for number, old in shown.items()
            if _target(old) == target
        }
        return {number: share for number, share in shares.items() if share >= _ALIKE}

    @property
    def _all_numbers(self) -> range:
        return range(1, len(self._lines) + 1)

    def _was_shown(self, lines: list[str]) -> bool:
        return self._shown.issuperset(map(str.strip, lines))

    def _indented_like(self, other: Definition, code: list[str]) -> list[str]:
        return indent(dedent("\n".join(code)), indent_of(self._lines[other.line - 1])).split("\n")

    def _set_line(self, number: int, line: str) -> None:
        self._lines[number - 1] = indent_of(self._lines[number - 1]) + line.strip()


def _numbers(definition: Definition) -> range:
    return range(definition.first, definition.last + 1)


def _lines_of(definition: Definition, lines: list[str]) -> list[str]:
    return lines[definition.first - 1 : definition.last]


def _names(path: str, lines: list[str]) -> set[str]:
    return {found.name for found in definitions(path, dedent("\n".join(lines)))}


def _target(line: str) -> str:
    found = _TARGET.match(line.strip())
    return "".join(found[0].split()) if found else ""


def _length(lines: list[str]) -> int:
    return sum(bool(line.strip()) for line in lines)
