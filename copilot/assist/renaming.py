"""A renaming. Small models miss uses, so the schema lists each line with the name, and the model writes each anew."""

import re

from copilot.assist.draft import Draft
from copilot.assist.replies import SOME_TEXT, TEXT, record
from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.events import Json
from copilot.text import bare_lines, tagged
from copilot.workspace.files import Workspace
from copilot.workspace.search.hits import Search
from copilot.workspace.search.pattern import Pattern, Reading, as_text
from copilot.workspace.search.scope import Scope

_MAX_CHARS = 1500  # of all the lines; the reply holds them twice
_SLACK_CHARS = 60  # by which a line may grow
_WORD = re.compile(r"\w+")


class RenameForm:
    hint = (
        'Reply in JSON. For each line above, give the "current_code", and the "updated_code" with the new name. '
        "Leave the name as it is where it means something else."
    )

    def __init__(self, lines: dict[str, list[str]]) -> None:
        """`lines` are by path, and without indentation."""
        self._paths = list(lines)
        listings = (tagged("lines", "\n".join(map(_plain, found)), path=path) for path, found in lines.items())
        self.shown = "\n\n".join(listings)
        distinct = dict.fromkeys(_plain(line) for found in lines.values() for line in found)
        self.schema = record({str(number): _edit_schema(line) for number, line in enumerate(distinct, 1)})

    def fill(self, draft: Draft, reply: Json) -> None:
        edits = (reply[number] for number in self.schema["properties"])
        renamed = {edit["current_code"]: edit["updated_code"] for edit in edits}
        for given in self._paths:
            path = draft.open(given)
            lines = (_with_words_of(renamed.get(_plain(line), line), line) for line in bare_lines(draft.texts[path]))
            draft.texts[path] = "\n".join([*lines, ""])


def _edit_schema(line: str) -> Json:
    updated = SOME_TEXT | {"maxLength": len(line) + _SLACK_CHARS}
    return record({"current_code": TEXT | {"enum": [line]}, "updated_code": updated})


def _plain(line: str) -> str:
    """`line` with nothing that JSON escapes, since a small model trips over that."""
    return line.strip().replace('"', "'").replace("\\", "/")


def _with_words_of(written: str, line: str) -> str:
    """`line` with its own punctuation, and the words that the model wrote."""
    words = _WORD.findall(written)
    if len(words) != len(_WORD.findall(line)):
        raise Refusal(f"That changes more than a name in: {line.strip()}")
    remaining = iter(words)
    return _WORD.sub(lambda _: next(remaining), line)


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
        if size > _MAX_CHARS:
            return {}
    return found
