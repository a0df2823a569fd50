"""Which of the paths that git names the model may see."""

import os
import posixpath
from functools import cache

from copilot.workspace.files import Workspace
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.visibility.ignore_files import GIT, LAYER_BY_NAME
from copilot.workspace.visibility.rules import FILE, FOLDER, Rules, compiled


def is_visible(workspace: Workspace, path: str, *, folder: bool = False) -> bool:
    """Today's rules decide for every revision. A crafted tree may hold any name, `..` too."""
    found = None if ".." in path.split("/") else workspace.visibility.locate(path)
    return found is not None and not found[0].hidden_by(found[1], folder=folder)


class DeletedRules:
    """A folder that was deleted took its `.copilotignore` along. What that file hid in a commit stays hidden."""

    def __init__(self, checkout: Checkout, commit: str) -> None:
        self._checkout, self._commit = checkout, commit
        self._rules_in = cache(self._load)

    def hide(self, path: str) -> bool:
        name = self._checkout.name_of(path)
        marked = [posixpath.basename(name) + FILE]  # the file and the folders round it, as seen from `name`
        while "/" in name and not self._checkout.workspace.is_folder(path := posixpath.dirname(path)):
            name = posixpath.dirname(name)
            if any((rule := rules.match(entry)) and rule.hides for rules in self._rules_in(name) for entry in marked):
                return True
            folder = posixpath.basename(name)
            marked = [folder + FOLDER, *(f"{folder}/{entry}" for entry in marked)]
        return False

    def _load(self, folder: str) -> list[Rules]:
        names = [f"{folder}/{name}" for name, layer in LAYER_BY_NAME.items() if layer != GIT]
        entries = os.fsdecode(self._checkout.run("ls-tree", "-z", self._commit, "--", *names)).split("\0")[:-1]
        found = (compiled(self._checkout.blob(entry.split()[2]), folder) for entry in entries)
        return [rules for rules in found if rules]
