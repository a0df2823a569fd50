"""A wrong guess at an encoding is harmless until text is written in it.

So an edit must come out the same in every encoding that the file may really have. Those are called its rivals here.
"""

import codecs
import re

from copilot.encoding import Encoding, is_utf8
from copilot.patch.operations import PatchError

# Pairs that agree on most letters, so that a file may not tell them apart.
_SIBLINGS = [
    ("cp1250", "iso8859-2"),
    ("cp1252", "iso8859-15"),
    ("cp1253", "iso8859-7"),
    ("cp1254", "iso8859-9"),
    ("cp1255", "iso8859-8"),
    ("cp1257", "iso8859-13"),
    ("cp874", "tis-620"),
    ("koi8-u", "koi8-r"),
]
_DECLARATION = (
    r"(?i)(?:(?:#.*\n)?[ \t]*#.*?\b(?:en|fileen)?coding[:=][ \t]*"  # Python, Ruby and editors' mode lines
    r"|<\?xml[^>]*\bencoding *= *[\"']"
    r"|@charset +[\"']"
    r"|\s*<[\s\S]*?<meta\s[^>]*\bcharset *= *[\"']?)([\w.-]+)"
)
_DECLARED_WITHIN = 1024  # characters
_FOREIGN_WORD = r"(?<![A-Za-z])[A-Za-z]*[^\x00-\x7f][^\x00-@\[-`{-\x7f]*"
_SAMPLE_BYTES = 200_000


def check_new_text(encoding: Encoding, body: bytes, old_text: str, new_text: str) -> None:
    """Refuse if `new_text` brings characters whose bytes are in doubt. Words copied from the file are in none."""
    if encoding.mark or new_text.isascii() or not (encoding.guessed or body.isascii()):
        return
    if encoding.guessed:
        words = set(re.findall(_FOREIGN_WORD, new_text)) - set(re.findall(_FOREIGN_WORD, old_text))
        rivals = _rivals(encoding.codec, body, old_text, new_text) if words else []
    else:  # plain ASCII so far, which is taken for UTF-8 unless it says otherwise
        words = {new_text}
        rivals = ["iso2022_jp"] if b"\x1b$" in body else _declared(new_text)
    for rival in rivals:
        for char in sorted(set("".join(words))):
            if not char.isascii() and char.encode(encoding.codec, "ignore") != char.encode(rival, "ignore"):
                raise PatchError(
                    f"its encoding may be {rival} rather than {encoding.codec}, so {char!r} cannot be written safely. "
                    "Use ASCII or an escape, or ask the user to convert the file to UTF-8."
                )


def check_cuts(encoding: Encoding, body: bytes, text: str, cuts: list[int]) -> None:
    """Refuse to cut `body` inside a character. In Shift-JIS, for one, a second byte can look like an ASCII letter."""
    cuts = [cut for cut in cuts if 0 < cut < len(body) and body[cut - 1] >= 0x80 and body[cut] >= ord("0")]
    for rival in _rivals(encoding.codec, body, text, text) if cuts else ():
        decoder = codecs.getincrementaldecoder(rival)("replace")
        for start, cut in zip([0, *cuts], cuts, strict=False):
            decoder.decode(body[start:cut])
            unfinished, _ = decoder.getstate()
            if unfinished:
                raise PatchError(
                    f"its encoding may be {rival} rather than {encoding.codec}, and then this edit would cut a "
                    "character in two. Ask the user to convert the file to UTF-8."
                )


def _rivals(codec: str, body: bytes, old_text: str, new_text: str) -> list[str]:
    # Source code is mostly ASCII, which would drown the evidence.
    sample = b"\n".join(line for line in body.splitlines() if not line.isascii())[:_SAMPLE_BYTES]
    runs = re.findall(rb"[\x80-\xff]+", body)[:_SAMPLE_BYTES]
    mixed = ["utf-8"] if 3 * sum(map(is_utf8, runs)) >= len(runs) else []  # UTF-8 with some stray bytes
    if declared := _declared(new_text):
        return mixed + declared
    siblings = [other for pair in _SIBLINGS if codec in pair for other in pair]
    return [*mixed, *(name for name in siblings if body.decode(name, "replace") == old_text), *_second_guess(sample)]


def _declared(text: str) -> list[str]:
    """The encoding that `text` says it has, if it names one that could hold it."""
    declaration = re.match(_DECLARATION, text[:_DECLARED_WITHIN])
    try:
        # XML that was made in memory often says UTF-16, whatever it is saved in.
        return [declaration[1]] if declaration and "<a".encode(declaration[1]).endswith(b"<a") else []
    except (LookupError, UnicodeError):
        return []


def _second_guess(sample: bytes) -> list[str]:
    import chardet  # slow to import, but it knows encodings that the first detector does not

    name = chardet.detect(sample, encoding_era=chardet.EncodingEra.ALL, prefer_superset=True, compat_names=False)
    return [name["encoding"] or "ascii"]
