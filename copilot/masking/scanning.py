"""What all the rules share. They read UTF-8 bytes, in time linear in the text."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import re2

from copilot.named_tuple import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    continues: bool = False  # it is a further line of the secret before it


def _options() -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 64 << 20
    options.log_errors = False
    return options


def linear(pattern: bytes) -> Any:
    return re2.compile(pattern, _options())


def linear_set(patterns: list[bytes]) -> Any:
    """Its `Match` gives the numbers of the patterns that a text holds, in one pass."""
    together = re2.Set.SearchSet(_options())
    for pattern in patterns:
        together.Add(pattern)
    together.Compile()
    return together


cached_linear = cache(linear)

# The start of the rule for cookies, and also its cue.
COOKIE_HEADER = (
    rb"""(?:(?i:cookie)(?::[ \t]*|(?:[\s"':=>,(\[\]\\]|value)*["'])|\s(?:-b|--cookie)\s+\$?["']?)([\w.$%-]+=)"""
)

# For each letter, those that commonly follow it in English words and in identifiers.
_FOLLOWERS = """
abcdfgiklmnprstuvwxy baeijlorsuy cacehiklorstu dabdeilorsu eacdefglmnpqrstvwxy faefilortu gaeghilnorsu haeiort
iabcdefglmnoprstvxz jaeosu kaeis ladeilostuy mabeimopsu nacdefgiklnostuvy oabcdfgiklmnoprstuvw paehiloprstuy qu
racdegikmnorstuvy sacehiklopstuwy tacehiloprstuy uabcdefgilmnprst vaeio waehinor xceipt ymnps zaeio
"""
_COMMON_PAIRS = frozenset(group[0] + follower for group in _FOLLOWERS.split() for follower in group[1:])
_SEPARATORS = "_-./ "
_SAMPLE = 120  # characters; enough to judge a value of any length
_RANDOM_SHARE = 0.42  # of odd pairs. Names have about 0.15, random lower-case letters 0.65, and base 62 has 0.8.
_RANDOM_SHARE_IF_LONG = 0.33  # few names are one long word
_STAND_IN = r"example|sample|dummy|placeholder|redacted|changeme|xxxxx|\*\*\*|\.\.\.|your[_-]|123456|abcdefg"


def is_stand_in(value: bytes) -> bool:
    """Whether `value` is the kind of thing that documentation shows in a secret's place."""
    return bool(re.search(_STAND_IN, value[:_SAMPLE].decode("latin-1").lower()))


def looks_random(value: bytes) -> bool:
    """Whether neighbouring characters follow each other as they would by chance, and not as in words or a count."""
    return _looks_random(value[:_SAMPLE].decode("latin-1"))


@lru_cache(maxsize=4096)
def _looks_random(text: str) -> bool:
    pairs = list(pairwise(text))
    counting = sum(ord(second) - ord(first) in (0, 1) for first, second in pairs)
    if not text.isascii() or len(set(text)) < min(6, len(text) * 2 // 3) or counting * 2 > len(pairs):
        return False
    if len(set(pairs)) * 5 < len(pairs) * 3:  # a part is repeated
        return False
    if len(text) >= 16 and re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", text):
        return not text.isdigit()
    if re.fullmatch(r"[a-z]*(?:[A-Z][a-z]{2,})+", text):  # camel case
        return False
    if sum(len(word) for word in re.findall(r"[A-Z]?[a-z]{2,}", text) if _is_word(word)) * 2 > len(text):
        return False
    judged = [
        _is_odd(first, second)
        for first, second in pairs
        if first not in _SEPARATORS and second not in _SEPARATORS and not (first + second).isdigit()
    ]
    share = _RANDOM_SHARE_IF_LONG if len(text) >= 28 and text.isalnum() else _RANDOM_SHARE
    return len(judged) >= 4 and sum(judged) >= share * len(judged)


def _is_word(letters: str) -> bool:
    return len(letters) >= 3 and all(first + second in _COMMON_PAIRS for first, second in pairwise(letters.lower()))


def _is_odd(first: str, second: str) -> bool:
    return (first.islower() and second.isupper()) or (first + second).lower() not in _COMMON_PAIRS


def is_distinctive(secret: bytes) -> bool:
    """Whether `secret` is unlikely to stand anywhere by chance, so that it can be masked with no context."""
    if len(secret) < 8:
        return False
    has_letters_and_digits = re.search(rb"[A-Za-z]", secret) and re.search(rb"\d", secret)
    return len(secret) >= 20 or bool(has_letters_and_digits) or looks_random(secret)
