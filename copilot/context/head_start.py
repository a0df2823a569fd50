"""What the first request shows unasked: a compact tree, and the files and definitions that the prompt names."""

from copilot.context.prompt import Prompt
from copilot.context.relevance import excerpts
from copilot.text import tagged
from copilot.workspace.files import Workspace
from copilot.workspace.tree import tree

_BUDGET, _TREE_BUDGET = 11_000, 1500  # characters
_SMALL_BUDGET, _SMALL_TREE_BUDGET = 3200, 400  # on a CPU, every token is felt
_PROMPT_CHARS = 2000


def head_start(
    workspace: Workspace, prompt: Prompt, room: int, *, small: bool, with_tree: bool
) -> tuple[str, list[str]]:
    """At most `room` characters, and the paths of the files that they or the prompt's attachments show."""
    budget = min(_SMALL_BUDGET if small else _BUDGET, room)
    paths = list(prompt.paths)
    if budget < 500:
        return "", paths
    parts = []
    if with_tree:
        listing = tree(workspace, "", 3, min(_SMALL_TREE_BUDGET if small else _TREE_BUDGET, budget))
        parts.append(tagged("project_files", listing))
    guess = small and not prompt.attached  # what the user attached is what they mean
    found = excerpts(workspace, prompt.text[:_PROMPT_CHARS], budget - sum(map(len, parts)), guess=guess)
    for excerpt in reversed(found):  # the best one last, next to the question, where a model heeds it most
        if excerpt.path not in prompt.paths:
            lines = f"{excerpt.first}-{excerpt.last}" if excerpt.is_part else ""
            parts.append(tagged("file", excerpt.text, path=excerpt.path, lines=lines))
            paths.insert(len(prompt.paths), excerpt.path)
    return "\n\n".join(parts), paths
