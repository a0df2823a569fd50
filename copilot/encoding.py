"""Bytes to text."""

import codecs
from functools import lru_cache

from copilot.named_tuple import NamedTuple

_MARKS = {  # the UTF-32 marks first, since one starts like a UTF-16 mark
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Encoding(NamedTuple):
    codec: str  # Python's name for it
    mark: bytes = b""  # the byte order mark that the data starts with
    guessed: bool = False


def detect(data: bytes) -> Encoding | None:
    """How `data` is encoded, or None if it is binary."""
    for mark, codec in _MARKS.items():
        if data.startswith(mark):
            return Encoding(codec, mark)
    if b"\0" in data:
        return None
    if is_utf8(data):
        return Encoding("utf-8")  # nearly every file, so nothing is imported for it
    return Encoding(_guess(data), guessed=True)


@lru_cache(maxsize=2)  # one patch asks several times about a file, before and after
def _guess(data: bytes) -> str:
    import chardetng_py  # type: ignore[import-untyped]
    import webencodings  # type: ignore[import-untyped]

    label = chardetng_py.detect(data)
    web = webencodings.lookup(label)  # on the web, "Shift_JIS" means the superset that Python calls cp932
    return str(web.codec_info.name) if web else label


def is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def decode(data: bytes) -> str | None:
    """`data` as text without a byte order mark, or None if it is binary."""
    encoding = detect(data)
    return data.removeprefix(encoding.mark).decode(encoding.codec, "replace") if encoding else None


def guessed_encoding(data: bytes) -> str | None:
    """The name of the encoding that `decode` takes `data` to be in, if that is only a guess."""
    encoding = detect(data)
    return encoding.codec if encoding and encoding.guessed else None
