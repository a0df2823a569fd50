"""The files and lines that a query names: paths, `path:line`, and the frames of tracebacks from any machine."""

import re
from collections import defaultdict

from copilot.context.finding.kinds import without_ending
from copilot.context.finding.query import Mention, Query
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.workspace.files import Workspace

_MAX_NAMESAKES = 3  # a name that more files share says little
_LIBRARY = (
    r"site-packages/|dist-packages/|node_modules/|/lib(?:64)?/|/Lib/|/pkg/mod/|/registry/|/gems/|^/rustc/|^/usr/local/go/"
    r"|^(?:javax?|jdk|sun|kotlin|scala|internal)/"
)


class Pointer(NamedTuple):
    path: str
    first: int  # 0 if it names the whole file
    last: int
    function: str
    namesakes: int  # how many files it may mean


def pointers_of(workspace: Workspace, query: Query, files: list[str]) -> list[Pointer]:
    """In the order of the query's mentions. Each leads to a visible file."""
    wanted = {mention.path.rpartition("/")[2] for mention in query.mentions}
    by_name = defaultdict(list)
    for path in files if wanted else []:
        name = path.rpartition("/")[2]
        if name in wanted or ((name := without_ending(name)).isupper() and name in wanted):  # as README is
            by_name[name].append(path)
    pointers = []
    for mention in query.mentions:
        paths = _as_written(workspace, mention) or _by_ending(mention, by_name[mention.path.rpartition("/")[2]])
        if len(paths) <= _MAX_NAMESAKES:
            pointers += [Pointer(path, mention.first, mention.last, mention.function, len(paths)) for path in paths]
    return list(dict.fromkeys(pointers))


def _as_written(workspace: Workspace, mention: Mention) -> list[str]:
    """The file at that very path or, for one from another machine, at an end of it that still has a folder."""
    parts = mention.path.split("/")
    for given in [mention.path, *("/".join(parts[at:]) for at in range(1, len(parts) - 1))]:
        if workspace.exists(given) and not workspace.is_folder(given):
            try:
                path = workspace.resolve(given)
            except Refusal:
                continue
            return [path] if workspace.is_writable(path) or not mention.first else []  # a library's frame is noise
    return []


def _by_ending(mention: Mention, namesakes: list[str]) -> list[str]:
    """Those whose paths end most like the mention."""
    parts = [part for part in mention.path.split("/") if part not in ("", ".", "..")]
    shared = {path: _shared_folders(parts, path.split("/")) for path in sorted(namesakes)}
    most = max(shared.values(), default=0)
    if most or len(parts) == 1:
        return [path for path in shared if shared[path] == most]
    # No folder agrees, but code is often run from another place than where it is kept.
    if not mention.first or re.search(_LIBRARY, mention.path):
        return []
    return list(shared) if len(shared) == 1 else [path for path in shared if "/" not in path]


def _shared_folders(first: list[str], second: list[str]) -> int:
    pairs = list(zip(reversed(first[:-1]), reversed(second[:-1]), strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))
