"""The `list_dir` tool."""

import os
from typing import TYPE_CHECKING

from copilot.errors import Refusal
from copilot.text import counted
from copilot.tools.paging import page_of
from copilot.tools.tool import Context, FlatTool, Parameter, Result
from copilot.workspace.tree import quoted, tree

if TYPE_CHECKING:
    from copilot.workspace.globs import Glob

_MAX_CHARS = 10_000  # more names than this crowd the context, and a narrower call finds the rest
_COUNTED_FILES = 10_000
_DEFAULT_DEPTH = 2


def list_dir(context: Context, path: str = ".", depth: int | None = None, glob: str = "") -> Result:
    from copilot.workspace.globs import path_and_glob

    path, wanted = path_and_glob(context.workspace, path, glob)
    if not context.workspace.is_folder(path):
        raise Refusal(f"{path} is a file. Use read_file.")
    if not os.access(context.workspace.absolute(path), os.R_OK) and os.path.exists(context.workspace.absolute(path)):
        raise Refusal(f"cannot list {path or '.'}: permission denied.")
    room = min(context.budget, _MAX_CHARS)
    if wanted:
        result = _names(context, wanted, room - 200)
        ignored = "[Ignored: depth, since glob looks at any depth.]\n" if depth else ""
        return result._replace(content=ignored + result.content)
    listed = tree(context.workspace, path, depth or _DEFAULT_DEPTH, room)
    return Result(listed, counted(sum(not line.startswith("(") for line in listed.split("\n")), "folder"))


def _names(context: Context, glob: "Glob", room: int) -> Result:
    """Folders that fit come first, since a glob such as `*test*` often means them."""
    workspace, top = context.workspace, glob.top()
    folders, files = [], []
    for folder in workspace.folders(top):
        context.cancel.raise_if_cancelled()
        listing, prefix = workspace.listing(folder, named=folder == top), os.path.join(folder, "")
        if not glob.matches(folder) or folder == top:
            folders += [f"{prefix}{name}/" for name in listing.folders if glob.matches(prefix + name)]
        files += [prefix + name for name in listing.files if glob.matches(prefix + name)]
        files += [f"{prefix}{name}@" for name in listing.links if glob.matches(prefix + name)]
        if len(files) > _COUNTED_FILES:
            break
    if not (folders or files):
        raise glob.fits_nothing()
    counts = [counted(len(names), noun) for names, noun in ((folders, "folder"), (files, "file")) if names]
    total = ("at least " if len(files) > _COUNTED_FILES else "") + " and ".join(counts)
    lines, is_cut = page_of(map(quoted, folders + files), room)
    if is_cut:
        lines.append(f"[Cut: {len(lines)} shown, of {total}. Narrow the path or glob.]")
    return Result("\n".join(lines), total)


TOOL = FlatTool(
    "List a folder as a tree, or find files by name. Ignored and secret files are hidden.",
    {
        "path": Parameter("string", "Default: the root", ("dir_path", "directory", "target_directory", "folder")),
        "depth": Parameter("integer", "Default 2", ("max_depth",), minimum=1),
        "glob": Parameter("string", "Find names at any depth, as *cart*.{ts,tsx}", ("pattern", "glob_pattern")),
    },
    (),
    list_dir,
)
