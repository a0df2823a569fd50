"""The forms that a small model fills in to make a change. Each new line of the change is one that it wrote."""

import json
import re
from collections.abc import Collection, Iterable
from typing import Protocol

from copilot.assist.draft import Draft
from copilot.assist.replies import TEXT, record
from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.events import Json
from copilot.patch.diff import changed_spans
from copilot.patch.operations import NO_LIMITS, PatchError, Replacement
from copilot.patch.replace import replace, replace_if_found
from copilot.text import bare_lines
from copilot.workspace.files import Workspace
from copilot.workspace.search.hits import Search
from copilot.workspace.search.pattern import Pattern, Reading, as_text
from copilot.workspace.search.scope import Scope
from copilot.workspace.syntax import definitions, language_of

_MAX_ITEMS = 4
_MAX_RENAMED_CHARS = 2000  # the reply holds them twice


class Form(Protocol):
    hint: str
    schema: Json

    def fill(self, draft: Draft, reply: Json) -> None:
        """Make the edits of a reply that fits the schema, or raise `Refusal`."""


def _planned(name: str, item: Json) -> Json:
    """A sentence of thought, and then a short list."""
    return record({"plan": TEXT, name: {"type": "array", "items": item, "minItems": 1, "maxItems": _MAX_ITEMS}})


class RewriteForm:
    """Short files, written anew. A small model does this better than it quotes."""

    hint = (
        'Reply in JSON. "plan": one sentence on what must change and how. "files": only those that change, each with '
        'its "path" and the whole "updated_file", from its first line to its last.'
    )
    schema = _planned("files", record({"path": TEXT, "updated_file": TEXT}))

    def __init__(self, shown_whole: Collection[str]) -> None:
        self._shown_whole = shown_whole

    def fill(self, draft: Draft, reply: Json) -> None:
        for given, text in {file["path"]: file["updated_file"] for file in reply["files"]}.items():
            path = draft.open(given, may_be_new=True)
            before, after = draft.texts[path], text.strip("\n") + "\n"
            if before and path not in self._shown_whole:
                raise Refusal(f"You have not seen all of {path}.")
            if _is_abridged(path, before, after):  # to delete, the model must quote what is to go
                raise Refusal(f"That leaves out a part of {path}.")
            draft.texts[path] = after


def _is_abridged(path: str, before: str, after: str) -> bool:
    old, new = ([line for line in bare_lines(text) if line.strip()] for text in (before, after))
    return len(new) < len(old) or bool(_defined(path, before) - _defined(path, after))


def _defined(path: str, text: str) -> set[str]:
    return {definition.full_name for definition in definitions(path, text)}


class EditForm:
    """Old lines and new ones, for files of any size."""

    hint = (
        'Reply in JSON. "plan": one sentence on what must change and how. "edits": each has the "path", the "old" '
        'lines that change, copied exactly, and the "new" lines that replace them.'
    )

    def __init__(self, paths: Iterable[str]) -> None:
        """The model must choose among `paths`, if there are any, or it makes up others."""
        choices = list(dict.fromkeys(paths))
        path = TEXT | {"enum": choices} if choices else TEXT
        self.schema = _planned("edits", record({"path": path, "old": TEXT, "new": TEXT}))

    def fill(self, draft: Draft, reply: Json) -> None:
        # A small model may write the same edit again and again.
        for given, old, new in dict.fromkeys((edit["path"], edit["old"], edit["new"]) for edit in reply["edits"]):
            path = draft.open(given, may_be_new=not old.strip())
            try:
                draft.texts[path] = _edited(path, draft.texts[path], old.strip("\n"), new.strip("\n"))
            except PatchError as error:
                raise Refusal(f"{path}: {error}") from None


def _edited(path: str, text: str, old: str, new: str) -> str:
    if not old.strip():
        return _appended(path, text, new) if text else f"{new}\n"
    if old == new:
        return text
    # A long quotation often has a slip, such as a lost blank line, in a part that does not change.
    edit = Replacement(old, new)
    edited = (replace_if_found(text, edit, NO_LIMITS) or replace(text, _narrowed(edit))).text
    before, after = _defined(path, text), _defined(path, edited)
    if before - after and after - before:  # it quoted a function only to say where a new one goes
        raise PatchError(f'that deletes {min(before - after)}. To add a function, leave "old" empty.')
    return edited


def _appended(path: str, text: str, new: str) -> str:
    """In code, only a new definition can go at the end. With anything else, the model has failed to quote."""
    added = _defined(path, new)
    if language_of(path) and (not added or added & _defined(path, text)):
        raise PatchError('"old" is empty. Copy into it the lines that change.')
    return f"{text}\n{new}\n"


def _narrowed(edit: Replacement) -> Replacement:
    """`edit` without the lines at either end that stay, but for one that an insertion needs to find its place."""
    old, new = edit.old.split("\n"), edit.new.split("\n")
    spans = list(changed_spans(old, new))
    start, end = spans[0][0], spans[-1][1]
    while not "".join(old[start:end]).strip():
        start, end = (start, end + 1) if end < len(old) else (start - 1, end)
    return Replacement("\n".join(old[start:end]), "\n".join(new[start : len(new) - (len(old) - end)]))


class RenameForm:
    """Every line that holds a name. Small models miss uses, but only the model can say which are the same thing."""

    def __init__(self, lines: dict[str, list[str]]) -> None:
        self._lines = lines  # by path, without indentation
        self.schema = record({path: record(dict.fromkeys(found, TEXT)) for path, found in lines.items()})
        blank = json.dumps({path: dict.fromkeys(found, "") for path, found in lines.items()}, ensure_ascii=False)
        self.hint = (
            f"{blank}\nFill in this JSON: for each line of code, the same line with the new name. "
            "Repeat a line unchanged if the name means something else there."
        )

    def fill(self, draft: Draft, reply: Json) -> None:
        for given, found in self._lines.items():
            path = draft.open(given)
            renamed = {old: reply[given][old].strip() for old in found}
            lines = bare_lines(draft.texts[path])
            for number, line in enumerate(lines):
                if new := renamed.get(line.strip()):
                    lines[number] = line.replace(line.strip(), new)
            draft.texts[path] = "\n".join([*lines, ""])


def lines_naming(workspace: Workspace, name: str, cancel: CancelToken) -> dict[str, list[str]]:
    """The distinct lines that hold an identifier, by path. Empty if they are more than a small model can rewrite."""
    search = Search(Scope(workspace, "", None, cancel), [Reading(Pattern(as_text(name)))])
    whole_name = re.compile(rf"\b{re.escape(name)}\b")
    found: dict[str, list[str]] = {}
    size = 0
    for file in search.run():
        if lines := [line.strip() for line in bare_lines(file.shown.text) if whole_name.search(line)]:
            found[file.path] = list(dict.fromkeys(lines))
            size += sum(map(len, [file.path, *found[file.path]]))
        if size > _MAX_RENAMED_CHARS:
            return {}
    return found
