"""Ruling a file out by its raw bytes, before it is decoded and masked.

It looks only for pieces of text that every match must hold, and that cannot be part of a secret's placeholder. Such a
piece is in the raw file whenever it is in the masked one, so no result can depend on what a secret says.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from functools import cache

import re2

from copilot.masking.masker import PLACEHOLDER_PREFIX
from copilot.workspace.search.pattern import CLASS, Pattern

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # the first also starts UTF-32 LE

Need = frozenset[str]  # a match holds at least one of these pieces
_Item = str | list[Need]  # a literal character, or what some other part of a pattern needs

_NOT_ASCII = "\x80"  # the piece for any such character, whose bytes depend on the file's encoding
_FOLD_TO_ASCII = "\u212a\u017f"  # the Kelvin sign and the long s
_MAX_NEEDS = 3
_TOKEN = re.compile(
    r"(?P<flags>\(\?[imsU-]*\))"
    r"|(?P<open>\((?:\?P?<[^>]*>|\?[imsU-]*:)?)"
    r"|(?P<optional>(?:[*?]|\{0+(?:,\d*)?\})\??)"
    r"|(?P<repeated>(?:\+|\{\d+(?:,\d*)?\})\??)"
    r"|(?P<other>\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\[A-Za-z]|[.^$\r\n]|" + CLASS + ")"
    r"|\\?(?P<character>.)",
    re.DOTALL,
)


class Prefilter:
    """Admits every file in which any of `patterns` might match."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self.ignore_case = any(p.ignore_case or re.search(r"\(\?[msU]*i", p.source) for p in patterns)
        needs = _of_any([_needs_of(pattern.source, self.ignore_case) for pattern in patterns])
        sources = [_regex(need) for need in sorted(needs, key=_rarity, reverse=True)[:_MAX_NEEDS]]
        self.rarest = sources[0] if sources else None  # as a regex over bytes
        options = re2.Options()
        options.encoding, options.case_sensitive = re2.Options.Encoding.LATIN1, not self.ignore_case
        self._regexes = [re2.compile(source.encode(), options) for source in sources]

    def admits(self, data: bytes) -> bool:
        return data.startswith(WIDE_MARKS) or all(regex.search(data) for regex in self._regexes)


def _needs_of(source: str, ignore_case: bool) -> list[Need]:
    """What every match of the valid regex `source` holds."""
    if "\\Q" in source:
        return []
    groups: list[list[list[_Item]]] = [[[]]]  # for each open group, its branches

    def closed() -> list[Need]:
        return _of_any([_of_sequence(branch, ignore_case) for branch in groups.pop()])

    for token in _TOKEN.finditer(source):
        items = groups[-1][-1]
        if token["open"]:
            groups.append([[]])
        elif token[0] == ")":
            needs = closed()
            groups[-1][-1].append(needs)
        elif token[0] == "|":
            groups[-1].append([])
        elif token["optional"]:
            items[-1:] = [[]]
        elif token["repeated"]:
            items[-1:] = [_of_sequence(items[-1:], ignore_case)]
        elif not token["flags"]:
            items.append(_item(token["character"]))
    return closed()


def _item(character: str | None) -> _Item:
    if character is None or character in _FOLD_TO_ASCII:
        return []
    return character if character.isascii() else [frozenset([_NOT_ASCII])]


def _of_sequence(items: list[_Item], ignore_case: bool) -> list[Need]:
    runs = "".join(item if isinstance(item, str) else "\n" for item in items).split("\n")
    pieces = [piece for run in runs for piece in _placeholder_parts(ignore_case).split(run) if piece.strip("\r")]
    inner = [need for item in items if isinstance(item, list) for need in item]
    return [frozenset([piece]) for piece in pieces] + inner


def _of_any(branches: list[list[Need]]) -> list[Need]:
    if len(branches) == 1:
        return branches[0]
    if not (branches and all(branches)):
        return []
    pieces = {piece for needs in branches for piece in max(needs, key=_rarity)}
    return [frozenset(piece for piece in pieces if not any(other in piece for other in pieces - {piece}))]


@cache
def _placeholder_parts(ignore_case: bool) -> re.Pattern[str]:
    """Matches all of a literal that could lie in a placeholder, which is its prefix and then hex digits."""
    prefix, size = PLACEHOLDER_PREFIX, len(PLACEHOLDER_PREFIX)

    def any_of(texts: Iterable[str]) -> str:
        return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))

    insides = any_of(prefix[start:end] for start in range(size) for end in range(start + 1, size))
    endings = any_of(prefix[start:] for start in range(size + 1))
    starts = any_of(prefix[:end] for end in range(1, size))
    parts = (f"^(?:{insides})$", f"^(?:{endings})[0-9a-f]*", f"{re.escape(prefix)}[0-9a-f]*", f"(?:{starts})$")
    return re.compile("|".join(parts), re.IGNORECASE if ignore_case else 0)


def _rarity(need: Need) -> float:
    return min(3.5 if piece == _NOT_ASCII else len(piece) for piece in need) - len(need) / 100


def _regex(need: Need) -> str:
    def escaped(piece: str) -> str:
        return re.sub(r"\W", lambda sign: f"\\x{ord(sign[0]):02x}", piece)

    return "|".join(r"[\x80-\xff]" if piece == _NOT_ASCII else escaped(piece) for piece in sorted(need))
