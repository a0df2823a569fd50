"""Characters that a reader cannot tell apart: matching forgives them, and an edit keeps the file's own."""

import unicodedata
from itertools import accumulate

from copilot.patch.diff import changed_spans

_ODD_SPACES = "\u00a0\u2009\u202f"
_PLAIN = {
    **str.maketrans("‘’‚‛“”„‟‐‑‒–—―−" + _ODD_SPACES, "''''\"\"\"\"-------   "),
    **dict.fromkeys(range(0xDC80, 0xDD00), 0xFFFD),  # an undecodable byte reads as the replacement character
}
_TOKEN = r"[A-Za-z0-9_]+(?!\p{M})|\X"  # an ASCII word, or one character with its accents


def plain(line: str) -> str:
    return line if line.isascii() else unicodedata.normalize("NFC", line.translate(_PLAIN))


def real_columns(line: str) -> dict[int, int] | None:
    """For each column of `plain(line)` between two characters, that of `line`. None if they are all the same."""
    if line.isascii() or unicodedata.is_normalized("NFC", line):
        return None
    characters = _split(r"\X", line)
    plain_ends = accumulate((len(plain(character)) for character in characters), initial=0)
    return dict(zip(plain_ends, accumulate(map(len, characters), initial=0), strict=True))


def respelled(old: list[str], found: list[str], new: list[str]) -> list[str]:
    """The lines `new`, with all that they have in common with `old` spelled as in `found`, which `old` matched."""
    if old == found or not new:
        return new
    old_tokens: list[str] = []
    spellings: list[str] = []
    for given, actual in zip(map(_tokens, old), map(_tokens, found), strict=True):
        old_tokens += given
        spellings += actual if len(actual) == len(given) else given
    new_tokens = [token for line in new for token in _tokens(line)]
    result: list[str] = []
    at = 0
    for a, b, c, d in [*changed_spans(old_tokens, new_tokens), (len(old_tokens), 0, 0, 0)]:
        if at < a and old_tokens[at].endswith("\n"):  # trailing spaces go with the text before them
            result.append(old_tokens[at])
            at += 1
        result += spellings[at:a] + new_tokens[c:d]
        at = b
    return "".join(result).split("\n")[:-1]


def _tokens(line: str) -> list[str]:
    """The last token is the line's end, with any trailing spaces."""
    content = line.rstrip(" \t" + _ODD_SPACES)
    return [*_split(_TOKEN, content), line[len(content) :] + "\n"]


def _split(pattern: str, text: str) -> list[str]:
    import regex  # it knows where a character with its accents ends; an exact match never needs that

    return regex.findall(pattern, text)
