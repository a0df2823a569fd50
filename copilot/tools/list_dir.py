from copilot.errors import Refusal
from copilot.tools.tool import Context, FlatTool, Result
from copilot.workspace.tree import tree

_MAX_CHARS = 10_000  # more names than this crowd the context, and a narrower call finds the rest


def list_dir(context: Context, path: str = ".", depth: int = 2) -> Result:
    workspace = context.workspace
    path = workspace.resolve(path)
    if not workspace.exists(path):
        raise workspace.missing(path)
    if not workspace.is_folder(path):
        raise Refusal(f"{path} is a file. Use read_file.")
    return Result(tree(workspace, path, max(depth, 1), min(context.budget, _MAX_CHARS)), "listed")


TOOL = FlatTool(
    'List a folder, 2 levels deep unless told. Ignored and secret files are hidden. Example: {"path": "src"}',
    {"path": "string", "depth": "integer"},
    (),
    list_dir,
)
