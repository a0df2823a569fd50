"""The `grep` tool: its parameters. The work is in grep_search.py, which a turn without a search need not load."""

from typing import Any

from copilot.tools.tool import Context, FlatTool, Parameter, Result


def grep(where: Context, /, **arguments: Any) -> Result:
    from copilot.tools.grep_search import Query, search

    return search(where, Query(**arguments))


TOOL = FlatTool(
    "Search file contents. Each hit comes with its line number and its enclosing definition's range.",
    {
        "pattern": Parameter(
            "string", "RE2 regex; join alternatives with |. With \\n it spans lines", ("query", "regex", "search")
        ),
        "path": Parameter(
            "string", "A file or folder. A dependency is searched only if named", ("dir_path", "directory", "file_path")
        ),
        "glob": Parameter("string", "As *.{ts,tsx} or src/**,!*.md", ("include", "include_pattern", "file_pattern")),
        "ignore_case": Parameter("boolean", "Default false", ("-i", "case_insensitive")),
        "context": Parameter(
            "integer", "Lines round each hit, up to 50; may save a read", ("-C", "context_lines"), minimum=0, maximum=50
        ),
        "files_only": Parameter("boolean", "Give only counts by file", ("files_with_matches", "-l")),
        "output_mode": Parameter("string", choices=("content", "files_with_matches", "count"), listed=False),
        "case_sensitive": Parameter("boolean", listed=False),
        "multiline": Parameter("boolean", listed=False),
        "literal": Parameter("boolean", aliases=("fixed_strings",), listed=False),
    },
    ("pattern",),
    grep,
)
