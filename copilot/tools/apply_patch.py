from copilot.errors import Refusal
from copilot.tools.tool import Context, FlatTool, Result


def apply_patch(
    context: Context,
    path: str = "",
    old_text: str | None = None,
    new_text: str | None = None,
    replace_all: bool = False,
    patch: str = "",
) -> Result:
    """Stage an edit. The result holds only once the gate has written it."""
    # Most turns edit nothing, so they need not load the matcher.
    from copilot.patch.operations import Operation, Replacement
    from copilot.patch.parse import parse
    from copilot.workspace.changes.diffs import summary
    from copilot.workspace.changes.staging import stage

    if patch.strip():
        if old_text or new_text:
            raise Refusal("give either patch, or path with old_text and new_text, but not both.")
        operations = parse(f"*** Update File: {path}\n{patch}" if path and patch.startswith("@@") else patch)
    elif not path:
        raise Refusal("give path, old_text and new_text, or a patch.")
    elif new_text is None:
        raise Refusal('new_text is required. To delete old_text, pass "".')
    else:
        edit = Replacement(old_text or "", new_text, replace_all)
        operations = [Operation("update" if old_text else "add", path, edit)]
    changes = stage(context.workspace, operations)
    described = summary(changes, context.workspace.masker.mask)
    return Result(described, described, tuple(change.path for change in changes))


_PARAMETERS = {
    "path": "string",
    "old_text": "string",
    "new_text": "string",
    "replace_all": "boolean",
    "patch": "string",
}

REPLACING_TOOL = FlatTool(
    "Edit a file: old_text, copied exactly and found once (or set replace_all), becomes new_text. "
    "An empty old_text creates a file. "
    'Example: {"path": "app.py", "old_text": "x = 1", "new_text": "x = 2"}. '
    "To delete or rename files, pass only patch, a git diff.",
    _PARAMETERS,
    (),
    apply_patch,
)

# OpenAI trains its models on this form.
ENVELOPE_TOOL = REPLACING_TOOL._replace(
    description="Edit files, all or nothing. Pass patch, with enough context lines to be unique:\n"
    "*** Begin Patch\n*** Update File: app.py\n@@ def main():\n     setup()\n-    old()\n+    new()\n"
    "*** Add File: new.py\n+text\n*** Delete File: old.py\n*** End Patch\n"
    "`*** Move to: PATH` after Update File renames. "
    "Or pass path, old_text and new_text to replace exact text that is found once (or set replace_all)."
)
