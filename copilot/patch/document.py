"""A file's bytes as text, and back again with every untouched byte as it was."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate

from copilot.encoding import detect
from copilot.patch.diff import changed_spans
from copilot.patch.encoding_doubt import check_cuts, check_new_text
from copilot.patch.operations import PatchError
from copilot.text import split_lines

_TOKEN = r"(?s)[A-Za-z0-9_]+|."


class Document:
    def __init__(self, data: bytes) -> None:
        if not (encoding := detect(data)):
            raise PatchError("it is a binary file, which cannot be edited.")
        self._detected = encoding
        self._body = data.removeprefix(encoding.mark)
        self.encoding, self.is_guessed = encoding.codec, encoding.guessed
        # Both handlers give back the very bytes that could not be decoded.
        self._errors = "surrogatepass" if self.encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        try:
            self.text = self._decode(self._body)
        except UnicodeError:
            raise PatchError(f"it is damaged {self.encoding}, which cannot be edited safely.") from None

    def _decode(self, data: bytes) -> str:
        return data.decode(self.encoding, self._errors)

    def _encode(self, text: str) -> bytes:
        return text.encode(self.encoding, self._errors)

    def read_alike(self, data: bytes) -> str:
        """Another version of this file, read the same way."""
        body = data.removeprefix(self._detected.mark)
        try:
            return self._decode(body)
        except UnicodeError:
            return body.decode(self.encoding, "backslashreplace")

    def with_text(self, text: str) -> bytes:
        """The file's bytes, changed only where `text` differs from its own. In doubt about them, it refuses."""
        try:
            body = self._spliced(text) if self.is_guessed else self._encode(text)
            reads_back = self._decode(body) == text
        except UnicodeEncodeError as error:
            lacking = error.object[error.start : error.end][:10]
            raise PatchError(f"its encoding, {self.encoding}, has no {lacking!r}. Use an escape instead.") from None
        except UnicodeDecodeError:
            reads_back = False
        if not reads_back:
            raise PatchError(f"this edit cannot be written in its encoding, {self.encoding}.")
        check_new_text(self._detected, self._body, self.text, text)
        return self._detected.mark + body

    def _spliced(self, text: str) -> bytes:
        """Some legacy encodings spell a character in two ways, so encoding all anew would change other bytes."""
        parts, cuts = [], []
        characters = offset = 0
        for start, end, new in _differences(self.text, text):
            start_offset = self._offset_after(offset, start - characters)
            parts += [self._body[offset:start_offset], self._encode(new)]
            characters, offset = end, self._offset_after(start_offset, end - start)
            cuts += [start_offset, offset]
        check_cuts(self._detected, self._body, self.text, cuts)
        return b"".join(parts) + self._body[offset:]

    def _offset_after(self, offset: int, characters: int) -> int:
        """Where the bytes end of so many characters from `offset` on."""
        decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        while characters > 0 and offset < len(self._body):
            chunk = self._body[offset : offset + characters]  # a character takes at least one byte
            offset += len(chunk)
            characters -= len(decoder.decode(chunk))
        return offset


def _differences(old_text: str, new_text: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of `old_text` that differs, and what it becomes: found by line, then by word within those."""
    for line_start, _, old, new in _changed(split_lines(old_text), split_lines(new_text)):
        for start, end, _, added in _changed(re.findall(_TOKEN, old), re.findall(_TOKEN, new)):
            yield line_start + start, line_start + end, added


def _changed(old: list[str], new: list[str]) -> Iterator[tuple[int, int, str, str]]:
    offsets = [0, *accumulate(map(len, old))]
    for a, b, c, d in changed_spans(old, new):
        yield offsets[a], offsets[b], "".join(old[a:b]), "".join(new[c:d])
