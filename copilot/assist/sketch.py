"""A change as a small model writes it best: a sentence, then the code in a block. Inside JSON, its code is far worse.

Only what has one clear place is put in, and nothing is ever deleted. For all else there is the form (forms.py).
"""

import contextlib
import re
from textwrap import dedent, indent

from copilot.assist.draft import Draft
from copilot.errors import Refusal
from copilot.patch.indentation import indent_of
from copilot.text import bare_lines, fenced_blocks
from copilot.workspace.syntax import Definition, definitions

_NO_PLACE = "Now make that change."
_TARGET = re.compile(r"[^=:(]+[=:]")  # what a line gives a value to
_GAP = re.compile(r"\s*(#|//|/\*)?\s*\.\.\.")  # where lines are left out
_REMARK = re.compile(r"$|# |//|/\*|\.\.\.")


class Sketch:
    hint = "Say in one or two sentences what must change, then give only the changed or new code in a code block."
    schema = None

    def __init__(self, paths: list[str], shown: str) -> None:
        """`paths` start with the likeliest. `shown` is the text in which the model saw parts of them."""
        self._paths = paths
        self._shown = {re.sub(r"^\d+\t", "", line).strip() for line in bare_lines(shown)}

    def fill(self, draft: Draft, reply: str) -> None:
        for given in self._paths:
            with contextlib.suppress(Refusal):  # it may be one that can only be read
                draft.open(given)
        blocks = [dedent(block) for block in fenced_blocks(reply)]
        if not (blocks and draft.texts):
            raise Refusal(_NO_PLACE)
        for block in blocks:
            path = max(draft.texts, key=lambda path: _kinship(path, draft.texts[path], block))
            file = _File(path, draft.texts[path], self._shown)
            file.merge(block)
            draft.texts[path] = file.text


def _kinship(path: str, text: str, block: str) -> int:
    """How many of the things that `block` defines or sets are in a file. Its functions' locals say nothing."""
    defined = definitions(path, block)
    inside = {number for found in defined for number in _numbers(found)}
    targets = {_target(line) for number, line in enumerate(bare_lines(block), 1) if number not in inside} - {""}
    names = {found.name for found in defined} & {found.name for found in definitions(path, text)}
    return len(names) + len(targets.intersection(map(_target, bare_lines(text))))


def _numbers(definition: Definition) -> range:
    return range(definition.first, definition.last + 1)


def _target(line: str) -> str:
    found = _TARGET.match(line)
    return "".join(found[0].split()) if found else ""


def _length(lines: list[str]) -> int:
    return sum(bool(line.strip()) for line in lines)


class _File:
    def __init__(self, path: str, text: str, shown: set[str]) -> None:
        self._path, self._lines, self._shown = path, bare_lines(text), shown | {""}

    @property
    def text(self) -> str:
        return "\n".join([*self._lines, ""])

    def merge(self, block: str) -> None:
        lines, defined = bare_lines(block), definitions(self._path, block)
        left = dict(enumerate(lines, 1))
        for written in defined:
            if written.line not in left:  # it went in with the definition round it
                continue
            twin = self._twin(written)
            code = lines[written.first - 1 : written.last]
            if twin and not self._replace(twin, written, code):
                self._set_line(twin.line, left.pop(written.line))
                continue
            if not twin:
                self._add(written, code)
            left = {number: line for number, line in left.items() if number not in _numbers(written)}
        for number, line in left.items():
            if not (_REMARK.match(line.strip()) or line.strip() in map(str.strip, self._lines)):
                around = [written for written in defined if number in _numbers(written)]
                scope = self._scope_of(around[-1], lines) if around else range(1, len(self._lines) + 1)
                self._set_line(self._line_with(_target(line), scope, lines), line)

    def _scope_of(self, written: Definition, block: list[str]) -> range:
        """The lines of the file that a shortened definition stands for. The model may mean to delete the rest."""
        twin = self._twin(written)
        has_gap = any(_GAP.match(line) for line in block[written.first - 1 : written.last + 1])
        if not twin or (self._was_shown(self._lines[twin.first - 1 : twin.last]) and not has_gap):
            raise Refusal(_NO_PLACE)
        return _numbers(twin)

    def _was_shown(self, lines: list[str]) -> bool:
        return self._shown.issuperset(map(str.strip, lines))

    def _twin(self, written: Definition) -> Definition | None:
        """The file's own version of a definition, or None if that is new."""
        named = [
            found
            for found in definitions(self._path, self.text)
            if found.name == written.name and written.owner in ("", found.owner)
        ]
        seen = [found for found in named if self._lines[found.line - 1].strip() in self._shown]
        if named and len(seen) != 1:
            raise Refusal(_NO_PLACE)
        return seen[0] if seen else None

    def _replace(self, old: Definition, written: Definition, code: list[str]) -> bool:
        """Not if the model has seen only a part of it, or has written less."""
        first = old.first if written.first < written.line else old.line  # decorators that it left out stay
        current = self._lines[first - 1 : old.last]
        names = [{found.name for found in definitions(self._path, dedent("\n".join(c)))} for c in (current, code)]
        is_less = (
            _length(code) < _length(current) or names[0] - names[1] or any(map(_GAP.match, set(code) - set(current)))
        )
        if is_less or not self._was_shown(current):
            return False
        self._lines[first - 1 : old.last] = self._indented_like(old, code)
        return True

    def _add(self, written: Definition, code: list[str]) -> None:
        siblings = [found for found in definitions(self._path, self.text) if found.owner == written.owner]
        if siblings:
            last = siblings[-1]
            gap = [""] * (2 if self._lines[last.first - 3 : last.first - 1] == ["", ""] else 1)
            self._lines[last.last : last.last] = gap + self._indented_like(last, code)
        elif written.owner:
            raise Refusal(_NO_PLACE)
        else:
            self._lines += ["", *code]

    def _indented_like(self, other: Definition, code: list[str]) -> list[str]:
        return indent(dedent("\n".join(code)), indent_of(self._lines[other.line - 1])).split("\n")

    def _line_with(self, target: str, scope: range, block: list[str]) -> int:
        """The number of the one shown line that gives a value to `target`, and that `block` does not keep."""
        replaceable = self._shown - set(map(str.strip, block))
        numbers = [
            number
            for number, line in enumerate(self._lines, 1)
            if number in scope and line.strip() in replaceable and target and _target(line) == target
        ]
        if len(numbers) != 1:
            raise Refusal(_NO_PLACE)
        return numbers[0]

    def _set_line(self, number: int, line: str) -> None:
        self._lines[number - 1] = indent_of(self._lines[number - 1]) + line.strip()
