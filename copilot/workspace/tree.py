"""A folder as a compact tree that spends its room on source, and counts what it leaves out."""

import heapq
import json
import os
from collections import Counter

from copilot.named_tuple import NamedTuple
from copilot.text import counted, weight_of
from copilot.workspace.files import Listing, Workspace
from copilot.workspace.syntax import language_of

_CLOSING_CHARS = 100
_LEAST_LINE_CHARS = 160  # a folder is opened only if this much of its line has room
_MAX_CHAIN = 12

# How many levels later than its depth a folder gets its turn.
_DELAYS = {
    **dict.fromkeys(("src", "lib", "app", "apps", "source", "pkg", "internal", "packages", "crates", "main"), -0.75),
    **dict.fromkeys(("test", "tests", "spec", "__tests__", "scripts", "benchmarks", "examples", "samples"), 1.5),
    **dict.fromkeys(("doc", "docs", "documentation", "licenses", "vendor", "third_party", "node_modules"), 3),
    **dict.fromkeys(("assets", "static", "images", "img", "fonts", "locale", "locales", "i18n", "data"), 3),
    **dict.fromkeys(("fixtures", "testdata", "snapshots", "__snapshots__", "migrations", "dist", "build"), 3),
}
_DOT_FOLDER_DELAY = 3


class _Waiting(NamedTuple):
    turn: float
    level: int
    path: str


def tree(workspace: Workspace, path: str, depth: int, budget: int) -> str:
    """One line a folder, as `src/: util/ app.py`. Shallow source folders come first when the budget is short."""
    room = budget - _CLOSING_CHARS
    waiting = [_Waiting(0, 1, path)]
    opened: dict[str, Listing] = {}
    widths: dict[str, int] = {}
    while waiting and (not opened or room > _LEAST_LINE_CHARS):
        turn, level, folder = heapq.heappop(waiting)
        folder, listing = _past_lone_folders(workspace, folder, is_top=not opened)
        width = _LEAST_LINE_CHARS + len(folder)
        if not opened:
            width = max(width, room // 3)
        elif turn <= level:  # source
            width = max(width, room // 12, min(sum(len(name) + 2 for name in listing.folders), room // 4) + width)
        opened[folder] = listing
        widths[folder] = weight_of(_line(folder, listing, min(width, room)))
        room -= widths[folder] + 1
        for name in listing.folders if level < depth else ():
            heapq.heappush(waiting, _Waiting(turn + 1 + _delay(name), level + 1, os.path.join(folder, name)))

    lines = []
    for folder, listing in opened.items():  # what room is left lengthens the lines that were cut, in the same order
        lines.append(_line(folder, listing, widths[folder] + max(room, 0)))
        room -= weight_of(lines[-1]) - widths[folder]
    hidden = sum(listing.hidden for listing in opened.values())
    left_out = [f"{counted(len(waiting), 'folder')} not opened, for lack of room"] if waiting else []
    left_out += [f"{hidden:,} hidden by ignore rules"] if hidden else []
    return "\n".join(sorted(lines) + ([f"({'; '.join(left_out)})"] if left_out else []))


def _delay(name: str) -> float:
    return _DOT_FOLDER_DELAY if name.startswith(".") else _DELAYS.get(name.lower(), 0)


def _past_lone_folders(workspace: Workspace, folder: str, *, is_top: bool) -> tuple[str, Listing]:
    """A chain such as `java/com/example/` counts as one level."""
    listing = workspace.listing(folder, named=is_top)
    for _ in range(_MAX_CHAIN):
        if is_top or len(listing.folders) != 1 or listing.files or listing.links or listing.hidden:
            break
        folder = os.path.join(folder, listing.folders[0])
        listing = workspace.listing(folder)
    return folder, listing


def _line(folder: str, listing: Listing, room: int) -> str:
    """The folder's names, or the most telling ones that fit `room` and a count of the rest."""
    start = quoted(os.path.join(folder or ".", "")) + ":"
    names = [name + "/" for name in listing.folders] + listing.files + [name + "@" for name in listing.links]
    if len(names) < room and weight_of(whole := " ".join([start, *map(quoted, names)])) <= room:
        return whole if names else f"{start} (empty)"
    chosen = set()
    room -= weight_of(f"{start} (+{len(names):,} more, mostly folders)")
    for name in sorted(names[: len(listing.folders) + 5000], key=_rank):
        room -= weight_of(quoted(name)) + 1
        if room < 0:
            break
        chosen.add(name)
    ending = _commonest_ending([name for name in names if name not in chosen])
    rest = f"(+{len(names) - len(chosen):,} more{f', mostly {ending}' if ending else ''})"
    return " ".join([start, *(quoted(name) for name in names if name in chosen), rest])


def _rank(name: str) -> tuple[int, float]:
    if name.startswith("."):
        return 3, 0
    if name.endswith("/"):
        return 0, _delay(name[:-1])
    return (1, 0) if language_of(name) else (2, 0)


def _commonest_ending(names: list[str]) -> str:
    """The ending of most of a sample of `names`, if they have one."""
    sample = names[:: len(names) // 200 + 1]
    endings = Counter("folders" if name.endswith("/") else os.path.splitext(name)[1][:7] for name in sample)
    return next((ending for ending, count in endings.items() if count * 2 > len(sample) and ending.isprintable()), "")


def quoted(name: str) -> str:
    return name if name.isprintable() and " " not in name else json.dumps(name, ensure_ascii=False)
