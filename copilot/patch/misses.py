"""The errors for a text that matches nowhere, or in several places."""

import re
from collections import Counter, defaultdict

from copilot.patch.match import Match, stripped
from copilot.patch.operations import PatchError
from copilot.text import shorten

_QUOTED_LINES = 30
_LISTED_MATCHES = 20


def ambiguous(what: str, matches: list[Match], cure: str) -> PatchError:
    numbers = ", ".join(str(match.line + 1) for match in matches[:_LISTED_MATCHES])
    more = ", …" if len(matches) > _LISTED_MATCHES else ""
    return PatchError(f"{what} matches {len(matches)} places, at lines {numbers}{more}. {cure}")


def not_found(lines: list[str], wanted: list[str], what: str) -> PatchError:
    """An error that quotes the lines most like `wanted`. Likeness only ever picks what to quote."""
    keys, wanted_keys = list(map(stripped, lines)), list(map(stripped, wanted))
    start = _by_equal_lines(keys, wanted_keys)
    if start is None:
        start = _by_rare_words(keys, wanted_keys)
    if start is None:
        return PatchError(f"{what} is not in the file, nor is anything like it. Read the file and copy from it.")
    shown = range(max(start - 1, 0), min(start + len(wanted) + 1, start + _QUOTED_LINES, len(lines)))
    quote = "\n".join(f"{n + 1}\t{shorten(lines[n], 300)}" for n in shown)
    pairs = zip(wanted, keys[start:], strict=False)
    differing = next((line for line, key in pairs if stripped(line) != key), None)
    fault = f"Your line `{shorten(differing.strip(), 200)}` differs." if differing else "Check the spacing."
    return PatchError(
        f"{what} is not in the file. The nearest lines are:\n{quote}\n{fault} Copy them exactly, without the numbers."
    )


def _by_equal_lines(keys: list[str], wanted: list[str]) -> int | None:
    """Each equal line votes for where `wanted` starts. A long and rare one counts most."""
    offsets = {key: offset for offset, key in enumerate(wanted) if key}
    equal = [(n, key) for n, key in enumerate(keys) if key in offsets]
    frequency = Counter(key for _, key in equal)
    votes: dict[int, float] = defaultdict(float)
    for n, key in equal:
        votes[max(n - offsets[key], 0)] += len(key) / frequency[key]
    return max(votes, key=votes.__getitem__) if max(votes.values(), default=0) >= 4 else None


def _by_rare_words(keys: list[str], wanted: list[str]) -> int | None:
    longest = max(wanted, key=len, default="")
    scores: dict[int, float] = defaultdict(float)
    for word in sorted(set(re.findall(r"\w+", longest)), key=lambda word: (-len(word), word))[:8]:
        holding = [n for n, key in enumerate(keys) if word in key]
        for n in holding[:1000]:
            scores[n] += len(word) / len(holding)
    return max(max(scores, key=scores.__getitem__) - wanted.index(longest), 0) if scores else None
