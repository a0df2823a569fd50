"""Git's `log` and `blame`."""

import re
import stat
from collections.abc import Iterator, Sequence

from copilot.encoding import decode
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.patch.diff import changed_spans
from copilot.patch.notebook import is_notebook
from copilot.text import bare_lines, one_line
from copilot.workspace.git import revisions
from copilot.workspace.git.checkout import Checkout, GitFailed
from copilot.workspace.git.revisions import SHORT_ID
from copilot.workspace.git.versions import Version, data_of, stored_version, text_of
from copilot.workspace.nearest import missing_file_or_folder

_BODY_LINES = 4  # of each message in a log
_TRAILER = re.compile(r"[A-Z][\w-]*-(by|[Ii]d): |(Cc|Link): ", re.IGNORECASE)
_LOG = ("log", "--no-notes", "--no-patch", "--encoding=UTF-8", "--date=short")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    heading: str  # its short id, date, author and subject
    body: list[str]


class Origin(NamedTuple):
    """Where a line came from."""

    label: str  # enough for one that was already described
    heading: str


_UNCOMMITTED = Origin("not committed yet", "not committed yet")


def commits(checkout: Checkout, *selection: str) -> list[Commit]:
    # The whole message is masked before it is split: git's own subject line would join the lines of a key block.
    output = checkout.run("-c", "log.follow=false", *_LOG, "-z", "--format=%H %P%n%ad %an%n%B", *selection)
    found = []
    for entry in output.decode(errors="replace").split("\0")[:-1]:
        ids, _, rest = entry.partition("\n")
        byline, subject, *body = [*bare_lines(checkout.workspace.masker.mask(rest).rstrip()), ""]
        commit_id, *parents = ids.split()
        heading = f"{commit_id[:SHORT_ID]} {one_line(byline, 80)}: {one_line(subject, 300)}"
        found.append(Commit(commit_id, parents, heading, bare_lines("\n".join(body).strip("\n"))))
    return found


def log_view(checkout: Checkout, revision: str, limit: int) -> Iterator[str]:
    """At most `limit` commits, newest first. A file is followed through renames."""
    if span := revisions.commit_range(checkout, revision):
        selection = f"{span.start}{'...' if span.from_fork else '..'}{span.end}"
    else:
        selection = revisions.commit(checkout, revision or "HEAD")
    arguments = (f"--max-count={limit}", selection, *checkout.pathspec)
    workspace = checkout.workspace
    is_file = workspace.exists(checkout.path) and not workspace.is_folder(checkout.path)
    try:
        found = commits(checkout, "--follow", *arguments) if is_file else commits(checkout, *arguments)
    except GitFailed:  # following compares old contents, which a partial clone lacks
        found = commits(checkout, *arguments)
    if not found:
        if not workspace.exists(checkout.path):
            raise missing_file_or_folder(workspace, checkout.path)
        yield f"No commit in {revision or 'HEAD'} changes {checkout.path or 'the project'}."
    for commit in found:
        yield commit.heading
        body = [line for line in commit.body if line.strip() and not _TRAILER.match(line)]
        yield from (f"    {one_line(line, 200)}" for line in body[:_BODY_LINES])
        if len(body) > _BODY_LINES:
            yield '    … (git="show" has the rest)'


def blame(checkout: Checkout, commit: str | None, lines: Sequence[str], wanted: range) -> dict[int, Origin]:
    """For each `wanted` index into `lines`, the commit, up to `commit`, that last changed that line.

    Git blames only the committed file, so it never reads the working tree. `lines` are then matched with that file.
    """
    if is_notebook(checkout.path):
        raise Refusal('git blames a notebook\'s JSON, not its cells. Use git="log" and git="show".')
    origins = dict.fromkeys(wanted, _UNCOMMITTED)
    version = stored_version(checkout, commit, checkout.name) if commit else None
    if not (commit and version and stat.S_ISREG(version.mode)):
        return origins
    stored_index = _unchanged(bare_lines(text_of(checkout, version).text), lines)
    git_numbers = _git_line_numbers(checkout, version)
    numbers = {index: git_numbers[stored_index[index]] for index in wanted if index in stored_index}
    if not numbers:
        return origins
    span = f"-L{min(numbers.values())},{max(numbers.values())}"
    output = checkout.run("blame", "--incremental", span, commit, *checkout.pathspec)
    ids = {}
    for commit_id, first, count in re.findall(r"(?m)^([0-9a-f]{40,64}) \d+ (\d+) (\d+)$", output.decode("latin-1")):
        ids.update(dict.fromkeys(range(int(first), int(first) + int(count)), commit_id))
    found = commits(checkout, "--no-walk", *set(ids.values()), "--")
    known = {each.id: Origin(each.id[:SHORT_ID], each.heading) for each in found}
    return origins | {index: known[ids[number]] for index, number in numbers.items()}


def _unchanged(old: list[str], new: Sequence[str]) -> dict[int, int]:
    """The index in `old` of each line of `new` that is still the same."""
    kept: dict[int, int] = {}
    old_at = new_at = 0
    for old_start, old_end, new_start, new_end in [*changed_spans(old, new), (len(old), 0, len(new), 0)]:
        kept.update(zip(range(new_at, new_start), range(old_at, old_start), strict=True))
        old_at, new_at = old_end, new_end
    return kept


def _git_line_numbers(checkout: Checkout, version: Version) -> list[int]:
    """Git's number for each of our lines. It ends a line at each byte 10, even inside UTF-16, and not at a lone CR."""
    data = data_of(checkout, version)
    text = decode(data) or ""
    if text.count("\n") != data.count(b"\n"):
        raise Refusal('git cannot tell this file\'s lines apart in its encoding. Use git="log" and git="show".')
    numbers = [1]
    for ending in re.findall(r"\r?\n|\r", text):
        numbers.append(numbers[-1] if ending == "\r" else numbers[-1] + 1)
    return numbers
