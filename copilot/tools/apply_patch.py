"""The tool that edits. It only stages: a result holds once the gate has written the change.

Most turns edit nothing, so the matcher is imported by the first call.
"""

from typing import TYPE_CHECKING, Any

from copilot.encoding import guessed_encoding
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.text import counted, weight_of
from copilot.tools.tool import Context, FlatTool, Parameter, Result

if TYPE_CHECKING:
    from copilot.patch.operations import Replacement
    from copilot.workspace.disk import Change

_SUMMARY_FILES = 20
_NAMED_UNREAD = 5


class _Arguments(NamedTuple):
    path: str = ""
    old_text: str = ""
    new_text: str | None = None
    replace_all: bool | None = None  # unless it is given, true with a glob and false with a path
    whole_word: bool = False
    glob: str = ""
    patch: str = ""


def apply_patch(context: Context, **arguments: Any) -> Result:
    from copilot.patch.operations import Operation, Replacement, Verb
    from copilot.patch.parse import parse
    from copilot.workspace.changes.staging import stage

    path, old_text, new_text, replace_all, whole_word, glob, patch = _Arguments(**arguments)
    if patch.strip():
        if old_text or new_text or glob:
            raise Refusal("give either patch, or path or glob with old_text and new_text, but not both.")
        has_no_header = path and patch.lstrip("\n").startswith("@@")
        operations = parse(f"*** Update File: {path}\n{patch}" if has_no_header else patch)
        return _result(context, stage(context.workspace, operations))
    if not (path or glob):
        raise Refusal("give path, old_text and new_text, or a patch.")
    if new_text is None:
        raise Refusal('new_text is required. To delete old_text, pass "".')
    edit = Replacement(old_text, new_text, bool(glob) if replace_all is None else replace_all, whole_word)
    if glob:
        return _across_files(context, glob, path, edit)
    return _result(context, stage(context.workspace, [Operation(Verb.UPDATE if old_text else Verb.ADD, path, edit)]))


def _result(context: Context, changes: "list[Change]") -> Result:
    from copilot.workspace.changes.diffs import summary

    lines = summary(changes, context.workspace.masker.mask).split("\n")
    return _listing(context, changes, [], lines)


def _across_files(context: Context, glob: str, path: str, edit: "Replacement") -> Result:
    from copilot.workspace.changes.across_files import stage_across_files
    from copilot.workspace.changes.diffs import by_file, syntax_warnings
    from copilot.workspace.globs import Glob

    workspace = context.workspace
    if not edit.old:
        raise Refusal("glob needs an old_text to replace. To create a file, give path.")
    folder = workspace.resolve(path) if path else ""
    if not workspace.is_folder(folder):
        raise Refusal("give path for one file or glob for many. With both, path must be a folder.")
    changes, places, unread = stage_across_files(workspace, Glob(glob, workspace, folder), edit, context.cancel)
    opening = [f"Replaced {counted(sum(places.values()), 'place')} in {counted(len(places), 'file')}."]
    if unread:
        names = ", ".join(unread[:_NAMED_UNREAD]) + (", …" if unread[_NAMED_UNREAD:] else "")
        opening.append(f"Not searched, as too large or unreadable: {names}")
    warnings = [f"Warning: {warning}" for warning in syntax_warnings(by_file(changes), workspace.masker.mask)]
    return _listing(context, changes, opening, warnings + [_count_line(change, places) for change in changes])


def _count_line(change: "Change", places: dict[str, int]) -> str:
    guess = guessed_encoding(change.before.data) if change.before else None
    return f"{change.path}: {places[change.path]:,}" + (f" (read as {guess}, which is a guess)" if guess else "")


def _listing(context: Context, changes: "list[Change]", opening: list[str], lines: list[str]) -> Result:
    """As many of `lines` as fit, for the model and for a person."""

    def first(count: int) -> str:
        left_out = [f"[{counted(len(lines) - count, 'more line')} left out]"] if lines[count:] else []
        return "\n".join(opening + lines[:count] + left_out)

    room, fitting = context.budget - weight_of(first(0)), 0
    while fitting < len(lines) and (room := room - weight_of(lines[fitting]) - 1) > 0:
        fitting += 1
    return Result(first(fitting), first(_SUMMARY_FILES), tuple(change.path for change in changes))


_PARAMETERS = {
    "path": Parameter("string", "The file to edit or create", ("file_path", "file", "filename", "target_file")),
    "old_text": Parameter(
        "string", "Exact text, without line numbers. Empty creates the file", ("old_string", "old_str", "old", "search")
    ),
    "new_text": Parameter(
        "string", "What it becomes, in full", ("new_string", "new_str", "new", "replace", "content", "file_text")
    ),
    "replace_all": Parameter("boolean", "Replace every match", ("all",)),
    "glob": Parameter("string", "In place of path: replace in all such files, as in *.py", ("include",)),
    "whole_word": Parameter("boolean", "Spare longer names, for a rename", ("whole_words", "word")),
    "patch": Parameter("string", "Alone: a git diff, to edit, add, delete or rename many files", ("diff", "input")),
}

REPLACING_TOOL = FlatTool(
    "Edit a file: old_text, which must be found once, becomes new_text. "
    'Example: {"path": "app.py", "old_text": "x = 1", "new_text": "x = 2"}. '
    "Notebooks are edited as they read.",
    _PARAMETERS,
    (),
    apply_patch,
)

# OpenAI trains its models on this form.
ENVELOPE_TOOL = FlatTool(
    "Edit files, all or nothing. Pass patch, with enough context lines to be unique:\n"
    "*** Begin Patch\n*** Update File: app.py\n@@ def main():\n     setup()\n-    old()\n+    new()\n"
    "*** Add File: new.py\n+text\n*** Delete File: old.py\n*** End Patch\n"
    "`*** Move to: PATH` after Update File renames. Or replace old_text, found once, by new_text.",
    {"patch": _PARAMETERS["patch"]._replace(description="The envelope, or a git diff. Pass it alone")}
    | {name: parameter for name, parameter in _PARAMETERS.items() if name != "patch"},
    (),
    apply_patch,
)
