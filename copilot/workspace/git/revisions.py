"""A revision as the model wrote it, to a commit's id. Only such ids are ever handed to other commands."""

import os
import re

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.text import counted, shorten
from copilot.workspace.git.checkout import Checkout

STAGED = "staged"
SHORT_ID = 10


class Range(NamedTuple):
    start: str
    end: str
    from_fork: bool  # written with three dots


def is_staged(revision: str) -> bool:
    return revision.lower().removeprefix("--") in (STAGED, "cached")


def head(checkout: Checkout) -> str | None:
    """None before the first commit."""
    found = _look_up(checkout, "HEAD")
    if not found:
        checkout.run("rev-parse", "--git-dir")  # fails if the reason is that git cannot read the repository
    return found


def commit(checkout: Checkout, revision: str) -> str:
    # `REV:path` would name any file, and `:/text` and `^{/text}` would search messages that are not masked.
    if revision.startswith("-") or ":" in revision or "{/" in revision or not revision.isprintable():
        raise Refusal(
            f"{shorten(revision, 80)!r} is not a revision. Give a branch, a tag or a commit such as HEAD~1, "
            "and put the file in path."
        )
    if found := _look_up(checkout, revision):
        return found
    if is_staged(revision):
        raise Refusal('the index is no commit. Use revision="staged" with git="diff", or alone.')
    if not head(checkout):
        raise Refusal('this branch has no commits yet. git="diff" shows its files as new.')
    raise Refusal(f"there is no commit {shorten(revision, 80)}. {_nearest(checkout, revision)}")


def commit_range(checkout: Checkout, revision: str) -> Range | None:
    """`A..B` or `A...B`, where a missing end is HEAD. None if `revision` is no range."""
    if not (found := re.fullmatch(r"(.*?)(\.{2,3})(.*)", revision)):
        return None
    return Range(commit(checkout, found[1] or "HEAD"), commit(checkout, found[3] or "HEAD"), found[2] == "...")


def fork_point(checkout: Checkout, first: str, second: str) -> str:
    if found := checkout.answer("merge-base", first, second):
        return found
    both = f"{first[:SHORT_ID]}..{second[:SHORT_ID]}"
    raise Refusal(f"the two commits share no history in this clone. The revision {both} compares them directly.")


def empty_tree(checkout: Checkout) -> str:
    """What comes before a first commit. Its id depends on the repository's hash function."""
    return checkout.run("hash-object", "-t", "tree", "--stdin").decode().strip()


def _look_up(checkout: Checkout, revision: str) -> str | None:
    found = checkout.answer("rev-parse", "--verify", "--quiet", f"{revision[:1000]}^{{commit}}")
    return found if re.fullmatch(r"[0-9a-f]{40,64}", found) else None


def _nearest(checkout: Checkout, revision: str) -> str:
    from difflib import get_close_matches

    base = re.split(r"[~^@]", revision[:200])[0] or "HEAD"
    if base != revision and (tip := _look_up(checkout, base)):
        depth = int(checkout.answer("rev-list", "--count", "--first-parent", tip) or 1)
        return f"{base} has {counted(depth, 'commit')} in line; the oldest is {base}~{depth - 1}."
    listing = checkout.answer("for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "--count=2000")
    names = listing.splitlines() or ["HEAD"]
    wanted = ("main", "master") if base in ("main", "master") else (base,)
    near = [name for name in names if name.rpartition("/")[2] in wanted]
    near = near or get_close_matches(base, [*names, "HEAD", STAGED], 3)
    if not near and re.fullmatch(r"[0-9a-f]{4,64}", base):
        recent = os.fsdecode(checkout.run("rev-list", "--max-count=1000", "HEAD", "--")).split()
        near = get_close_matches(base[:SHORT_ID], [each[:SHORT_ID] for each in recent], 1)
    if near:
        return f"Did you mean {' or '.join(near[:3])}?"
    return f'The latest branches and tags are {", ".join(names[:6])}; git="log" lists commits.'
