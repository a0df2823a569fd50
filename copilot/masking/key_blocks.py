"""Private keys. Each line of one is masked by itself, so all that stands round the lines stays as it is."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from copilot.masking.placeholders import PLACEHOLDER_SHAPE
from copilot.masking.scanning import Span, cached_linear, looks_random

_KIND = rb" (?:[A-Z0-9]+ ){0,3}(?:PRIVATE KEY(?: BLOCK)?|Static key V1)"
# A new marker needs its cue in cues.py too.
_MARKER = (
    rb"BEGIN" + _KIND + rb"|Private-Lines: \d+"  # the second is PuTTY's
    rb"|(?P<closing>END" + _KIND + rb"|Private-MAC:)"
    # How a key starts without its marker: PKCS #8 and #1, elliptic curves, OpenSSH, and a whole file in base 64.
    rb"|(?P<unmarked>MII[\w+/]{3}IBADANBgkq|MII[\w+/]{3}IBAAK[BC]|MHcCAQEEI|MIGHAgEAMBMG|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE"
    rb"|LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS))"
)
# Escaped line breaks come first, or their `n` would count as base 64. JSON may escape a slash, a plus or a `=`.
_RUN = rb"\\+[nrt]|%0[AD]|(" + PLACEHOLDER_SHAPE + rb")|((?:[A-Za-z0-9+/=]++|\\/|\\u00(?:2[bB]|3[dD])|%2[BF]|%3D)++)"
_UP_TO_MARKER = (
    rb"(?:[^\w\n\\]|\\+[nr]){0,20}+(?:\n[^\n]{0,300})?"  # from the last line: quotes, and what starts the next
)
_FULL_LINE = 30  # a run of base 64 at least this long is a line of the key
_LINE_LENGTHS = (64, 70, 76)
_MAX_GAP = 300  # bytes between two lines: quotes, line numbers, a path, or the headers of an encrypted key
_MAX_HEADLESS = 16 << 10  # how far before an end marker a key can start
_COMMON_SIGNS = (b"+", b"//")  # a diff's sign and a comment's mark are base 64 too


def private_keys(data: bytes) -> Iterator[Span]:
    markers = list(cached_linear(_MARKER).finditer(data))
    stops = [*(marker.start() for marker in markers if not marker[b"unmarked"]), len(data)] if markers else []
    done = 0  # all before this has been looked at
    for marker in markers:
        if marker.start() < done:
            continue
        stop = stops[bisect_right(stops, marker.start())]
        if marker[b"closing"]:
            lines = _lines_before(data, max(done, marker.start() - _MAX_HEADLESS), marker.start())
        else:
            lines = _lines_from(data, marker.start() if marker[b"unmarked"] else marker.end(), stop)
        lead = data[max(0, marker.start() - 20) : marker.start()].rstrip(b"-")
        yield from (Span(_after_sign(data, line, lead), line.end, number > 0) for number, line in enumerate(lines))
        run = marker[b"unmarked"] and re.compile(_RUN).match(data, marker.start())
        done = max(marker.end(), run.end() if run else 0, lines[-1].end if lines else 0)


def _lines_from(data: bytes, start: int, end: int) -> list[Span]:
    """The lines of the key that starts at `start`. `end` is the next marker, or the end of the text."""
    lines: list[Span] = []
    reached, has_begun = start, False
    last_lines: list[Span] = []  # short runs count only after the last full line
    for run in re.compile(_RUN).finditer(data, start, end):
        if run.start() - reached > _MAX_GAP:
            break
        if run[1] or (run[2] and _is_full_line(run[2], has_begun)):
            lines += [Span(*run.span())] if run[2] else []
            reached, has_begun, last_lines = run.end(), True, []
        elif run[2] and has_begun and _may_be_last_line(data, run, end):
            last_lines.append(Span(*run.span()))
    return [*lines, *last_lines]


def _is_full_line(run: bytes, has_begun: bool) -> bool:
    if len(run) < _FULL_LINE:
        return False
    return (has_begun and len(run) in _LINE_LENGTHS) or b"AAAA" in run or looks_random(run)


def _may_be_last_line(data: bytes, run: re.Match[bytes], end: int) -> bool:
    """Whether a short run is base 64, and not a word, a line number or a part of a path."""
    text = run[2].replace(b"\\", b"")
    is_random = len(text) >= 8 and looks_random(text)
    if len(text) % 4 and not text.startswith(_COMMON_SIGNS):
        return is_random and run.end() == len(data)  # the text is cut off in the middle of a line
    if len(text) < 4 or text.isdigit():
        return False
    is_before_marker = end < len(data) and re.compile(_UP_TO_MARKER).fullmatch(data, run.end(), end)
    return is_random or bool(is_before_marker) or text.endswith(b"=")


def _lines_before(data: bytes, start: int, end: int) -> list[Span]:
    """The lines of a key whose beginning is cut off, as in the tail of a log."""
    first = end
    for run in reversed(list(re.compile(_RUN).finditer(data, start, end))):
        if first - run.end() > _MAX_GAP:
            break
        if run[2] and len(run[2]) >= 16 and looks_random(run[2]):
            first = run.start()
    return _lines_from(data, first, end)


def _after_sign(data: bytes, line: Span, lead: bytes) -> int:
    """Where a line's base 64 starts. `lead` is what stands before the key's marker."""
    for sign in _COMMON_SIGNS:
        length = line.end - line.start - len(sign)
        if data.startswith(sign, line.start) and (lead.endswith(sign) or length in _LINE_LENGTHS):
            return line.start + len(sign)
    return line.start
