"""Git's `diff` and `show`, as lines. A file is read only when its lines are asked for."""

import re
import stat
from collections.abc import Iterator

from copilot.errors import Refusal
from copilot.patch.diff import unified
from copilot.text import bare_lines, counted
from copilot.workspace.git import revisions
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.git.comparison import Comparison, Pair, between_commits, with_index, with_working_tree
from copilot.workspace.git.history import commits
from copilot.workspace.git.revisions import SHORT_ID
from copilot.workspace.git.versions import text_of
from copilot.workspace.nearest import missing_file_or_folder
from copilot.workspace.shown import Shown

_NAMED_FILES = 100
_BATCH_FILES = 50
_BULK_LINES = 40  # shown of a deleted or generated file, when it is one among others
_GENERATED = re.compile(r"(\.lock|[-.]lock\.(json|yaml)|go\.sum|\.min\.(js|css)|\.map|\.snap)$")


def diff_view(checkout: Checkout, revision: str) -> Iterator[str]:
    if span := revisions.commit_range(checkout, revision):
        start = revisions.fork_point(checkout, span.start, span.end) if span.from_fork else span.start
        title = f"{span.end[:SHORT_ID]} against {start[:SHORT_ID]}"
        return _report(checkout, title, between_commits(checkout, start, span.end))
    head = revisions.head(checkout)
    base, described = (head, "HEAD") if head else (revisions.empty_tree(checkout), "nothing (no commits yet)")
    if revisions.is_staged(revision):
        return _report(checkout, f"the index against {described}", with_index(checkout, base))
    if revision not in ("", "HEAD"):
        base = revisions.fork_point(checkout, revisions.commit(checkout, revision), revisions.commit(checkout, "HEAD"))
        described = f"{base[:SHORT_ID]}, where it forked from {revision}"
    return _report(checkout, f"the working tree against {described}", with_working_tree(checkout, base))


def show_view(checkout: Checkout, revision: str) -> Iterator[str]:
    if ".." in revision or revisions.is_staged(revision):
        yield from diff_view(checkout, revision)
        return
    commit_id = revisions.commit(checkout, revision or "HEAD")
    if checkout.name and not revision:
        commit_id = checkout.answer("rev-list", "--max-count=1", commit_id, *checkout.pathspec) or commit_id
    [commit] = commits(checkout, "--no-walk", commit_id, "--")
    yield commit.heading
    yield from (f"    {line}" for line in commit.body)
    parent = commit.parents[0] if commit.parents else revisions.empty_tree(checkout)
    title = "this merge against its first parent" if commit.parents[1:] else "this commit"
    yield from _report(checkout, title, between_commits(checkout, parent, commit.id))


def _report(checkout: Checkout, title: str, comparison: Comparison) -> Iterator[str]:
    pairs, hidden = comparison
    if not (pairs or checkout.workspace.exists(checkout.path)):
        raise missing_file_or_folder(checkout.workspace, checkout.path)
    where = f" in {checkout.path}" if checkout.path else ""
    left_out = f" Not shown: {counted(hidden, 'hidden file')}." if hidden else ""
    yield f"{counted(len(pairs), 'file') if pairs else 'No visible file'} changed{where}: {title}.{left_out}"
    is_one_of_many = len(pairs) > 1
    if is_one_of_many:
        yield from (f"  {_described(pair)}" for pair in pairs[:_NAMED_FILES])
    if len(pairs) > _NAMED_FILES:
        yield f"  (+{len(pairs) - _NAMED_FILES:,} more; name a folder as the path)"
    for index, pair in enumerate(pairs):
        checkout.cancel.raise_if_cancelled()
        if index % _BATCH_FILES == 0:
            versions = [version for each in pairs[index : index + _BATCH_FILES] for version in each if version]
            checkout.read_ahead([version.object_id for version in versions if version.object_id])
        yield ""
        yield f"--- {f'a/{pair.old.path}' if pair.old else '/dev/null'}"
        yield f"+++ {f'b/{pair.new.path}' if pair.new else '/dev/null'}"
        lines = _file_lines(checkout, pair)
        is_bulk = pair.new is None or _GENERATED.search(pair.path)
        if is_one_of_many and is_bulk and len(lines) > _BULK_LINES:
            lines[_BULK_LINES:] = [f"[Cut: {len(lines) - _BULK_LINES:,} more lines. Name this file as the path.]"]
        yield from lines


def _described(pair: Pair) -> str:
    if not (pair.old and pair.new):
        return f"{'new' if pair.new else 'deleted'} {pair.path}"
    return f"edited {pair.path}" if pair.old.path == pair.path else f"renamed {pair.old.path} to {pair.path}"


def _file_lines(checkout: Checkout, pair: Pair) -> list[str]:
    old, new = pair
    notes = []
    if old and new and stat.S_ISREG(old.mode & new.mode) and (old.mode ^ new.mode) & stat.S_IXUSR:
        notes.append(f"[{'Now' if new.mode & stat.S_IXUSR else 'No longer'} executable.]")
    if old and new and old.object_id == new.object_id:
        return [*notes, "[The content is the same.]"]
    try:
        before, after = (text_of(checkout, version) if version else Shown("") for version in pair)
    except Refusal as refusal:
        return [*notes, f"[Not compared: {refusal}]"]
    hunks = [line.removesuffix("\n") for line in unified(bare_lines(before.text), bare_lines(after.text))]
    if not (hunks or notes):
        same = "[No line differs; line endings, the encoding or a notebook's metadata may.]"
        notes.append(same if old and new else "[Empty.]")
    return [*notes, *dict.fromkeys(before.notes + after.notes), *hunks]
