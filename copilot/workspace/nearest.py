"""The error for a missing path that may have been meant as a folder."""

import os
from itertools import islice

from copilot.errors import Refusal
from copilot.text import shorten
from copilot.workspace.files import Workspace

_HINT_FOLDERS = 3000


def missing_file_or_folder(workspace: Workspace, path: str) -> Refusal:
    from difflib import get_close_matches

    parent, name = os.path.split(path)
    if os.path.splitext(name)[1]:
        return workspace.missing(path)
    # Its neighbours come first: they may lie in a dependency, or deeper than the walk goes.
    folders = []
    if workspace.is_folder(parent) and workspace.is_visible(workspace.absolute(parent)):
        folders = [os.path.join(parent, each) for each in workspace.listing(parent, named=True).folders]
    folders += islice(workspace.folders(""), 1, _HINT_FOLDERS)
    by_name: dict[str, list[str]] = {}
    for folder in dict.fromkeys(folders):
        by_name.setdefault(os.path.basename(folder).lower(), []).append(folder)
    names = [name.lower()] if name.lower() in by_name else get_close_matches(name.lower(), by_name, 3, 0.75)
    near = get_close_matches(path, [folder for each in names for folder in by_name[each]][:200], 3, 0)
    if not near:
        return workspace.missing(path)
    return Refusal(f"{shorten(path, 200)} does not exist. Did you mean {' or '.join(f'{each}/' for each in near)}?")
