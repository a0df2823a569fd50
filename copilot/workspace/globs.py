"""The one meaning of a tool's `glob` parameter."""

import os
import re
from collections.abc import Iterator
from typing import Any

import re2

from copilot.errors import Refusal
from copilot.text import shorten
from copilot.workspace.files import Workspace, composed
from copilot.workspace.nearest import missing_file_or_folder

_MAX_CHARS = 2000
_MAX_ALTERNATIVES = 500
_TOKEN = re.compile(r"\\.|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*\]|.", re.DOTALL)
# Web frameworks name folders `[slug]`, `[...path]` and `[[...path]]`.
_ROUTE_FOLDER = re.compile(r"\[+(?:\.\.\.)?[A-Za-z_]\w+(?:[-=]\w\w+)*\]+")


class Glob:
    """Shell wildcards, `**`, braces, a list with commas, and `!` to leave out.

    A glob with no slash fits a name at any depth. One with a slash is read from the root or from `folder`.
    """

    def __init__(self, source: str, workspace: Workspace, folder: str = "") -> None:
        if len(source) > _MAX_CHARS or "\0" in source:
            raise Refusal(f"glob must be at most {_MAX_CHARS:,} characters of text.")
        self.source = source
        self._workspace, self._folder = workspace, folder
        parts = _alternatives(composed(source.strip()))
        self._wanted = [self._from_root(part) for part in parts if not part.startswith("!")]
        unwanted = [self._from_root(part[1:]) for part in parts if part.startswith("!")]
        self._includes = self._compiled(self._wanted) if self._wanted else None
        # As in git and rg, to leave out a folder is to leave out all in it.
        self._excludes = self._compiled(unwanted, ending="(?:/.*)?") if unwanted else None

    def matches(self, path: str) -> bool:
        """Whether a resolved path fits."""
        name = composed(path).encode(errors="replace")
        if self._excludes and self._excludes.Match(name):
            return False
        return self._includes is None or bool(self._includes.Match(name))

    def top(self) -> str:
        """The resolved folder to look in: the deepest that the glob spells out, which may be a dependency's."""
        if self._folder or not self._wanted:
            return self._folder
        spelled = os.path.commonprefix([_plain_folders(part) for part in self._wanted])  # noqa: RUF071
        top = "/".join(spelled)
        place = self._workspace.absolute(top)
        return top if top and self._workspace.is_folder(top) and self._workspace.resolve(place) == top else ""

    def files(self) -> Iterator[str]:
        """The visible files that fit, in the order of `Workspace.walk`."""
        return filter(self.matches, self._workspace.walk(self.top()))

    def fits_nothing(self) -> Refusal:
        """The error for a glob that fits no file, with a wider one that does."""
        message = f"the glob {shorten(self.source, 200)} fits no visible file in {self._folder or 'the project'}."
        wider = "**/" + self.source.removeprefix("./").lstrip("/")
        for source in (wider, self.source.rpartition("/")[2], f"*{self.source.rpartition('/')[2].strip('*')}*"):
            if example := next(Glob(source[:_MAX_CHARS], self._workspace, self._folder).files(), None):
                return Refusal(f"{message} {shorten(source, 200)} fits {example}.")
        return Refusal(f"{message} Use list_dir to see the names.")

    def _from_root(self, part: str) -> str:
        """`part` without a leading root folder. A leading `./` stays, as it rules out deeper names."""
        root = os.path.join(self._workspace.root, "")
        return "./" + part.removeprefix(root) if part.startswith(root) else part

    def _compiled(self, parts: list[str], ending: str = "") -> Any:
        options = re2.Options()
        options.log_errors, options.dot_nl = False, True
        patterns = re2.Set.FullMatchSet(options)
        folder = re2.escape(composed(self._folder).encode(errors="replace").decode())
        try:
            for part in parts:
                # Paths in an added folder are absolute.
                start = f"/?(?:{folder}/)?" if "/" in part.rstrip("/") else f"{folder and folder + '/'}(?:.*/)?"
                patterns.Add(start + _regex(part.removeprefix("./").lstrip("/")) + ending)
            patterns.Compile()
        except re2.error:
            raise Refusal(f"the glob {shorten(self.source, 200)} is too complex.") from None
        return patterns


def path_and_glob(workspace: Workspace, path: str, source: str) -> tuple[str, Glob | None]:
    """A tool's `path`, resolved, and its `glob`. A path with wildcards that does not exist is taken as the glob."""
    resolved = workspace.resolve(path)
    if workspace.exists(resolved):
        return resolved, Glob(source, workspace, resolved) if source.strip() else None
    if source or not re.search(r"[*?{]", path):
        raise missing_file_or_folder(workspace, resolved)
    return "", Glob(path, workspace)


def _alternatives(source: str) -> list[str]:
    """`*.{c,h}` and `*.c,*.h` as two globs. A name may hold a real brace or comma, so `source` itself is one too."""
    expanded = [source]
    if "{" in source:
        import bracex

        try:
            expanded = bracex.expand(source, keep_escapes=True, limit=_MAX_ALTERNATIVES)
        except (bracex.ExpansionLimitException, RecursionError):
            raise Refusal(f"glob has more than {_MAX_ALTERNATIVES} alternatives.") from None
    parts = [part.strip() for each in expanded for part in each.split(",") if part.strip()]
    return list(dict.fromkeys(parts if "!" in source or not source else [*parts, source]))


def _plain_folders(part: str) -> list[str]:
    """The folders at the start of a glob that have no wildcard."""
    folders = []
    for name in part.removeprefix("./").rstrip("/").split("/")[:-1]:
        if re.search(r"[*?\[\\]", name):
            break
        folders.append(name)
    return folders


def _regex(part: str) -> str:
    *folders, last = part.rstrip("/").split("/")
    regex = "".join("(?:.*/)?" if name == "**" else _name_regex(name) + "/" for name in folders) + _name_regex(last)
    if part.endswith("/"):
        return regex + "/.*"
    # A plain name may be a folder's, and then stands for all in it.
    return regex if re.search(r"[*?]", last) else regex + "(?:/.*)?"


def _name_regex(name: str) -> str:
    if _ROUTE_FOLDER.fullmatch(name):
        return str(re2.escape(name))
    return "".join(_token_regex(token) for token in _TOKEN.findall(name))


def _token_regex(token: str) -> str:
    if token.startswith("*"):
        return "[^/]*" if token == "*" else ".*"
    if token == "?":
        return "[^/]"
    if not token.startswith("[") or len(token) < 3:
        return str(re2.escape(token[-1] if token.startswith("\\") else token))
    # `[id].tsx` is a file's real name as often as it is a class of characters, so it fits both ways.
    inside = token[1:-1].replace("\\", "\\\\")
    characters = f"[^{inside[1:]}/]" if inside[0] in "!^" else f"[{inside}]"
    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(characters, options)
    except re2.error:
        return str(re2.escape(token))
    return f"(?:{characters}|{re2.escape(token)})"
