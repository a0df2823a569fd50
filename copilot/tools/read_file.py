"""The `read_file` tool. Git's views are in read_git.py."""

from typing import Any

from copilot.errors import Refusal
from copilot.images import MAX_IMAGE_BYTES, data_url, image_type
from copilot.tools.tool import Context, FlatTool, Parameter, Result

_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")


def read_file(
    context: Context, path: str, git: str = "", revision: str = "", limit: int | None = None, **chosen: Any
) -> Result:
    # Every run imports this file for the tool's description, and many read nothing.
    from copilot.tools.excerpt import Selection, excerpt
    from copilot.workspace.shown import current

    workspace = context.workspace
    path = workspace.resolve(path)
    selection = Selection(**chosen).limited_to(limit)
    if git or revision.strip():
        from copilot.tools.read_git import read_git

        return read_git(context, path, git, revision.strip(), selection)
    if workspace.is_folder(path):
        raise Refusal(f'{path or "."} is a folder. Use list_dir, or git="diff" for what changed in it.')
    if path.lower().endswith(_IMAGE_ENDINGS) and (image := _image(context, path)):
        return image
    return excerpt(path, current(workspace, path), selection, context.budget)


def _image(context: Context, path: str) -> Result | None:
    """None if the file is unreadable or no image after all. Reading it as text then says what is wrong."""
    try:
        data = context.workspace.read_bytes(path)
    except (OSError, Refusal):
        return None
    if not (kind := image_type(data)):
        return None
    if not context.sees_images:
        raise Refusal(f"{path} is an image, and this model cannot see images.")
    if len(data) > MAX_IMAGE_BYTES:
        raise Refusal(f"{path} is an image of {len(data) >> 20} MB, and the limit is {MAX_IMAGE_BYTES >> 20} MB.")
    described = f"{kind.upper()} image, {len(data):,} bytes"
    return Result(f"{path} is attached ({described}).", described, (path,), (data_url(data),))


_PATH_ALIASES = ("file_path", "file", "filename", "target_file", "absolute_path", "relative_path")

TOOL = FlatTool(
    "Read a file as numbered lines; a long one is paged, after an outline. Also notebooks, images and git history. "
    "Installed dependencies can be read by path.",
    {
        "path": Parameter("string", "A file; with git, also a folder or . for all", _PATH_ALIASES),
        "start_line": Parameter("integer", "From 1; negative counts from the end", ("offset", "line_start", "start")),
        "end_line": Parameter("integer", "Inclusive", ("line_end", "end")),
        "symbol": Parameter("string", "Read just this definition, as Class.method"),
        "git": Parameter(
            "string",
            "diff: uncommitted changes, new files too. show: one commit",
            choices=("diff", "log", "blame", "show"),
        ),
        "revision": Parameter(
            "string",
            "A commit, branch, A..B or staged. Alone: the file as it was. With diff: all changes since forking from it",
            ("rev", "ref", "commit"),
        ),
        "limit": Parameter("integer", aliases=("num_lines", "max_lines"), minimum=1, listed=False),
    },
    ("path",),
    read_file,
)
