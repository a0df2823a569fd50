"""Piped input."""

import errno
import os
import select

from copilot.encoding import decode, guessed_encoding
from copilot.errors import UsageError
from copilot.frontends.streams import tell

MAX_BYTES = 16 << 20  # four million tokens
_PATIENCE_SECONDS = 2


def read_stdin(*, quiet: bool) -> tuple[str, str]:
    """All of stdin, however slowly it comes, and the name of its encoding if that is a guess."""
    try:
        data = _read_to_end(quiet=quiet)
    except OSError as error:
        if error.errno != errno.EBADF:
            raise UsageError(f"Cannot read stdin to its end: {error.strerror}. To do without it, pass -n.") from None
        data = b""  # it is not open for reading, as under nohup
    text = decode(data)
    if text is None:
        try:
            return data.decode(), ""  # such as the output of `find -print0`
        except UnicodeDecodeError:
            raise UsageError("The input is not text. To send an image, use -f.") from None
    encoding = guessed_encoding(data)
    if encoding and not quiet:
        tell(f"The input is not UTF-8. Reading it as {encoding}, which is a guess.")
    return text, encoding or ""


def _read_to_end(*, quiet: bool) -> bytes:
    blocks, size, has_told = [], 0, quiet
    while True:
        if not select.select([0], [], [], None if has_told else _PATIENCE_SECONDS)[0]:
            tell("Waiting for stdin to end. If nothing is being piped in, pass -n.")
            has_told = True
            continue
        if not (block := os.read(0, 1 << 20)):
            break
        blocks.append(block)
        size += len(block)
        if size > MAX_BYTES:
            raise UsageError(
                f"The input is over {MAX_BYTES >> 20} MB, about {MAX_BYTES // 4:,} tokens, and the largest "
                "windows hold about 2,000,000. Send less."
            )
    return b"".join(blocks)
