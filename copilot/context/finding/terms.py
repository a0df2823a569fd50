"""Text as terms: the stemmed parts of its words and identifiers, so that `retries` meets `maxRetry`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

_MAX_WORD_BYTES = 80  # anything longer is data
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
# Thai and Lao, Burmese, Khmer, Japanese, Chinese and Korean
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # whose vowel signs are no letters to `re`
_ENDINGS = ("ation", "ating", "ated", "ate", "ment", "ion", "ing", "ied", "ed", "er", "or", "ly", "y", "e")
_FOREIGN_STEM_CHARS = 6

# Words of English, and of talking to an assistant, that say nothing of where to look.
STOP_WORDS = frozenset(
    """
    a about above actually after again all already also although always am an and another any anyone anything are aren
    as at be because been before being below both but by can cannot could couldn currently did didn do does doesn doing
    don done during each either else etc even ever every for from had has have having he her here him his how however i
    if im in instead into is isn it its itself just let like ll may maybe me might more most much must my no nor not now
    of off on once one only or other otherwise our out over own perhaps probably quite rather re really same seem seems
    shall she should shouldn since so some something still such than that the their them then there therefore these they
    thing things think this those though through thus to too under until up upon us ve very via was wasn we well were
    what when where whether which while who why will with within without won would wouldn yes yet you your
    afternoon around bug bye cheers cool evening explain fix get gets give go good got great hello help hey hi
    incorrect incorrectly morning nice ok okay please say sorry sure tell thank thanks today want wrong
    """.split()  # noqa: SIM905
)


def words_in(text: str) -> list[bytes]:
    """The words and identifiers of `text`. Splitting bytes is several times quicker than a regex."""
    return text.encode(errors="replace").translate(_SEPARATORS).split()


def terms_in(text: str) -> list[str]:
    return list(chain.from_iterable(map(terms_of, words_in(text))))


def count_terms(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word, count in Counter(words_in(text)).items():
        for term in terms_of(word):
            counts[term] = counts.get(term, 0) + count
    return counts


@lru_cache(maxsize=1 << 17)
def terms_of(word: bytes) -> tuple[str, ...]:
    """The stem of each part of a word and, if it has several, all of them joined."""
    if not word.isascii():
        return _foreign_terms(word.decode(errors="replace"))
    if len(word) > _MAX_WORD_BYTES:
        return ()
    parts = _ASCII_PART.findall(word.decode())
    kept = filter(None, map(_term, parts))
    return (*kept, "".join(map(_stem, parts))) if len(parts) > 1 else tuple(kept)


@lru_cache(maxsize=1 << 16)
def _term(part: str) -> str:
    return _stem(part) if len(part) > 1 and part.lower() not in STOP_WORDS else ""


@lru_cache(maxsize=1 << 16)
def _stem(part: str) -> str:
    word = part.lower()
    if word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= (3 if ending in ("e", "ed", "ing") else 4):
            word = word.removesuffix(ending)
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha() else word


def _foreign_terms(text: str) -> tuple[str, ...]:
    """Scripts without spaces give each pair of characters. Other words give their start, which inflection spares."""
    import unicodedata

    text = unicodedata.normalize("NFC", text)  # file names from macOS have decomposed accents
    terms: list[str] = []
    for unspaced, word in re.findall(rf"([{_UNSPACED}]+)|([{_INDIC}]+|[^\W{_UNSPACED}{_INDIC}]+)", text):
        if unspaced:
            terms += [unspaced[at : at + 2] for at in range(len(unspaced) - 1)]
        elif word.isascii():
            terms += terms_of(word.encode())
        else:
            terms += [part.casefold()[:_FOREIGN_STEM_CHARS] for part in word.split("_") if len(part) > 2]
    return tuple(terms)


def name_key(name: str) -> str:
    """One spelling for `max_retries`, `maxRetries` and `MAX_RETRIES`."""
    return name.replace("_", "").lower()


def path_clues(terms: Iterable[str]) -> list[str]:
    """The starts of the first few terms. Paths abbreviate: the scheduler is in `sched/`."""
    return list(dict.fromkeys(term[:5] for term in terms if len(term) > 2))[:12]
