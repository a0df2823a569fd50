"""Where in a file each hunk belongs. Where that is in doubt, the patch is refused."""

from copilot.patch.indentation import NO_SHIFT
from copilot.patch.match import Match, Matcher
from copilot.patch.misses import ambiguous, not_found
from copilot.patch.operations import Hunk, PatchError
from copilot.text import one_line

# A number that is this close to one match, and this far from all others, still says which is meant.
_NEAR_LINES, _FAR_LINES = 2, 10
_ANCHOR_PLACES = 20


def locate(lines: list[str], hunks: list[Hunk]) -> list[Match]:
    """The place of each hunk among `lines`, which have no endings."""
    exact = [Match(hunk.position) for hunk in hunks if hunk.position is not None and _is_at(lines, hunk, hunk.position)]
    return exact if len(exact) == len(hunks) else _search(Matcher(lines), hunks)


def _is_at(lines: list[str], hunk: Hunk, position: int) -> bool:
    old = _old_lines(hunk)
    end = position + len(old)
    return bool(old) and position >= 0 and lines[position:end] == old and (end == len(lines) or not hunk.at_end)


def _search(matcher: Matcher, hunks: list[Hunk]) -> list[Match]:
    options = [_candidates(matcher, hunk) for hunk in hunks]
    numbered = [_numbered(hunk, matches) for hunk, matches in zip(hunks, options, strict=True)]
    # One wrong line number shows that the others cannot be trusted to choose either.
    numbers_hold = all(found or hunk.position is None for hunk, found in zip(hunks, numbered, strict=True))
    located: list[Match] = []
    cursor = 0
    for index, hunk in enumerate(hunks):
        what = f"hunk {index + 1}" if len(hunks) > 1 else "the hunk"
        old, matches = _old_lines(hunk), options[index]
        if not old and (not matches or (hunk.position is not None and not numbers_hold)):
            raise PatchError(f"{what} has no context, so its place is unknown. Add the lines around it.")
        repeats_anchor = bool(hunk.anchors) and index > 0 and hunk.anchors == hunks[index - 1].anchors
        if old and repeats_anchor and any(match in located for match in matches):
            matches = matcher.find_lines(old, cursor, limit=1)  # an earlier hunk took the first match
        if not matches:
            raise not_found(matcher.lines, old, what)
        in_order = [match for match in matches if match.line >= cursor]
        if numbered[index] and numbers_hold:
            matches = numbered[index]
        elif in_order and all(match in in_order for match in numbered[index]):
            matches = in_order
        if len(matches) > 1:
            raise ambiguous(what, matches, "Add context lines, or an `@@ line` anchor above it.")
        located.append(matches[0])
        cursor = matches[0].line + len(old)
    return located


def _old_lines(hunk: Hunk) -> list[str]:
    return [line.rstrip("\r\n") for line in hunk.side("-")]


def _numbered(hunk: Hunk, matches: list[Match]) -> list[Match]:
    """The match that the hunk's line number points to, if it points to one."""
    if (position := hunk.position) is None:
        return []
    about = [match for match in matches if abs(match.line - position) <= _FAR_LINES]
    allowed = _NEAR_LINES if len(about) == 1 and len(matches) > 1 else 0
    return [match for match in about if abs(match.line - position) <= allowed]


def _candidates(matcher: Matcher, hunk: Hunk) -> list[Match]:
    old, size = _old_lines(hunk), len(matcher.lines)
    if hunk.anchors and (old or not hunk.at_end):
        found = {match.line: match for line in _anchored(matcher, hunk) for match in _first_after(matcher, old, line)}
        return list(found.values())
    if not old:
        if hunk.position is not None and size:
            return [Match(max(hunk.position, 0))] if hunk.position <= size else []
        return [Match(size)] if hunk.appends or hunk.at_end or not size else []
    if hunk.at_end and (at_end := matcher.find_lines(old, size - len(old))):
        return at_end
    matches = matcher.find_lines(old)
    if hunk.position is not None and all(match.line != hunk.position for match in matches):
        # Differences that a reader cannot see do not make the numbered place a worse match.
        there = matcher.find_lines(old, hunk.position, hunk.position + len(old))
        matches += [match for match in there if match.shift == NO_SHIFT]
    return matches


def _anchored(matcher: Matcher, hunk: Hunk) -> list[int]:
    """The lines that a hunk's anchors lead to. Each anchor after the first is looked for below the one before."""
    places: list[int] = []
    for anchor in hunk.anchors:
        if places:
            places = [line for place in places for line in matcher.anchors(anchor, place + 1, 1)]
        else:
            places = matcher.anchors(anchor, 0, _ANCHOR_PLACES)
        if not places:
            raise not_found(matcher.lines, [anchor], f"the anchor `{one_line(anchor)}`")
    return places


def _first_after(matcher: Matcher, old: list[str], anchor: int) -> list[Match]:
    """A forgiven match inside the anchor's own block comes before an exact one in some later block."""
    if not old:
        return [Match(anchor + 1)]
    inside = matcher.find_lines(old, anchor, matcher.block_end(anchor) + len(old) - 1, limit=1)
    return inside or matcher.find_lines(old, anchor, limit=1)
