"""The one rule for what the model may see. Paths here are relative to the root, with no links to follow."""

import os
from pathlib import Path
from typing import NamedTuple

from copilot.errors import Refusal
from copilot.folders import cache_dir, config_dir, state_dir
from copilot.workspace.disk import read_regular
from copilot.workspace.git.repository import Repository, top_of
from copilot.workspace.visibility.rules import FILE, FOLDER, Rule, Rules, compiled, text_of
from copilot.workspace.visibility.secret_names import secret_rule

GIT, PROJECT, SECRETS, USER = range(4)  # the layers; a later one overrides an earlier one
_ALWAYS = "always"


class _Source(NamedTuple):
    layer: int
    rules: Rules
    base: int  # how much of a path from the top lies above the rules' folder


class _Folder(NamedTuple):
    """What decides about one folder's entries."""

    sources: tuple[_Source, ...] = ()
    repository: Repository | None = None
    repository_base: int = 0
    inherited: tuple[Rule | None, ...] = (None,) * 4  # by layer: the rule that hides this folder, bar exceptions


class Visibility:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.top = top_of(root) or root
        self.prefix = "".join(f"{part}/" for part in root.relative_to(self.top).parts)
        self.user_file = config_dir() / "ignore"
        # The real paths of the files that rules came from, which a link may give any name.
        self.rule_files: dict[str, int] = {}
        self._own = {os.path.realpath(folder) for folder in (config_dir(), state_dir(), cache_dir())}
        self._own |= {os.path.realpath(config_dir() / name) for name in ("config.toml", "ignore")}
        self._own_names = {".git", *map(os.path.basename, self._own)}
        self._repositories: dict[str, Repository] = {}
        self._folders: dict[str, _Folder | Rule] = {}  # by path from the top, ending in a slash

    def refresh(self, *, index: bool = False) -> None:
        """Read the ignore files anew and, with `index`, what git tracks."""
        self._folders = {}
        if index:
            self._repositories = {}

    def hidden_by(self, path: str, *, folder: bool = False) -> Rule | None:
        return self.hidden_from_top(self.prefix + path, folder=folder) if path else None

    def hidden_from_top(self, path: str, *, folder: bool = False) -> Rule | None:
        above, slash, name = path.rpartition("/")
        state = self._folder(above + slash)
        return state if isinstance(state, Rule) else self._judge(state, state.sources, above + slash, name, folder)[0]

    def visible_among(self, path: str, names: list[str], *, folders: bool) -> list[str]:
        """Those of `names` that are visible in the folder `path`, which is empty or ends in a slash."""
        above = self.prefix + path
        state = self._folder(above)
        if isinstance(state, Rule) or not names:
            return []
        # One match for the whole folder shows which ignore files have anything to say about it.
        mark, lines = FOLDER if folders else FILE, [_one_line(name) for name in names]
        sources = tuple(
            source
            for source in state.sources
            if source.rules.match((lead := _one_line(above[source.base :])) + f"{mark}\n{lead}".join(lines) + mark)
        )
        if sources or any(state.inherited):
            return [name for name in names if not self._judge(state, sources, above, name, folders)[0]]
        return [name for name in names if not (secret_rule(above, name) or self._is_ours(above, name))]

    def explain(self, rule: Rule) -> str:
        if rule.source == _ALWAYS:
            return f"{rule.text} is always hidden"
        if rule.source == str(self.user_file):
            return f"the rule `{rule.text}` in {rule.source} hides it; the user can remove that rule"
        if not rule.source:
            return f"it may hold secrets (built-in rule `{rule.text}`); the user can add a `!` rule to {self.user_file}"
        return f"the rule `{rule.text}` in {rule.source} hides it; the user can add a `!` rule to .copilotignore"

    def _is_ours(self, above: str, name: str) -> bool:
        return name.casefold() == ".git" or (name in self._own_names and str(self.top / above / name) in self._own)

    def _judge(
        self, state: _Folder, sources: tuple[_Source, ...], above: str, name: str, folder: bool
    ) -> tuple[Rule | None, tuple[Rule | None, ...]]:
        """The rule that hides an entry, and the rules that its own entries would inherit."""
        if self._is_ours(above, name):
            return Rule(name, _ALWAYS, True), ()
        path = above + name
        marked = _one_line(path) + (FOLDER if folder else FILE)
        verdicts = list(state.inherited)
        for layer, rules, base in sources:
            if not state.inherited[layer]:
                verdicts[layer] = rules.match(marked[base:]) or verdicts[layer]
        if pattern := secret_rule(above, name):
            verdicts[SECRETS] = Rule(pattern, "", True)
        shown_by = max((layer for layer, rule in enumerate(verdicts) if rule and not rule.hides), default=-1)
        inherited = tuple(rule if layer > shown_by else None for layer, rule in enumerate(verdicts))
        for layer in (USER, SECRETS, PROJECT, GIT):
            if (rule := inherited[layer]) and not self._has_exception(state, layer, path, folder):
                return rule, inherited
        return None, inherited

    def _has_exception(self, state: _Folder, layer: int, path: str, folder: bool) -> bool:
        """Whether an entry that `layer` hides is tracked, or holds something that a later layer shows."""
        if layer == GIT and state.repository and state.repository.tracks(path[state.repository_base :], folder=folder):
            return True
        return folder and any(
            later > layer and rules.excepts_below(path[base:]) for later, rules, base in state.sources
        )

    def _folder(self, path: str) -> _Folder | Rule:
        if (known := self._folders.get(path)) is None:
            known = self._folders[path] = self._enter(path)
        return known

    def _enter(self, path: str) -> _Folder | Rule:
        if path:
            above, slash, name = path[:-1].rpartition("/")
            state = self._folder(above + slash)
            if isinstance(state, Rule):
                return state
            if not self.prefix.startswith(path):  # a rule that would hide the root itself is skipped
                rule, inherited = self._judge(state, state.sources, above + slash, name, True)
                if rule:
                    return rule
                state = state._replace(inherited=inherited)
        else:
            if any(self.root.is_relative_to(own) for own in self._own):
                return Rule("the tool's own folder", _ALWAYS, True)
            state = _Folder()
        if path == self.prefix and ".git" in path.casefold().split("/"):
            return Rule(".git", _ALWAYS, True)
        folder = f"{self.top}/{path}"
        files: list[tuple[int, str]] = []
        if os.access(folder + ".git", os.F_OK):
            if path not in self._repositories:
                self._repositories[path] = Repository(Path(folder), self.top)
            state = state._replace(repository=self._repositories[path], repository_base=len(path))
            files += [(GIT, str(file)) for file in self._repositories[path].exclude_files]
        files += [(GIT, folder + ".gitignore"), (PROJECT, folder + ".copilotignore")]
        if path in ("", self.prefix):
            files.append((USER, str(self.user_file)))
        for layer, file in files:
            if os.access(file, os.F_OK, follow_symlinks=False) and (rules := self._load(layer, file, state, path)):
                if path != self.prefix and self.prefix.startswith(path):
                    rules = rules.sparing(self.prefix[len(path) :])
                state = state._replace(sources=(*state.sources, _Source(layer, rules, len(path))))
        return state

    def _load(self, layer: int, file: str, state: _Folder, folder: str) -> Rules | None:
        source = file if layer == USER else file.removeprefix(f"{self.top}/")
        is_link = os.path.islink(file)
        if os.path.isdir(file) or (
            layer == GIT and (not os.path.isfile(file) or (is_link and source == f"{folder}.gitignore"))
        ):
            return None  # git does not follow a linked .gitignore either
        if layer == PROJECT and is_link and not self.prefix.startswith(folder):
            # Its target could be edited before this folder is ever entered.
            return compiled("*", f"{source} (a link, which is followed only in the root and above)")
        self.rule_files[os.path.realpath(file)] = layer
        try:
            text = text_of(read_regular(file))
        except (OSError, Refusal):
            text = None
        if text is None:  # its rules are unknown, so nothing that they govern can be shown
            return compiled("*", f"{source} (which is unreadable)")
        return compiled(text, source, bool(state.repository and state.repository.ignores_case))


def _one_line(name: str) -> str:
    return name.replace("\n", "\1")
