"""A renaming. Small models miss uses, so the schema lists each line with the name, and the model writes each anew."""

import re

from copilot.assist.draft import Draft
from copilot.assist.replies import SOME_TEXT, TEXT, record
from copilot.cancel import CancelToken
from copilot.events import Json
from copilot.text import bare_lines, tagged
from copilot.workspace.files import Workspace
from copilot.workspace.search.hits import Search
from copilot.workspace.search.pattern import Pattern, Reading, as_text
from copilot.workspace.search.scope import Scope

_MAX_CHARS = 1500  # of all the lines; the reply holds them twice


class RenameForm:
    hint = (
        'Reply in JSON. For each line above, give the "current_code", and the "updated_code" with the new name. '
        "Leave the name as it is where it means something else."
    )

    def __init__(self, lines: dict[str, list[str]]) -> None:
        """`lines` are by path, and without indentation."""
        self._paths = list(lines)
        self.shown = "\n\n".join(tagged("lines", "\n".join(found), path=path) for path, found in lines.items())
        distinct = dict.fromkeys(line for found in lines.values() for line in found)
        edits = [record({"current_code": TEXT | {"enum": [line]}, "updated_code": SOME_TEXT}) for line in distinct]
        self.schema = record({str(number): edit for number, edit in enumerate(edits, 1)})

    def fill(self, draft: Draft, reply: Json) -> None:
        edits = (reply[number] for number in self.schema["properties"])
        renamed = {edit["current_code"]: edit["updated_code"].strip() for edit in edits}
        for given in self._paths:
            path = draft.open(given)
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
        if size > _MAX_CHARS:
            return {}
    return found
