"""The smallest difference between two lists of lines, in time and memory that grow in line with them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

Span = tuple[int, int, int, int]  # old[a:b] became new[c:d]
_Pair = tuple[int, int]  # a line that stays: its index in the old list and in the new

_CONTEXT = 3
# An exact comparison takes one bit for each pair of lines: 32 MB at this limit.
_EXACT_PAIRS = 16_000 * 16_000
_WINDOW_LINES = 4_000


def changed_spans(old: Sequence[str], new: Sequence[str]) -> Iterator[Span]:
    """The stretches that differ, in order."""
    head, tail = _common_ends(old, new)
    kept = _kept_lines(old[head : len(old) - tail], new[head : len(new) - tail])
    spans = []
    old_at = new_at = 0
    for i, j in [*kept, (len(old) - head - tail, len(new) - head - tail)]:
        if i > old_at or j > new_at:
            spans.append((head + old_at, head + i, head + new_at, head + j))
        old_at, new_at = i + 1, j + 1
    return iter(_joined(spans, old, new))


def _common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    shorter = min(len(old), len(new))
    head = tail = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    while head + tail < shorter and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> Iterable[_Pair]:
    shared = set(old).intersection(new)
    if len(old) == len(new):
        # Lines replaced in place by ones that occur nowhere else, as after a rename.
        same = [n for n, line in enumerate(old) if line == new[n]]
        if len(same) == sum(line in shared for line in new):
            return zip(same, same, strict=True)
    # A line that only one side has cannot stay. Without those, the two sides are often equal.
    numbers = {line: number for number, line in enumerate(dict.fromkeys(old)) if line in shared}
    old_places = [n for n, line in enumerate(old) if line in shared]
    new_places = [n for n, line in enumerate(new) if line in shared]
    first, second = [numbers[old[n]] for n in old_places], [numbers[new[n]] for n in new_places]
    compare = _compare_exactly if len(first) * len(second) <= _EXACT_PAIRS else _compare_between_anchors
    return [(old_places[i], new_places[j]) for i, j in compare(first, second)]


def _compare_exactly(old: list[int], new: list[int]) -> list[_Pair]:
    head, tail = _common_ends(old, new)
    if head + tail == min(len(old), len(new)):
        blocks = [(0, 0, head), (len(old) - tail, len(new) - tail, tail)]
    else:
        from rapidfuzz.distance import Indel  # slow to import, and most edits never get here

        blocks = [(block.a, block.b, block.size) for block in Indel.editops(old, new).as_matching_blocks()]
    return [(i + n, j + n) for i, j, size in blocks for n in range(size)]


def _compare_between_anchors(old: list[int], new: list[int]) -> list[_Pair]:
    """For huge lists: lines that occur once on each side cut them into pieces, which are compared one by one."""
    kept: list[_Pair] = []
    old_at = new_at = 0
    for i, j in [*_anchors(old, new), (len(old), len(new))]:
        if i > old_at and j > new_at:
            kept += [(old_at + a, new_at + b) for a, b in _compare_in_windows(old[old_at:i], new[new_at:j])]
        kept.append((i, j))
        old_at, new_at = i + 1, j + 1
    return kept[:-1]


def _anchors(old: list[int], new: list[int]) -> list[_Pair]:
    """The longest chain of lines that occur once on each side and in the same order, by patience sorting."""
    old_counts, new_counts = Counter(old), Counter(new)
    new_places = {line: j for j, line in enumerate(new) if old_counts[line] == new_counts[line] == 1}
    pairs = [(i, new_places[line]) for i, line in enumerate(old) if line in new_places]
    chain_ends: list[int] = []  # the lowest place in `new` at which a chain of each length ends
    lengths = []
    for _, j in pairs:
        length = bisect_left(chain_ends, j)
        chain_ends[length : length + 1] = [j]
        lengths.append(length + 1)
    chain: list[_Pair] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(chain_ends) - len(chain):
            chain.append(pair)
    return chain[::-1]


def _compare_in_windows(old: list[int], new: list[int]) -> Iterator[_Pair]:
    """Only the first half of a window is trusted, since the window's edge distorts the rest."""
    i = j = 0
    half = _WINDOW_LINES // 2
    while (len(old) - i) * (len(new) - j) > _EXACT_PAIRS:
        pairs = _compare_exactly(old[i : i + _WINDOW_LINES], new[j : j + _WINDOW_LINES])
        trusted = [(i + a, j + b) for a, b in pairs if a < half or b < half]
        yield from trusted
        last_i, last_j = trusted[-1] if trusted else (i, j)
        if max(last_i - i, last_j - j) < half // 2:  # the two windows have next to nothing in common
            last_i, last_j = i + half, j + half
        i, j = last_i + 1, last_j + 1
    yield from ((i + a, j + b) for a, b in _compare_exactly(old[i:], new[j:]))


def _joined(spans: list[Span], old: Sequence[str], new: Sequence[str]) -> list[Span]:
    """Join neighbours where that changes no more lines, so that a blank line or a brace does not split a block."""
    joined: list[Span] = []
    for span in spans:
        a, b, c, d = span
        while joined:
            last_a, last_b, last_c, _ = joined[-1]
            gap = a - last_b
            if old[last_b:a] == old[b - gap : b] == new[d - gap : d]:  # the lines between can go after both
                a, b, c, d = last_a, b - gap, last_c, d - gap
            elif old[last_b:a] == old[last_a : last_a + gap] == new[last_c : last_c + gap]:  # or before both
                a, c = last_a + gap, last_c + gap
            else:
                break
            joined.pop()
        if a < b or c < d:
            joined.append((a, b, c, d))
    return joined


def unified(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The hunks of a unified diff. The lines keep their endings, as given."""
    groups: list[list[Span]] = []
    for span in changed_spans(old, new):
        if groups and span[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(span)
        else:
            groups.append([span])
    return [line for group in groups for line in _hunk(group, old, new)]


def _hunk(spans: list[Span], old: Sequence[str], new: Sequence[str]) -> list[str]:
    old_start, _, new_start, _ = spans[0]
    _, old_end, _, new_end = spans[-1]
    lead, trail = min(_CONTEXT, old_start), min(_CONTEXT, len(old) - old_end)
    lines = [f"@@ -{_range(old_start - lead, old_end + trail)} +{_range(new_start - lead, new_end + trail)} @@\n"]
    at = old_start - lead
    for a, b, c, d in spans:
        lines += [" " + line for line in old[at:a]]
        lines += ["-" + line for line in old[a:b]]
        lines += ["+" + line for line in new[c:d]]
        at = b
    return lines + [" " + line for line in old[at : at + trail]]


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    return f"{start + 1 if end > start else start},{end - start}"
