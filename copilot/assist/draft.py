"""A model's edits, tried in memory and then put as one patch, so that the user sees none that cannot work."""

from copilot.errors import Refusal
from copilot.patch.diff import unified
from copilot.text import bare_lines
from copilot.workspace.changes.parsing_check import broken_by
from copilot.workspace.files import Workspace
from copilot.workspace.shown import current


class Draft:
    """All its texts are masked. Its methods raise `Refusal` with words for the model."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._before: dict[str, str | None] = {}  # None: there is no such file
        self.texts: dict[str, str] = {}

    def open(self, given: str, *, may_be_new: bool = False) -> str:
        """Put a file among `texts`, as empty if it is new, and return its resolved path."""
        path = self._workspace.resolve(given, writing=True)
        if path not in self.texts:
            is_new = may_be_new and not self._workspace.exists(path)
            self._before[path] = None if is_new else current(self._workspace, path).text
            self.texts[path] = self._before[path] or ""
        return path

    def patch(self) -> str:
        lines = [line for path in self.texts for line in self._section(path)]
        if not lines:
            raise Refusal("That changes nothing. The new code must differ from the old.")
        return "".join(["*** Begin Patch\n", *lines, "*** End Patch\n"])

    def _section(self, path: str) -> list[str]:
        before, after = self._before[path], self.texts[path]
        old, new = ([line + "\n" for line in bare_lines(text)] for text in (before or "", after))
        if list(filter(str.strip, old)) == list(filter(str.strip, new)):
            return []
        if fault := broken_by(path, before or "", after):
            raise Refusal(f"After that, {path} would not parse: {fault}")
        if before is None:
            return [f"*** Add File: {path}\n", *("+" + line for line in new)]
        return [f"*** Update File: {path}\n", *unified(old, new)]
