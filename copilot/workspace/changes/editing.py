"""A file's text as the model reads it, and the way back from there to bytes.

Patches only ever meet masked text, so that no match, count or quoted line can tell anything about a secret.
"""

import re
from collections.abc import Iterable

from copilot.errors import Refusal
from copilot.masking.masker import Masker
from copilot.patch import notebook
from copilot.patch.document import Document
from copilot.patch.hunks import apply_hunks
from copilot.patch.notebook_edit import EMPTY_NOTEBOOK, with_cells
from copilot.patch.operations import Hunk, Limits, PatchError, Replacement
from copilot.patch.replace import replace
from copilot.patch.slips import is_table, refuse_line_numbers
from copilot.text import bare_lines

PLACEHOLDER = re.compile(r"SECRET_[0-9a-f]{12}")


class Editable:
    def __init__(self, path: str, data: bytes, masker: Masker, *, as_json: bool = False) -> None:
        """`as_json`: a notebook is taken as the file that it is, not as its cells."""
        self._masker = masker
        self._document = Document(data)
        self._real = self._document.text
        if notebook.is_notebook(path) and not as_json:
            self._real = notebook.as_cells(self._real)
        self._is_cells = self._real != self._document.text
        self.text = masker.mask(self._real)
        spared = notebook.lines_outside_sources(bare_lines(self.text)) if self._is_cells else ()
        self.limits = Limits(PLACEHOLDER, frozenset(spared), is_table(path))

    def edited(self, edit: list[Hunk] | Replacement, *, verbatim: bool = False) -> str:
        if isinstance(edit, Replacement):
            return replace(self.text, edit, self.limits).text
        return apply_hunks(self.text, edit, self.limits, verbatim=verbatim)

    def to_bytes(self, text: str, earlier_texts: Iterable[str] = ()) -> bytes:
        """The file, changed to read as `text`. Placeholders may also stand for secrets in its `earlier_texts`."""
        if self.text != self._real and self._unmasked(self.text, ()) != self._real:
            raise PatchError("its secrets could not be put back exactly. Ask the user to make this edit.")
        real = self._unmasked(text, earlier_texts)
        return self._document.with_text(with_cells(self._document.text, real) if self._is_cells else real)

    def _unmasked(self, text: str, earlier_texts: Iterable[str]) -> str:
        try:
            real = self._masker.unmask_file(text, [self._real, *earlier_texts])
        except Refusal as refusal:
            raise PatchError(str(refusal)) from None
        if real != text and _placeholders(self._masker.mask(real)) < _placeholders(text):
            raise PatchError("this edit would uncover a secret. Keep each placeholder whole, with what marks it.")
        return real


def _placeholders(text: str) -> int:
    return sum(1 for _ in PLACEHOLDER.finditer(text))


def filled(path: str, empty: bytes, text: str, masker: Masker, earlier_texts: Iterable[str]) -> bytes:
    """The bytes of a new or `empty` file that holds `text`. A notebook may be given as its cells."""
    if not is_table(path):
        refuse_line_numbers([], bare_lines(text), [], 0)
    if notebook.is_notebook(path) and is_cells(text):
        empty += EMPTY_NOTEBOOK.encode()
    return Editable(path, empty, masker).to_bytes(text, earlier_texts)


def is_cells(text: str) -> bool:
    preamble, sections = notebook.read_sections(text)
    return bool(sections) and not preamble.strip()


def real_text(path: str, data: bytes) -> str:
    """All the text that a file holds, not masked."""
    try:
        text = Document(data).text
    except PatchError:
        return ""
    return f"{text}\n{notebook.as_cells(text)}" if notebook.is_notebook(path) else text
