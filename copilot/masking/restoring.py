"""Turning the placeholders in a file's new text back into secrets."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from copilot.errors import Refusal
from copilot.masking.placeholders import DIGITS, PLACEHOLDER_PREFIX, PLACEHOLDER_SHAPE
from copilot.masking.scanning import Span, cached_linear
from copilot.named_tuple import NamedTuple
from copilot.text import shorten

_FRAGMENT = DIGITS // 2  # this many digits of a placeholder show that it was there
_PREFIX = PLACEHOLDER_PREFIX.encode()
_LIKE_A_PLACEHOLDER = rb"(?i:%s[0-9a-f]{%d})" % (_PREFIX, _FRAGMENT)
_SUSPECT = rb"\w*(?:(?i:" + _PREFIX + rb")%s)\w*"


class Original(NamedTuple):
    """A text that the new one was made from."""

    masked: bytes
    # For each placeholder in `masked`, what each of its occurrences stands for. That is the placeholder itself where
    # the file really has that text.
    meanings: dict[bytes, list[bytes]]


def restored(data: bytes, originals: list[Original], supplied: Mapping[bytes, bytes]) -> tuple[bytes, list[Span]]:
    """`data` with its secrets back, and where they now stand. Refuses any placeholder that cannot turn back."""
    meanings: dict[bytes, list[bytes]] = {}
    for original in originals:
        meanings = original.meanings | meanings
    _refuse_damage(data, [original.masked for original in originals], meanings, supplied)
    found = list(re.finditer(PLACEHOLDER_SHAPE, data))
    secrets = {
        name: _secrets_for(name, count, meanings.get(name) or ([supplied[name]] if name in supplied else []))
        for name, count in Counter(match[0] for match in found).items()
    }
    result, spans, at = bytearray(), [], 0
    for match in found:
        result += data[at : match.start()]
        secret, at = next(secrets[match[0]]), match.end()
        if secret != match[0]:
            spans.append(Span(len(result), len(result) + len(secret)))
        result += secret
    return bytes(result + data[at:]), spans


def _secrets_for(name: bytes, count: int, meanings: list[bytes]) -> Iterator[bytes]:
    """What the `count` occurrences of a placeholder become, in order."""
    if not meanings:
        raise Refusal(
            f"{name.decode()} stands for a secret that this file does not hold. A secret cannot be copied to "
            "another file: have the code read it from its settings, or ask the user to put it there."
        )
    if len(set(meanings)) == 1:
        return iter(meanings[:1] * count)
    if len(meanings) != count:
        raise Refusal(f"the file has both the text {name.decode()} and the secret that it stands for. Keep each one.")
    return iter(meanings)


def _refuse_damage(
    data: bytes, before: list[bytes], meanings: dict[bytes, list[bytes]], supplied: Mapping[bytes, bytes]
) -> None:
    """Refuses a word that has part of a placeholder or more than one, unless the file had that very word."""
    held = [name for name, secrets in meanings.items() if set(secrets) != {name}]
    digits = [name[len(_PREFIX) :] for name in (*held, *supplied)]
    fragments = {part for whole in digits for part in (whole[:_FRAGMENT], whole[-_FRAGMENT:])}

    def is_damaged(word: bytes) -> bool:
        if re.fullmatch(rb"[nrtpPw]?" + PLACEHOLDER_SHAPE, word):  # after an escape or an option: \n, -p
            return False
        if re.search(_LIKE_A_PLACEHOLDER, word) or (digits and _PREFIX in word):
            return True
        return any(word[at : at + _FRAGMENT] in fragments for at in range(len(word) - _FRAGMENT + 1))

    suspects = cached_linear(_SUSPECT % (rb"|[0-9a-f]{%d}" % _FRAGMENT if digits else b""))
    if words := set(filter(is_damaged, {match[0] for match in suspects.finditer(data)})):
        words -= {match[0] for text in before for match in suspects.finditer(text)}
    if words:
        raise Refusal(
            f"{shorten(min(words).decode(), 80)} is a damaged placeholder for a secret. Keep a placeholder whole "
            "and as a word of its own, or replace all of it."
        )
