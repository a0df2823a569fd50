import re
from collections.abc import Iterable, Iterator
from itertools import islice

from copilot.errors import Refusal
from copilot.text import bare_lines, counted, shorten
from copilot.tools.tool import Context, FlatTool, Result
from copilot.workspace.files import Workspace
from copilot.workspace.search.hits import FileHits, Search
from copilot.workspace.search.pattern import Pattern
from copilot.workspace.search.ripgrep import candidates
from copilot.workspace.syntax import definitions
from copilot.workspace.visibility.rules import FILE, FOLDER, Rules

_MAX_HITS = 200
_HITS_PER_FILE = 30
_MAX_CONTEXT = 50
_WINDOW = 240  # characters shown of one line
_PARSED_CHARS = 1_500_000  # parsed for one result, in all, to name enclosing definitions
_HINT_FILES = 400


def grep(
    where: Context, pattern: str, path: str = ".", glob: str = "", ignore_case: bool = False, context: int = 0
) -> Result:
    if not pattern or len(pattern) > 2000 or "\0" in pattern:
        raise Refusal("pattern must be 1 to 2,000 characters of text. To see file names, use list_dir.")
    if "\n" in pattern.strip("\n"):
        raise Refusal("pattern is matched against one line at a time. Search for one of its lines.")
    workspace = where.workspace
    path = workspace.resolve(path)
    if not workspace.exists(path):
        raise workspace.missing(path)
    one_file = not workspace.is_folder(path)
    if one_file:
        workspace.read_text(path)  # for its error, if it is no text

    compiled = Pattern(pattern.strip("\n") or pattern, ignore_case=ignore_case)
    search = Search(workspace, compiled)
    notes = ["The pattern is not a valid RE2 regex, so it was searched as plain text."] if compiled.literal else []
    paths = [path] if one_file else _matching(candidates(workspace, path, compiled), glob, path)
    found = search.run(paths, _MAX_HITS if one_file else _HITS_PER_FILE)
    lines = list(_report(found, min(max(context, 0), _MAX_CONTEXT), where.budget - 600))
    if not lines:
        lines = [f"No matches for {shorten(pattern, 100)} in {glob or path or 'the project'}."]
        paths = [path] if one_file else _matching(islice(workspace.walk(path), _HINT_FILES), glob, path)
        if near := _near_names(workspace, pattern, paths):
            lines.append(f"Similar names that do occur: {', '.join(near)}.")
    if search.skipped:
        names = shorten(", ".join(search.skipped), 200)
        notes.append(f"{counted(len(search.skipped), 'file')} too large or unreadable to search: {names}")
    return Result("\n".join(lines + notes), "searched")


def _matching(paths: Iterable[str], glob: str, folder: str) -> Iterable[str]:
    """The paths that fit `glob`, read from the root or from `folder`."""
    if not glob:
        return paths
    negated = glob.startswith("!")
    rules = Rules(_alternatives(glob.removeprefix("!").removeprefix("./")), "glob")

    def fits(path: str) -> bool:
        spellings = [path + FILE, path.removeprefix(folder + "/") + FILE]
        if glob.endswith("/"):
            spellings = [path[: slash.start()] + FOLDER for slash in re.finditer("/", path)]
        return bool(rules.match("\n".join(spellings))) != negated

    return filter(fits, paths)


def _alternatives(glob: str) -> list[str]:
    """`*.{c,h}` and `*.c,*.h` as two patterns."""
    globs = [glob]
    for _ in range(4):
        parts = [re.split(r"\{([^{}]*)\}", each, maxsplit=1) for each in globs]
        globs = [
            p[0] + choice + p[2] if p[1:] else p[0] for p in parts for choice in (p[1] if p[1:] else "").split(",")
        ]
        del globs[200:]
    return [part.strip() for each in globs for part in each.split(",") if part.strip()]


def _report(found: Iterator[FileHits], context: int, room: int) -> Iterator[str]:
    hits = parsed = 0
    for file in found:
        parsed += len(file.text)
        for line in _file_report(file, context, outlined=parsed <= _PARSED_CHARS):
            room -= len(line) + 1
            if room < 0 or hits >= _MAX_HITS:
                yield "[Cut: there are more matches. Narrow the pattern, path or glob.]"
                return
            yield line
        hits += len(file.hits)


def _file_report(file: FileHits, context: int, *, outlined: bool) -> Iterator[str]:
    lines = bare_lines(file.text)
    known = definitions(file.path, file.text) if outlined else []
    columns = dict(file.hits)
    shown, heading = -1, None
    yield file.path
    for hit in file.hits:
        first = max(hit.line - context, shown + 1)
        around = [definition for definition in known if definition.first <= hit.line + 1 <= definition.last]
        if around and around[-1] != heading and around[-1].first <= first:
            outer = "".join(f"{definition.name} > " for definition in around[:-1])
            yield f"  in {outer}{around[-1].heading} (lines {around[-1].first}-{around[-1].last})"
        elif heading and not around:
            yield "  at top level"
        heading = around[-1] if around else None
        shown = min(hit.line + context, len(lines) - 1)
        for number in range(first, shown + 1):
            yield f"{number + 1}{':' if number in columns else '-'} {_window(lines[number], columns.get(number, 0))}"
    if file.more:
        yield f"[Cut: more matches in this file after line {file.hits[-1].line + 1}.]"


def _window(line: str, column: int) -> str:
    start = max(min(column - _WINDOW // 3, len(line) - _WINDOW), 0)
    return "…" * (start > 0) + line[start : start + _WINDOW] + "…" * (start + _WINDOW < len(line))


def _near_names(workspace: Workspace, pattern: str, paths: Iterable[str]) -> list[str]:
    """Identifiers like the one searched for: models often guess a name nearly right, and then give up."""
    from difflib import get_close_matches

    name = max(re.findall(r"[A-Za-z]\w{3,}", re.sub(r"\\.", " ", pattern)), key=len, default="")
    if not (parts := re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", name)):
        return []
    stems = "|".join(part[:4] for part in parts)
    seen: dict[str, str] = {}
    room = 300_000
    for file in Search(workspace, Pattern(stems, ignore_case=True)).run(paths, 1):
        for word in set(re.findall(r"\w{4,60}", file.text[:room])):
            if word != name and re.search(stems, word, re.IGNORECASE):
                seen.setdefault(word.lower().replace("_", ""), f"{word} ({file.path})")
        if (room := room - len(file.text)) <= 0:
            break
    return [seen[key] for key in get_close_matches(name.lower().replace("_", ""), sorted(seen), 5, 0.6)]


TOOL = FlatTool(
    "Search file contents for a regex, line by line. Gives up to 200 hits, with their enclosing definitions. "
    'Example: {"pattern": "def load", "glob": "*.py"}',
    {"pattern": "string", "path": "string", "glob": "string", "ignore_case": "boolean", "context": "integer"},
    ("pattern",),
    grep,
)
