"""A file's text as the model reads it, and the way back from there to bytes.

Patches only ever meet masked text, so that no match, count or quoted line can tell anything about a secret.
"""

from collections.abc import Iterable
from itertools import starmap

from copilot.errors import Refusal
from copilot.masking.masker import PLACEHOLDER, Masker
from copilot.patch import notebook
from copilot.patch.document import Document
from copilot.patch.hunks import apply_hunks
from copilot.patch.notebook_edit import EMPTY_NOTEBOOK, with_cells
from copilot.patch.operations import Hunk, Limits, PatchError, Replacement
from copilot.patch.replace import Replaced, name_marks, replace, replace_if_found
from copilot.patch.slips import is_prose, is_table, refuse_line_numbers
from copilot.text import bare_lines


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
        self._limits = Limits(PLACEHOLDER, frozenset(spared), is_table(path), is_prose(path), name_marks(path))

    def edited(self, edit: list[Hunk] | Replacement, *, verbatim: bool = False) -> str:
        try:
            if isinstance(edit, Replacement):
                return replace(self.text, self._quoting_masked(edit), self._limits).text
            return apply_hunks(self.text, self._hunks_quoting_masked(edit), self._limits, verbatim=verbatim)
        except PatchError as error:
            if self._document.is_guessed:
                raise PatchError(f"{error} (Read as {self._document.encoding}, which is a guess.)") from None
            raise

    def replaced_if_found(self, edit: Replacement) -> Replaced | None:
        return replace_if_found(self.text, self._quoting_masked(edit), self._limits)

    def _quoting_masked(self, edit: Replacement) -> Replacement:
        """The model may have read a value in the clear before the masker learnt from another file that it is secret."""
        return edit._replace(old=self._masker.as_masked_in(edit.old, self._real))

    def _hunks_quoting_masked(self, hunks: list[Hunk]) -> list[Hunk]:
        quoted = [line.removesuffix("\n") for hunk in hunks for line in hunk.side("-")]
        masked = iter(self._masker.as_masked_in("\n".join(quoted), self._real).split("\n"))

        def as_masked(sign: str, line: str) -> tuple[str, str]:
            return sign, line if sign == "+" else next(masked) + ("\n" if line.endswith("\n") else "")

        return [hunk._replace(lines=list(starmap(as_masked, hunk.lines))) for hunk in hunks]

    def to_bytes(self, text: str, earlier_texts: Iterable[str] = ()) -> bytes:
        """The file, changed to read as `text`. Placeholders may also stand for secrets in its `earlier_texts`."""
        try:
            real = self._masker.unmask_file(text, [self._real, *earlier_texts])
        except Refusal as refusal:
            raise PatchError(str(refusal)) from None
        whole = with_cells(self._document.text, real) if self._is_cells else real
        data = self._document.with_text(whole)
        if real != text and Document(data).text != whole:  # no rule would know a secret that is misread
            raise PatchError("after this edit the file would be read in another encoding, and it holds a secret.")
        return data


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


def real_texts(path: str, data: bytes) -> list[str]:
    """The ways that a file reads, not masked."""
    try:
        text = Document(data).text
    except PatchError:
        return []
    return [notebook.as_cells(text), text] if notebook.is_notebook(path) else [text]
