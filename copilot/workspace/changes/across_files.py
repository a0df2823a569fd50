"""One replacement in every file that a glob fits."""

import re

from copilot.cancel import CancelToken
from copilot.encoding import detect
from copilot.errors import Refusal
from copilot.masking.masker import PLACEHOLDER
from copilot.named_tuple import NamedTuple
from copilot.patch.operations import Replacement
from copilot.patch.replace import Replaced
from copilot.patch.spelling import plain
from copilot.text import counted
from copilot.workspace.changes.editing import Editable
from copilot.workspace.changes.staging import all_or_nothing, errors_naming, stage_text
from copilot.workspace.disk import Change
from copilot.workspace.files import Workspace
from copilot.workspace.globs import Glob


class Replacements(NamedTuple):
    changes: list[Change]
    places: dict[str, int]  # by path
    unread: list[str]  # files that are too large or not readable, and may hold more


def stage_across_files(workspace: Workspace, glob: Glob, edit: Replacement, cancel: CancelToken) -> Replacements:
    """Stage the replacement in all files that hold its text or, refusing, in none."""
    paths = list(glob.files())
    if not paths:
        raise glob.fits_nothing()
    word = _telling_word(edit.old)
    places, unread = {}, []
    with all_or_nothing(workspace) as changes:
        for path in paths:
            cancel.raise_if_cancelled()
            try:
                data = workspace.read_bytes(path)
                editable = Editable(path, data, workspace.masker) if _may_hold(data, word) else None
            except (OSError, Refusal):
                unread.append(path)
                continue
            if editable and (replaced := _staged(workspace, path, editable, edit)):
                places[path] = replaced.places
        if not places:
            searched = counted(len(paths) - len(unread), "file")
            how = " as a whole word" if edit.whole_word else ""
            gap = f" {counted(len(unread), 'more file')} could not be read, such as {unread[0]}." if unread else ""
            raise Refusal(f"old_text is not found{how} in the {searched} that the glob fits.{gap} Try grep.")
    return Replacements(changes, places, unread)


def _telling_word(old_text: str) -> str:
    """A word that any match holds just as it is, whatever else the matcher forgives or the masker hides."""
    words = re.findall(r"[A-Za-z0-9_]+", plain(PLACEHOLDER.sub(" ", old_text)))
    return max(words, key=len, default="")


def _may_hold(data: bytes, word: str) -> bool:
    """A quick look, so that most files need be neither decoded nor masked. Binary files hold no text."""
    return detect(data) is not None if b"\0" in data else word.encode() in data  # UTF-16 and UTF-32 have zero bytes


def _staged(workspace: Workspace, path: str, editable: Editable, edit: Replacement) -> Replaced | None:
    with errors_naming(path):
        replaced = editable.replaced_if_found(edit)
        if replaced:
            workspace.resolve(workspace.absolute(path), writing=True)  # this refuses a file that is only for reading
            stage_text(workspace, path, editable, replaced.text)
        return replaced
