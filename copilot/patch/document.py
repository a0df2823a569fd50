"""A file's bytes as text, and back again with every untouched byte as it was."""

import codecs
from bisect import bisect_left
from itertools import accumulate

from copilot.encoding import encoding_of
from copilot.patch.diff import changed_spans
from copilot.patch.operations import PatchError
from copilot.text import common_ends, split_lines

_MARKS = {  # the UTF-32 marks first, since one starts like a UTF-16 mark
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Document:
    def __init__(self, data: bytes) -> None:
        # Python's marked codecs would write this machine's byte order, not the file's.
        self._mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        self._body = data[len(self._mark) :]
        encoding = _MARKS.get(self._mark) or encoding_of(data)
        if encoding is None:
            raise PatchError("it is a binary file, which cannot be edited.")
        self.encoding = encoding
        self._errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        try:
            self.text = self._decode(self._body)
        except UnicodeError:
            raise PatchError(f"it is damaged {encoding}, which cannot be edited safely.") from None

    def _decode(self, data: bytes) -> str:
        return data.decode(self.encoding, self._errors)

    def _encode(self, text: str) -> bytes:
        return text.encode(self.encoding, self._errors)

    def read_alike(self, data: bytes) -> str:
        """Another version of this file, read the same way."""
        return data.removeprefix(self._mark).decode(self.encoding, "backslashreplace")

    def with_text(self, text: str) -> bytes:
        """The file's bytes, changed only where `text` differs from its own."""
        try:
            body = self._encode(text) if self._encode(self.text) == self._body else self._spliced(text)
            if self._decode(body) == text:
                return self._mark + body
        except UnicodeEncodeError as error:
            lacking = error.object[error.start : error.end][:10]
            raise PatchError(f"its encoding, {self.encoding}, has no {lacking!r}. Use an escape instead.") from None
        except UnicodeDecodeError:
            pass
        raise PatchError(f"this edit cannot be written in its encoding, {self.encoding}.")

    def _spliced(self, text: str) -> bytes:
        """For codecs with two spellings of a character, where encoding it all anew would change other lines."""
        old, new = split_lines(self.text), split_lines(text)
        offsets = [0, *accumulate(map(len, old))]
        parts, copied = [], 0
        for a, b, c, d in changed_spans(old, new):
            before, after = "".join(old[a:b]), "".join(new[c:d])
            head, tail = common_ends(before, after)
            start = self._byte_offset(offsets[a] + head)
            parts += [self._body[copied:start], self._encode(after[head : len(after) - tail])]
            copied = self._byte_offset(offsets[b] - tail)
        return b"".join(parts) + self._body[copied:]

    def _byte_offset(self, characters: int) -> int:
        decoder = codecs.getincrementaldecoder(self.encoding)
        sizes = range(len(self._body) + 1)
        return bisect_left(sizes, characters, key=lambda size: len(decoder(self._errors).decode(self._body[:size])))
