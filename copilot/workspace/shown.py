"""A file's bytes as the model reads them. Reads, searches and git's views share this, so their line numbers agree."""

from copilot.encoding import decode, guessed_encoding
from copilot.masking.masker import Masker
from copilot.named_tuple import NamedTuple
from copilot.patch.notebook import as_cells, is_notebook
from copilot.text import with_lf
from copilot.workspace.files import Workspace


class Shown(NamedTuple):
    text: str  # masked, with LF line endings
    guess: str | None = None  # the encoding, where that is only a guess

    @property
    def notes(self) -> list[str]:
        """What must be said wherever the text is used."""
        return [f"[Not UTF-8: read as {self.guess}, which is a guess.]"] if self.guess else []


def current(workspace: Workspace, path: str) -> Shown:
    """The file at a resolved path, as an editor's unsaved buffer has it if there is one."""
    text, guess = workspace.read_unmasked(path)
    return from_text(workspace.masker, path, text)._replace(guess=guess)


def from_bytes(masker: Masker, path: str, data: bytes) -> Shown | None:
    """None if `data` is binary."""
    text = decode(data)
    return None if text is None else from_text(masker, path, text)._replace(guess=guessed_encoding(data))


def from_text(masker: Masker, path: str, text: str) -> Shown:
    return Shown(with_lf(masker.mask(as_cells(text) if is_notebook(path) else text)))
