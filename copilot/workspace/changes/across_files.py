"""One replacement in every file that a glob fits."""

import re
from typing import NamedTuple

from copilot.cancel import CancelToken
from copilot.encoding import detect
from copilot.errors import Refusal
from copilot.patch.operations import Replacement
from copilot.patch.replace import replace_if_found
from copilot.patch.spelling import plain
from copilot.text import counted
from copilot.workspace.changes.editing import PLACEHOLDER, Editable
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
            if editable and (count := _replace_in(workspace, path, editable, edit)):
                places[path] = count
        if not places:
            searched = counted(len(paths) - len(unread), "file")
            hint = " as a whole word" if edit.whole_word else ""
            raise Refusal(f"old_text is not found{hint} in the {searched} that the glob fits. Look for it with grep.")
    return Replacements(changes, places, unread)


def _telling_word(old_text: str) -> str:
    """A word that any match holds just as it is, whatever else the matcher forgives or the masker hides."""
    words = re.findall(r"[A-Za-z0-9_]+", plain(PLACEHOLDER.sub(" ", old_text)))
    return max(words, key=len, default="")


def _may_hold(data: bytes, word: str) -> bool:
    """A quick look, so that most files need be neither decoded nor masked. Binary files hold no text."""
    return detect(data) is not None if b"\0" in data else word.encode() in data  # UTF-16 and UTF-32 have zero bytes


def _replace_in(workspace: Workspace, path: str, editable: Editable, edit: Replacement) -> int:
    with errors_naming(path):
        if not (replaced := replace_if_found(editable.text, edit, editable.limits)):
            return 0
        stage_text(workspace, workspace.resolve(workspace.absolute(path), writing=True), editable, replaced.text)
        return replaced.places
