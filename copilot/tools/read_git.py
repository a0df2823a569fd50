"""`read_file` with `git` or `revision`."""

from collections.abc import Iterator, Sequence
from itertools import islice

from copilot.errors import Refusal
from copilot.text import counted
from copilot.tools.excerpt import CLOSING_CHARS, Selection, excerpt, numbered
from copilot.tools.paging import LINE_CHARS, PAGE_LINES, cut_line, page_of
from copilot.tools.tool import Context, Result
from copilot.workspace.git import revisions
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.git.diff import diff_view, show_view
from copilot.workspace.git.history import Origin, blame, log_view
from copilot.workspace.git.versions import file_at, text_of
from copilot.workspace.shown import Shown, current

_LOG_LINES = 100
_MAX_LOG_LINE = 100_000


def read_git(context: Context, path: str, view: str, revision: str, selection: Selection) -> Result:
    checkout = Checkout(context.workspace, path, context.cancel)
    if not view:
        return excerpt(path, _as_it_was(checkout, revision), selection, context.budget)
    if view == "blame":
        return _blame(checkout, revision, selection, context.budget)
    first = selection.start_line or 1
    if first < 0:
        raise Refusal(f"with git={view}, start_line counts the lines of the view from 1.")
    count = selection.end_line - first + 1 if selection.end_line and selection.end_line > 0 else None
    if count is not None and count < 1:
        raise Refusal(f"end_line ({selection.end_line}) is before start_line ({first}).")
    limit = min(count or (_LOG_LINES if view == "log" else PAGE_LINES), PAGE_LINES)
    if view == "log":  # each commit takes a line or more
        lines = log_view(checkout, revision, min(first + limit, _MAX_LOG_LINE))
    else:
        lines = diff_view(checkout, revision) if view == "diff" else show_view(checkout, revision)
    result = _paged(lines, first, limit, context.budget)
    ignored = "[Ignored: symbol, which goes with blame or a plain read.]\n" if selection.symbol else ""
    return result._replace(content=ignored + result.content, summary=f"{view}: {result.summary}")


def _paged(lines: Iterator[str], first: int, limit: int, budget: int) -> Result:
    room = budget - CLOSING_CHARS
    rest = (cut_line(line, min(LINE_CHARS, room // 2)) for line in islice(lines, min(first - 1, 1 << 40), None))
    shown, has_more = page_of(rest, room, limit)
    if not shown:
        raise Refusal(f"start_line is {first}, but this view is shorter. It counts the view's lines, not the file's.")
    summary = counted(len(shown), "line")
    last = first + len(shown) - 1
    if has_more:
        shown.append(f"[Cut: lines {first}-{last} of this view. Go on with start_line={last + 1}, or narrow the path.]")
    elif first > 1:
        shown.append(f"[Lines {first}-{last} of this view, which ends here.]")
    return Result("\n".join(shown), summary)


def _as_it_was(checkout: Checkout, revision: str) -> Shown:
    if ".." in revision:
        raise Refusal('a range of commits goes with git="diff" or git="log".')
    commit = revisions.STAGED if revisions.is_staged(revision) else revisions.commit(checkout, revision)
    version = file_at(checkout, commit, revision)
    try:
        return text_of(checkout, version)
    except Refusal as refusal:
        raise Refusal(f"cannot read {checkout.path} in {revision}: {refusal}") from None


def _blame(checkout: Checkout, revision: str, selection: Selection, budget: int) -> Result:
    """Numbered lines, each run of them under the commit that last changed it."""
    path, workspace = checkout.path, checkout.workspace
    if workspace.is_folder(path):
        raise Refusal(f'blame takes a file, and {path or "."} is a folder. Use git="log".')
    shown = _as_it_was(checkout, revision) if revision else current(workspace, path)
    is_latest = not revision or revisions.is_staged(revision)
    commit = revisions.head(checkout) if is_latest else revisions.commit(checkout, revision)

    def with_origins(lines: Sequence[str], spans: list[range], room: int) -> Iterator[str]:
        indexes = list(islice((index for span in spans for index in span), PAGE_LINES + 1))
        origins = blame(checkout, commit, lines, range(indexes[0], indexes[-1] + 1))
        described: set[Origin] = set()
        latest = None
        for index, line in zip(indexes, numbered(lines, spans, room // 2), strict=False):
            origin = origins[index]
            yield line if origin == latest else f"[{origin.label if origin in described else origin.heading}]\n{line}"
            described.add(origin)
            latest = origin

    result = excerpt(path, shown, selection, budget, with_origins)
    return result._replace(summary=f"blame: {result.summary}")
