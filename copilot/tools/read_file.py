from copilot.errors import Refusal
from copilot.text import bare_lines, counted
from copilot.tools.tool import Context, FlatTool, Result
from copilot.workspace.syntax import Definition, definitions

_PAGE_LINES = 2000
_LINE_CHARS = 2000


def read_file(context: Context, path: str, start_line: int | None = None, end_line: int | None = None) -> Result:
    path = context.workspace.resolve(path)
    if context.workspace.is_folder(path):
        raise Refusal(f"{path or '.'} is a folder. Use list_dir.")
    text = context.workspace.read_text(path)
    lines = bare_lines(text)
    if not lines:
        return Result(f"{path} is empty.", "empty", (path,))
    first = max(start_line or 1, 1)
    last = min(end_line, len(lines)) if end_line and end_line > 0 else len(lines)
    if first > len(lines):
        raise Refusal(f"start_line is {first}, but {path} has {counted(len(lines), 'line')}.")
    if first > last:
        raise Refusal(f"end_line ({last}) is before start_line ({first}).")

    room = context.budget - len(path) - 150
    page = _page(lines, first, last, room)
    outline = ""
    if first == 1 and len(page) < last:
        outline = _outline(definitions(path, text), room // 4)
        page = _page(lines, first, last, room - len(outline))
    end = first + len(page) - 1
    if end < last:
        page.append(f"[Cut: lines {first}-{end} of {len(lines)}. Go on with start_line={end + 1}.]")
    elif len(page) < len(lines):
        page.append(f"[Lines {first}-{end} of {len(lines)}.]")
    return Result(outline + "\n".join(page), counted(end - first + 1, "line"), (path,))


def _page(lines: list[str], first: int, last: int, room: int) -> list[str]:
    # A line that is asked for alone may fill the page.
    width = room - 100 if first == last else min(_LINE_CHARS, room // 2)
    page: list[str] = []
    for number in range(first, min(last, first + _PAGE_LINES - 1) + 1):
        line = lines[number - 1]
        if len(line) > width:
            line = f"{line[:width]}[cut: {len(line) - width:,} more characters; grep shows any part]"
        page.append(f"{number}\t{line}")
        room -= len(page[-1]) + 1
        if room < 0:
            return page[:-1] or page
    return page


def _outline(found: list[Definition], room: int) -> str:
    """Full headings if they fit, else bare names, else as many of those as fit."""
    for entries in ([f"{d.first}: {d.heading}" for d in found], [f"{d.first}: {d.name}" for d in found]):
        if sum(len(entry) + 1 for entry in entries) <= room:
            break
    outline = "\n".join(entries)
    if len(outline) > room:
        outline = outline[:room].rpartition("\n")[0]
        outline += f"\n(+{len(found) - len(outline.splitlines()):,} more)"
    return f"Outline:\n{outline}\n\n" if found else ""


TOOL = FlatTool(
    'Read a text file as numbered lines. A long file comes in pages, after an outline. Example: {"path": "src/app.py"}',
    {"path": "string", "start_line": "integer", "end_line": "integer"},
    ("path",),
    read_file,
)
