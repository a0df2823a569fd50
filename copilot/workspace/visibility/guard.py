"""Keeping the model from lifting the rules that hide files from it."""

import os
from pathlib import PurePath
from typing import TYPE_CHECKING

from copilot.errors import Refusal
from copilot.workspace.disk import Change
from copilot.workspace.git.layout import names_commit
from copilot.workspace.visibility.area import VENDOR_FOLDERS
from copilot.workspace.visibility.ignore_files import GIT, LAYER_BY_NAME, PROJECT
from copilot.workspace.visibility.rules import FILE, FOLDER, compiled, loosens

if TYPE_CHECKING:
    from copilot.workspace.files import Workspace


def refuse_own_rules(workspace: "Workspace", given: str, path: str) -> None:
    """Refuses a write to a `.copilotignore` under any name. `Workspace.resolve(writing=True)` calls this."""
    layer = workspace.visibility.rule_files.get(os.path.realpath(workspace.root / path), GIT)
    if layer >= PROJECT or ".copilotignore" in f"{given}/{path}".casefold().split("/"):
        raise Refusal(f"{given} holds .copilotignore rules, which only the user can change.")


def loosens_rules(workspace: "Workspace", change: Change) -> bool:
    """Whether `change` could show the model something that is hidden now."""
    visibility, file = workspace.visibility, str(workspace.root / change.path)
    visibility.hidden_by(change.path)  # this reads the rules on the way there, if nothing has yet
    if _makes_repository(workspace, change) or file in _git_settings_files(workspace):
        return True
    is_rules = file in visibility.rule_files or PurePath(change.path).name.casefold() in LAYER_BY_NAME
    if any(node and node.is_link for node in (change.before, change.after)):
        target = os.path.join(os.path.realpath(file), "")
        leads_to_rules = (f"{rules}/".startswith(target) for rules in [*visibility.rule_files])
        return is_rules or any(leads_to_rules)
    if not is_rules:
        return False
    before, after = (node.data if node else b"" for node in (change.before, change.after))
    replaces_unknown_rules = change.before is None and _is_left_out(workspace, change.path)
    return replaces_unknown_rules or loosens(before, after) or _opens_vendor_folder(workspace, change.path, after)


def _makes_repository(workspace: "Workspace", change: Change) -> bool:
    """Whether `change` helps to make a git directory. An outer `.gitignore` stops at a repository."""
    *folders, name = PurePath(change.path.casefold()).parts
    if ".git" in (*folders, name):
        return True
    if name == "head" and change.after and (change.after.is_link or names_commit(os.fsdecode(change.after.data[:99]))):
        return True
    folder = workspace.root
    for part in PurePath(change.path).parts:
        if part.casefold() in ("commondir", "objects", "refs") and os.path.isfile(folder / "HEAD"):
            return True
        folder /= part
    return False


def _git_settings_files(workspace: "Workspace") -> set[str]:
    """These say where the global excludes are. The project holds some if it is a home folder, or includes its own."""
    repositories = list(workspace.visibility.ignore_files.repositories.values())
    return {os.path.realpath(file) for repository in repositories for file in repository.settings.files}


def _is_left_out(workspace: "Workspace", path: str) -> bool:
    """Whether a sparse checkout keeps `path` off the disk, so that its rules come from the index."""
    from_top = workspace.visibility.prefix + path
    return any(
        from_top.startswith(folder) and repository.is_sparse and repository.may_track(from_top[len(folder) :])
        for folder, repository in list(workspace.visibility.ignore_files.repositories.items())
    )


def _opens_vendor_folder(workspace: "Workspace", path: str, content: bytes) -> bool:
    """Whether new rules make a dependency of a folder with hidden files in it, where git's rules would then lapse."""
    rules, above = compiled(content, path), os.path.dirname(path)
    if not rules or LAYER_BY_NAME.get(PurePath(path).name.casefold(), GIT) != GIT:
        return False
    endings = tuple(f"/{name}" for name in VENDOR_FOLDERS)
    for vendor in workspace.folders(""):
        if not f"/{vendor}".endswith(endings) or workspace.visibility.hidden_by(f"{vendor}/\1"):
            continue
        inner = [folder for folder in (vendor, *map(str, PurePath(vendor).parents)) if folder.startswith(above)]
        marked = [os.path.relpath(folder, above or ".") + FOLDER for folder in inner if folder != "."]
        marked.append(os.path.relpath(f"{vendor}/\1", above or ".") + FILE)
        is_ignored = any(rule and rule.hides for rule in map(rules.match, marked))
        if is_ignored and any(workspace.listing(folder).hidden for folder in workspace.folders(vendor)):
            return True
    return False
