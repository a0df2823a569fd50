"""What the model may see of one folder: the project's root, or a folder that the user added."""

import os
from functools import cached_property
from pathlib import Path

from copilot.workspace.git.layout import top_of
from copilot.workspace.visibility.ignore_files import ALWAYS, GIT, PROJECT, SECRETS, USER, IgnoreFiles, user_file
from copilot.workspace.visibility.layers import Layers
from copilot.workspace.visibility.rules import Rule, escaped

# Only package managers use these names, so they count at any depth of an ignored folder, such as `.venv`.
_PACKAGE_FOLDERS = (
    "node_modules",
    "site-packages",
    "dist-packages",
    "__pypackages__",
    "bower_components",
    "jspm_packages",
)
# These could also name someone's notes, so they count only in a visible folder.
VENDOR_FOLDERS = (
    "vendor", "vendor/bundle", "third_party", "deps", "Pods", "Carthage/Checkouts", ".build/checkouts", "lua_modules",
    "renv/library", ".terraform/modules", ".yarn/unplugged",
)  # fmt: skip
_LAST_NAMES = {name.rpartition("/")[2] for name in (*_PACKAGE_FOLDERS, *VENDOR_FOLDERS)}
_ANY_FILE = "\1"  # a name that only a rule for everything matches


class Area:
    """Paths here are relative to the area's root, unless they are said to start at the top."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.top = top_of(root) or root
        self.prefix = "".join(f"{part}/" for part in root.relative_to(self.top).parts)
        self.ignore_files = IgnoreFiles(self.top, self.prefix)
        self.layers = self._layers_from(GIT)

    def _layers_from(self, lowest: int) -> Layers:
        return Layers(self.top, self.prefix, self.ignore_files, lowest)

    @cached_property
    def _without_git(self) -> Layers:
        return self._layers_from(GIT + 1)

    def refresh(self, *, index: bool = False) -> None:
        if index:
            self.ignore_files.repositories = {}
        self.layers.refresh()
        self.__dict__.pop("_without_git", None)

    def hidden_by(self, path: str, *, folder: bool = False) -> Rule | None:
        """The rule that keeps `path` out of a walk from the root. A dependency has one too."""
        return self.layers.hidden_by(self.prefix + path, folder=folder) if path else None

    def is_dependency(self, path: str, *, folder: bool) -> bool:
        """Whether `path` is a folder of installed packages, or in one, and only git's rules hide it."""
        return (
            self._is_among_packages(path, folder)
            and bool(self.hidden_by(path, folder=folder))
            and not self._without_git.hidden_by(self.prefix + path, folder=folder)
        )

    def layers_for(self, folder: str, *, named: bool) -> Layers:
        """The layers that decide what a folder holds. Git's have no say in a dependency.

        A folder of packages can itself be visible, as under the rule `vendor/*`. It then opens only if `named`.
        """
        is_open = self._is_among_packages(folder, True) and (named or self.hidden_by(folder, folder=True))
        return self._without_git if is_open else self.layers

    def _is_among_packages(self, path: str, is_folder: bool) -> bool:
        """Whether `path` is or lies in a folder of packages whose whole content is hidden."""
        if _LAST_NAMES.isdisjoint(path.split("/")):
            return False
        folders = f"/{path}/" if is_folder else f"/{path}"
        for name in (*_PACKAGE_FOLDERS, *VENDOR_FOLDERS):
            at = folders.find(f"/{name}/")
            while at >= 0:
                parent, packages = folders[1:at], folders[1 : at + len(name) + 2]
                if self.hidden_by(packages + _ANY_FILE) and (
                    name in _PACKAGE_FOLDERS or not self.hidden_by(parent, folder=True)
                ):
                    return True
                at = folders.find(f"/{name}/", at + 1)
        return False

    def explain(self, path: str, *, folder: bool) -> str:
        """Which rule hides `path`, and how the user can lift it."""
        # Several layers may hide it, and only what lifts the last of them shows it.
        views = (self._layers_from(lowest) for lowest in (USER, SECRETS, PROJECT, GIT + 1, GIT))
        rule = next(filter(None, (view.hidden_by(self.prefix + path, folder=folder) for view in views)), None)
        if rule is None:
            return "an ignore rule hid it a moment ago"
        if rule.layer == ALWAYS:
            return f"it is part of {rule.text}, which is always hidden"
        cause = f"the rule `{rule.text}` in {rule.source} hides it"
        if rule.layer == USER:
            return f"{cause}; the user can remove that rule"
        if rule.layer == SECRETS:
            cause = f"it may hold secrets (built-in rule `{rule.text}`)"
        file = user_file() if rule.layer >= PROJECT else self.root / ".copilotignore"
        return f"{cause}; the user can add the line `!/{escaped(path)}` to {file}{self._packages_hint(path)}"

    def _packages_hint(self, path: str) -> str:
        """The model cannot guess the Python version in the path to a virtual environment's packages."""
        for folder in (Path(path), *Path(path).parents[:-1]):
            if os.path.isfile(self.root / folder / "pyvenv.cfg"):
                for packages in (self.root / folder).glob("lib/*/site-packages"):
                    if self.is_dependency(relative := str(packages.relative_to(self.root)), folder=True):
                        return f". Its packages can be read in {relative}"
        return ""


class Visibility(Area):
    """The project's own area, and those of the added folders."""

    def __init__(self, root: Path, added: list[Path]) -> None:
        super().__init__(root)
        self._base = os.path.join(root, "")
        bases = sorted({os.path.join(os.path.realpath(folder), "") for folder in added}, key=len, reverse=True)
        self._added: dict[str, Area | None] = dict.fromkeys(bases)  # each is set up when it is first needed

    def locate(self, path: str) -> tuple[Area, str] | None:
        """The area that holds `path`, and the path from that area's root. The project wins, then the innermost."""
        if not path.startswith("/"):
            return self, path
        if (path + "/").startswith(self._base):
            return self, path[len(self._base) :]
        for base, known in self._added.items():
            if (path + "/").startswith(base):
                self._added[base] = area = known or Area(Path(base))
                return area, path[len(base) :]
        return None

    def hidden_from_top(self, path: str, *, folder: bool = False) -> Rule | None:
        return self.layers.hidden_by(path, folder=folder)

    @property
    def rule_files(self) -> dict[str, int]:
        """The real path and layer of each file that rules have come from."""
        return self.ignore_files.read

    def refresh(self, *, index: bool = False) -> None:
        """Read the ignore files anew and, with `index`, git's settings and what it tracks."""
        super().refresh(index=index)
        for area in filter(None, self._added.values()):
            area.refresh(index=index)
