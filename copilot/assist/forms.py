"""The form that a small model fills in to make a change. Each new line of the change is one that it wrote."""

from collections.abc import Iterable
from typing import Any, Protocol

from copilot.assist.draft import Draft
from copilot.assist.replies import SOME_TEXT, TEXT, record
from copilot.errors import Refusal
from copilot.events import Json
from copilot.patch.diff import changed_spans
from copilot.patch.operations import NO_LIMITS, PatchError, Replacement
from copilot.patch.replace import replace, replace_if_found
from copilot.workspace.syntax import definitions, language_of

_MAX_EDITS = 4


class Form(Protocol):
    hint: str

    @property
    def schema(self) -> Json | None:
        """None if the reply is free text."""

    def fill(self, draft: Draft, reply: Any) -> None:
        """Make the edits of a reply that fits the schema, or raise `Refusal`."""


class EditForm:
    """Old code and new."""

    hint = (
        'Reply in JSON. "plan": one sentence, in plain words, on what must change and how. "edits": each has the '
        '"path", the "current_code" copied exactly, and the "updated_code" that replaces it.'
    )

    def __init__(self, paths: Iterable[str], *, renames: bool = False) -> None:
        """The model must choose among `paths`, if there are any, or it makes up others."""
        self._paths = list(dict.fromkeys(paths))
        self._renames = renames
        self._quotation = TEXT

    @property
    def schema(self) -> Json:
        path = TEXT | {"enum": self._paths} if self._paths else TEXT
        edit = record({"path": path, "current_code": self._quotation, "updated_code": TEXT})
        edits = {"type": "array", "items": edit, "minItems": 1, "maxItems": _MAX_EDITS}
        return record({"plan": TEXT, "edits": edits})

    def fill(self, draft: Draft, reply: Json) -> None:
        edits = [(edit["path"], edit["current_code"], edit["updated_code"].strip("\n")) for edit in reply["edits"]]
        for given, old, new in dict.fromkeys(edits):  # a small model may write one edit again and again
            path = draft.open(given, may_be_new=not old.strip())
            text = draft.texts[path]
            if old.strip():
                draft.texts[path] = _edited(path, text, old.strip("\n"), new)
                if not self._renames:
                    _refuse_displacement(path, text, draft.texts[path])
            elif _may_append(path, text, new):
                draft.texts[path] = f"{text}\n{new}\n" if text else f"{new}\n"
            else:
                self._quotation = SOME_TEXT  # told so in words, it sends the same again
                raise Refusal('"current_code" is empty. Copy into it the lines that change.')


def _defined(path: str, text: str) -> set[str]:
    return {definition.full_name for definition in definitions(path, text)}


def _may_append(path: str, text: str, new: str) -> bool:
    """Only a new definition can go at the end of code. With anything else, the model has failed to quote."""
    added = _defined(path, new)
    return not (text and language_of(path)) or bool(added and not added & _defined(path, text))


def _edited(path: str, text: str, old: str, new: str) -> str:
    if old == new:
        return text
    # A long quotation often has a slip, such as a lost blank line or joined lines, in a part that does not change.
    edit = Replacement(old, new)
    try:
        return (replace_if_found(text, edit, NO_LIMITS) or replace(text, _narrowed(edit))).text
    except PatchError as error:
        raise Refusal(f"{path}: {error}") from None


def _refuse_displacement(path: str, text: str, edited: str) -> None:
    """A small model may quote a function only to say where a new one goes."""
    before, after = _defined(path, text), _defined(path, edited)
    if before - after and after - before:
        raise Refusal(f'That deletes {min(before - after)}. To add a function, leave "current_code" empty.')


def _narrowed(edit: Replacement) -> Replacement:
    """`edit` without the lines at either end that stay, but for one that an insertion needs to find its place."""
    old, new = edit.old.split("\n"), edit.new.split("\n")
    spans = list(changed_spans(old, new))
    start, end = spans[0][0], spans[-1][1]
    while not "".join(old[start:end]).strip():
        start, end = (start, end + 1) if end < len(old) else (start - 1, end)
    return Replacement("\n".join(old[start:end]), "\n".join(new[start : len(new) - (len(old) - end)]))
