"""Which visible files differ between two states of a repository."""

import os
import stat

from copilot.named_tuple import NamedTuple
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.git.hiding import DeletedRules, is_visible
from copilot.workspace.git.status import status
from copilot.workspace.git.versions import SUBMODULE, Version, stored_version


class Pair(NamedTuple):
    """One file, before and after. Its two paths differ if it was renamed."""

    old: Version | None
    new: Version | None

    @property
    def path(self) -> str:
        version = self.new or self.old
        assert version
        return version.path


class Comparison(NamedTuple):
    pairs: list[Pair]
    hidden: int  # files that differ too


def between_commits(checkout: Checkout, old: str, new: str) -> Comparison:
    return _visible(checkout, _pairs(checkout, "diff-tree", "-r", old, new), old, new)


def with_index(checkout: Checkout, old: str) -> Comparison:
    return _visible(checkout, _pairs(checkout, "diff-index", "--cached", "--ita-invisible-in-index", old), old)


def with_working_tree(checkout: Checkout, old: str) -> Comparison:
    """New files are included, and so are edits that are held in memory."""
    state = status(checkout)
    # diff-index also lists a file that was only touched. Status does not, but it knows nothing of older commits.
    really_changed = {*state.changed, *(pair.path for pair in _pairs(checkout, "diff-index", "--cached", old))}
    pairs = {
        pair.path: pair
        for pair in _pairs(checkout, "diff-index", old)
        if any(version and version.path in really_changed for version in pair)
    }
    # The index has no content for a file that was added with `-N`, so added files are read from disk too.
    added = [path for path, (before, after) in pairs.items() if after and not before and after.mode != SUBMODULE]
    for path in [*state.new, *set(added).intersection(state.changed)]:
        if after := _on_disk(checkout, path):
            pairs[path] = Pair(pairs[path].old if path in pairs else None, after)
    for path in checkout.workspace.staged:
        if not checkout.path or (path + "/").startswith(checkout.path + "/"):
            before = pairs[path].old if path in pairs else stored_version(checkout, old, checkout.name_of(path))
            pairs[path] = Pair(before, _on_disk(checkout, path))
    return _visible(checkout, [pair for pair in pairs.values() if pair.old or pair.new], old)


def _on_disk(checkout: Checkout, path: str) -> Version | None:
    if change := checkout.workspace.staged.get(path):
        return Version(path, change.after.mode, None) if change.after else None
    try:
        mode = os.lstat(checkout.workspace.root / path).st_mode
    except OSError:
        return None
    return Version(path, SUBMODULE if stat.S_ISDIR(mode) else mode, None)


def _pairs(checkout: Checkout, command: str, *arguments: str) -> list[Pair]:
    output = checkout.run(command, "--raw", "-z", "--no-abbrev", "--find-renames", *arguments, *checkout.pathspec)
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    pairs = []
    for facts in fields:
        old_mode, new_mode, old_id, new_id, kind = facts.removeprefix(":").split()
        old_path = checkout.path_of(next(fields))
        new_path = checkout.path_of(next(fields)) if kind.startswith("R") else old_path
        old, new = _version(old_path, old_mode, old_id), _version(new_path, new_mode, new_id)
        if kind == "U":  # in conflict, so the index has no one version of it
            new = _on_disk(checkout, new_path)
        if old or new:
            pairs.append(Pair(old, new))
    return pairs


def _version(path: str, mode: str, object_id: str) -> Version | None:
    """Git writes zeros for the mode of a file that is absent, and for the id of one that it has not stored."""
    return Version(path, int(mode, 8), object_id if int(object_id, 16) else None) if int(mode, 8) else None


def _visible(checkout: Checkout, pairs: list[Pair], *commits: str) -> Comparison:
    deleted_rules = [DeletedRules(checkout, commit) for commit in commits]

    def is_shown(version: Version | None) -> bool:
        return (
            version is not None
            and is_visible(checkout.workspace, version.path, folder=version.mode == SUBMODULE)
            and not any(rules.hide(version.path) for rules in deleted_rules)
        )

    # A file that moved to a hidden path is hidden whole. One that came from a hidden path is simply new.
    shown = [Pair(old if is_shown(old) else None, new) for old, new in pairs if is_shown(new or old)]
    return Comparison(sorted(shown, key=lambda pair: pair.path), len(pairs) - len(shown))
