"""The git settings that decide what is ignored. We read them ourselves, so that they hold where git will not run."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from copilot.folders import xdg_home
from copilot.workspace.git.layout import common_folder, git_folder, small_file

_MAX_INCLUDE_DEPTH = 10  # git's own limit
_MAX_FILES = 200
_TRUE = ("true", "yes", "on", "1")
_ESCAPES = {"\n": "", "n": "\n", "t": "\t", "b": "\b"}
_ENTRY = re.compile(
    r"""[#;].*
    | \[ (?P<section>[\w.-]++) (?: [ \t]++ "(?P<subsection>(?:[^"\\\n]|\\.)*+)" )? \]
    | (?P<name>[A-Za-z][\w-]*+) [ \t]*+ (?: = (?P<value>(?: [^"\\\n#;] | \\[\s\S] | "(?:[^"\\\n]|\\[\s\S])*+" )*+) )?
    """,
    re.VERBOSE,
)


class GitSettings:
    def __init__(self, top: Path, program: str | None) -> None:
        self._top = top
        self._values: dict[str, str] = {}
        self._possible_excludes: list[str] = []  # named under a condition that only git can judge
        self.files: list[Path] = []  # all that git reads settings from, or would if they existed
        for file in (*_shared_files(program), common_folder(top) / "config", git_folder(top) / "config.worktree"):
            self._read(file)
        number = 0
        while key := os.environ.get(f"GIT_CONFIG_KEY_{number}"):
            self._values[key.lower()] = os.environ.get(f"GIT_CONFIG_VALUE_{number}", "")
            number += 1

    def is_set(self, key: str) -> bool:
        return self._values.get(key, "").lower() in _TRUE

    @cached_property
    def exclude_files(self) -> list[Path]:
        """The user's global excludes, then the repository's own."""
        default = str(xdg_home("XDG_CONFIG_HOME", ".config") / "git/ignore")
        names = [self._values.get("core.excludesfile", default), *self._possible_excludes]
        return [
            *(self._top / os.path.expanduser(name) for name in names if name),
            common_folder(self._top) / "info/exclude",
        ]

    def _read(self, file: Path, depth: int = 0, *, is_certain: bool = True) -> None:
        if depth > _MAX_INCLUDE_DEPTH or len(self.files) > _MAX_FILES:
            return
        self.files.append(file)
        for section, condition, name, value in _entries(small_file(file)):
            if name == "path" and section in ("include", "includeif"):
                holds = self._holds(condition, file) if section == "includeif" else True
                if holds is not False:
                    included = file.parent / os.path.expanduser(value)
                    self._read(included, depth + 1, is_certain=is_certain and holds is True)
            elif is_certain and not condition:
                self._values[f"{section}.{name}"] = value
            elif (section, condition, name) == ("core", "", "excludesfile"):
                self._possible_excludes.append(value)

    def _holds(self, condition: str, file: Path) -> bool | None:
        """Whether the condition of an `includeIf` holds, or None if we cannot tell."""
        kind, _, pattern = condition.partition(":")
        if kind != "gitdir" or any(character in pattern for character in "*?[\\"):
            return None
        pattern = os.path.expanduser(pattern)
        if pattern.startswith("./"):
            pattern = f"{file.parent}{pattern[1:]}"
        ending = "/*" if pattern.endswith("/") else ""
        start = os.path.realpath(pattern) if os.path.isabs(pattern) else "*/" + pattern.rstrip("/")
        return fnmatchcase(os.path.realpath(git_folder(self._top)), start.rstrip("/") + ending)


def _shared_files(program: str | None) -> Iterator[Path]:
    """The system's settings, then the user's."""
    if os.environ.get("GIT_CONFIG_NOSYSTEM", "").lower() not in _TRUE:
        if program and "GIT_CONFIG_SYSTEM" not in os.environ:
            yield Path(program).parent.parent / "etc/gitconfig"  # where Homebrew's and conda's builds look
        yield Path(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    if "GIT_CONFIG_GLOBAL" in os.environ:
        yield Path(os.environ["GIT_CONFIG_GLOBAL"])
    else:
        yield xdg_home("XDG_CONFIG_HOME", ".config") / "git/config"
        yield Path.home() / ".gitconfig"


def _entries(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Each setting's section, subsection, name and value."""
    section = subsection = ""
    for entry in _ENTRY.finditer(text.replace("\r\n", "\n")):
        if entry["section"]:
            section, subsection = entry["section"].lower(), entry["subsection"] or ""
        elif entry["name"]:
            value = "true" if entry["value"] is None else _unquoted(entry["value"].strip(" \t"))
            yield section, subsection, entry["name"].lower(), value


def _unquoted(value: str) -> str:
    return re.sub(r'(?s)"|\\(.)', lambda found: _ESCAPES.get(found[1], found[1] or ""), value)
