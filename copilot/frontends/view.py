"""What every view is, and the words that all of them use for a call."""

from typing import Protocol

from copilot.events import Event, Json
from copilot.text import one_line

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "+++ b/", "+++ ", "rename to ")


class View(Protocol):
    def show(self, event: Event) -> None: ...

    def pause(self) -> None:
        """Finish what is under way on the screen, and leave the terminal to others until the next event."""


def call_subject(arguments: Json) -> str:
    """What a call is about, in a few words."""
    given = {name: str(value) for name, value in arguments.items() if value not in (None, "")}
    path = given.get("path") or given.get("file_path", "")
    where = " ".join(filter(None, [path, given.get("glob")]))
    if "pattern" in given:
        return one_line(given["pattern"], 80) + (f" in {one_line(where, 80)}" if where not in ("", ".") else "")
    if "patch" in given:
        return one_line(", ".join(_patched_paths(given["patch"])) or where, 120)
    if given.keys() & {"start_line", "end_line"}:
        where += f":{given.get('start_line', 1)}-{given.get('end_line', '')}"
    return one_line(" ".join(filter(None, [where, *map(given.get, ("symbol", "git", "revision"))])), 120)


def _patched_paths(patch: str) -> list[str]:
    paths = []
    for line in map(str.strip, patch.split("\n")):
        if header := next((header for header in _PATCH_HEADERS if line.startswith(header)), None):
            paths.append(line.removeprefix(header).strip())
    return [path for path in dict.fromkeys(paths) if path != "/dev/null"]
