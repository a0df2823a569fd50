"""The layers of rules, applied below one root. Paths here start at the top, and have no links to follow."""

import os
from collections.abc import Collection
from pathlib import Path

from copilot.folders import cache_dir, config_dir, state_dir
from copilot.named_tuple import NamedTuple
from copilot.workspace.git.layout import is_git_folder, is_working_tree
from copilot.workspace.git.repository import Repository
from copilot.workspace.visibility.ignore_files import (
    ALWAYS,
    ASSISTANTS,
    GIT,
    LAYER_BY_NAME,
    SECRETS,
    USER,
    IgnoreFiles,
)
from copilot.workspace.visibility.rules import FILE, FOLDER, Rule, Rules
from copilot.workspace.visibility.secret_names import may_hold_secrets, secret_folder_around, secret_name

_Verdicts = tuple[Rule | None, ...]  # by layer
_NO_VERDICTS: _Verdicts = (None,) * ALWAYS
_GIT_FOLDER = Rule("a git directory", "", True, ALWAYS)
_OWN_FOLDER = Rule("the tool's own settings and state", "", True, ALWAYS)
_ANY_NAME = frozenset([".git", *LAYER_BY_NAME])


class _Source(NamedTuple):
    layer: int
    rules: Rules
    base: int  # how much of a path from the top lies above the rules' folder


class _Folder(NamedTuple):
    """What decides about one folder's entries."""

    plain: set[str]  # subfolders that no rule speaks of, so that a walk need not judge them again as it enters them
    sources: tuple[_Source, ...] = ()
    repository: Repository | None = None
    repository_base: int = 0
    inherited: _Verdicts = _NO_VERDICTS  # the rules that hide this folder, which is open only for their exceptions

    def tracks(self, path: str, *, folder: bool) -> bool:
        return bool(self.repository and self.repository.tracks(path[self.repository_base :], folder=folder))


class Layers:
    """Threads may share one: they can at worst work out the same folder twice."""

    def __init__(self, top: Path, prefix: str, files: IgnoreFiles, lowest: int = GIT) -> None:
        """`prefix` leads from the top to the root. The layers below `lowest` are left out."""
        self._top, self._prefix, self._files, self._lowest = top, prefix, files, lowest
        self._base = os.path.join(top, "")
        settings = config_dir()
        own = (settings, state_dir(), cache_dir(), settings / "config.toml", settings / "ignore")
        self._own = {os.path.realpath(path) for path in own}
        self._own_parents = {os.path.join(os.path.dirname(path), "") for path in self._own}
        self._folders: dict[str, _Folder | Rule] = {}  # by path, ending in a slash

    def refresh(self) -> None:
        self._folders = {}

    def hidden_by(self, path: str, *, folder: bool) -> Rule | None:
        above, slash, name = path.rpartition("/")
        state = self._folder(above + slash)
        return state if isinstance(state, Rule) else self._judge(state, state.sources, above + slash, name, folder)[0]

    def enter(self, folder: str, names: list[str]) -> None:
        """Learn a folder's rules from the `names` on disk in it, which is quicker than looking for each ignore file."""
        if folder not in self._folders:
            self._folder(folder, {name.casefold() for name in names if name[0] == "."})

    def visible_among(self, above: str, names: list[str], *, folders: bool) -> list[str]:
        """Those of `names` that are visible in the folder `above`, which is empty or ends in a slash."""
        state = self._folder(above)
        if isinstance(state, Rule) or not names:
            return []
        sources = self._relevant(state, above, names, FOLDER if folders else FILE)
        place = self._base + above
        if sources or any(state.inherited) or place in self._own_parents or may_hold_secrets(place, names):
            return [name for name in names if not self._judge(state, sources, above, name, folders)[0]]
        names = [name for name in names if name[0] != "." or name.casefold() != ".git"]
        if folders:
            names = [name for name in names if not is_git_folder(place + name)]
            state.plain.update(f"{above}{name}/" for name in names)
        return names

    def _relevant(self, state: _Folder, above: str, names: list[str], mark: str) -> tuple[_Source, ...]:
        """The ignore files that have anything to say about `names`, by one match for them all."""
        if not state.sources:
            return ()
        lines = [_one_line(name) for name in names] if "\n" in "".join(names) else names
        relevant = []
        for source in state.sources:
            lead = _one_line(above[source.base :])
            if source.rules.match(lead + f"{mark}\n{lead}".join(lines) + mark):
                relevant.append(source)
        return tuple(relevant)

    def _judge(
        self, state: _Folder, sources: tuple[_Source, ...], above: str, name: str, folder: bool
    ) -> tuple[Rule | None, _Verdicts]:
        """The rule that hides an entry, and the rules that its own entries would inherit."""
        path = above + name
        if name.casefold() == ".git" or (folder and is_git_folder(self._base + path)):
            return _GIT_FOLDER, _NO_VERDICTS
        if self._base + path in self._own:
            return _OWN_FOLDER, _NO_VERDICTS
        verdicts = self._verdicts(state, sources, above, name, folder)
        if not any(verdicts):
            return None, _NO_VERDICTS
        shown_by = max(
            (layer for layer, rule in enumerate(verdicts) if rule and not rule.hides and layer not in ASSISTANTS),
            default=-1,
        )
        hiding = tuple(
            rule if rule and rule.hides and layer > shown_by else None for layer, rule in enumerate(verdicts)
        )
        for layer in reversed(range(ALWAYS)):
            if (rule := hiding[layer]) and not _has_exception(state, layer, path, folder):
                return rule._replace(layer=layer), hiding
        return None, hiding

    def _verdicts(
        self, state: _Folder, sources: tuple[_Source, ...], above: str, name: str, folder: bool
    ) -> list[Rule | None]:
        """Each layer's last word on an entry. As in git, a layer cannot show what is in a folder that it hides."""
        verdicts = list(state.inherited)
        marked = _one_line(above + name) + (FOLDER if folder else FILE)
        for layer, rules, base in sources:
            if not state.inherited[layer]:
                verdicts[layer] = rules.match(marked[base:]) or verdicts[layer]
        secret = secret_name(self._base + above, name, is_folder=folder) if self._lowest <= SECRETS else None
        if secret and not (secret.unless_tracked and state.tracks(above + name, folder=False)):
            verdicts[SECRETS] = Rule(secret.pattern, "", True)
        return verdicts

    def _folder(self, path: str, present: Collection[str] = _ANY_NAME) -> _Folder | Rule:
        folders = self._folders  # what is worked out during a refresh must not outlive it
        if (known := folders.get(path)) is None:
            state = self._handed_down(path) if path else self._at_top()
            known = folders[path] = state if isinstance(state, Rule) else self._with_own_rules(state, path, present)
        return known

    def _at_top(self) -> _Folder | Rule:
        root = self._top / self._prefix
        if any(f"{root}/".startswith(f"{own}/") for own in self._own):
            return _OWN_FOLDER
        for folder in (root, *root.parents):
            if folder.name.casefold() == ".git" or is_git_folder(str(folder)):
                return _GIT_FOLDER
            if os.path.lexists(folder / ".git"):  # a worktree may lie inside its bare repository
                break
        if self._lowest <= SECRETS and (pattern := secret_folder_around(os.path.join(root, ""))):
            return _Folder(set(), inherited=_with_verdict(_NO_VERDICTS, SECRETS, Rule(pattern, "", True)))
        return _Folder(set())

    def _handed_down(self, path: str) -> _Folder | Rule:
        above, slash, name = path[:-1].rpartition("/")
        state = self._folder(above + slash)
        if isinstance(state, Rule) or path in state.plain:
            return state
        if self._prefix.startswith(path):  # a rule that would hide the root itself is skipped
            return state
        rule, inherited = self._judge(state, state.sources, above + slash, name, True)
        return rule or (state if inherited == state.inherited else state._replace(inherited=inherited))

    def _with_own_rules(self, state: _Folder, path: str, present: Collection[str]) -> _Folder:
        if not present and path not in ("", self._prefix) and not (state.repository and state.repository.is_sparse):
            return state
        found: list[tuple[int, Rules]] = []
        if ".git" in present and os.access(self._base + path + ".git", os.F_OK):
            repository = self._files.repository(path)
            found += [(GIT, rules) for rules in self._files.excludes(repository)]
            if not state.repository or is_working_tree(repository.top):
                state = _in_repository(state, repository, path)
        found += self._files.in_folder(path, present, state.repository)
        if path in ("", self._prefix) and (users := self._files.users(state.repository)):
            found.append((USER, users))
        if path != self._prefix and self._prefix.startswith(path):
            found = [(layer, rules.sparing(self._prefix[len(path) :])) for layer, rules in found]
        sources = [_Source(layer, rules, len(path)) for layer, rules in found if layer >= self._lowest]
        return state._replace(sources=(*state.sources, *sources)) if sources else state


def _in_repository(state: _Folder, repository: Repository, path: str) -> _Folder:
    """`state` at the top of a repository, where the git rules of an outer one stop."""
    is_submodule = state.inherited[GIT] and state.tracks(path[:-1], folder=False)
    inherited = _with_verdict(state.inherited, GIT, None) if is_submodule else state.inherited
    sources = tuple(source for source in state.sources if source.layer != GIT)
    return _Folder(state.plain, sources, repository, len(path), inherited)


def _has_exception(state: _Folder, layer: int, path: str, folder: bool) -> bool:
    """Whether an entry that `layer` hides is tracked, or holds something that a later layer shows."""
    if layer == GIT and state.tracks(path, folder=folder):
        return True
    return folder and any(
        later > layer and later not in ASSISTANTS and rules.excepts_below(path[base:])
        for later, rules, base in state.sources
    )


def _with_verdict(verdicts: _Verdicts, layer: int, rule: Rule | None) -> _Verdicts:
    return (*verdicts[:layer], rule, *verdicts[layer + 1 :])


def _one_line(name: str) -> str:
    return name.replace("\n", "\1")
