"""A search pattern, and the other things that its writer may have meant by it."""

import re
import unicodedata

import re2

from copilot.named_tuple import NamedTuple

_SPECIAL = r"[\\.+*?()|\[\]{}^$]"
_ACROSS_LINES = re.compile(r"\n|(?<!\\)(?:\\\\)*\\n|\(\?[imU]*s[imU]*[:)]|\[\\s\\S\]|\[\\S\\s\]")
_SURELY_REGEX = re.compile(r"\.[*+]|\\[bdswBDSW.()\[\]]")
_ESCAPE_OR_CHARACTER = re.compile(r"\\.|.", re.DOTALL)
CLASS = r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]"
_LETTER = rf"(?s)\\Q.*?(?:\\E|$)|\\.|{CLASS}|(?P<letter>\w[\u0300-\u036f\u3099\u309a]*)"


class Pattern:
    """An RE2 regex over UTF-8 text with LF line endings. Raises `re2.error`."""

    def __init__(self, source: str, *, ignore_case: bool = False, multiline: bool = False) -> None:
        self.source = source = source if source.isascii() else re.sub(_LETTER, _in_either_form, source)
        self.ignore_case = ignore_case
        self.spans_lines = multiline or bool(_ACROSS_LINES.search(source))
        options = re2.Options()
        options.log_errors, options.never_capture, options.never_nl = False, True, not self.spans_lines
        options.case_sensitive, options.max_mem = not ignore_case, 64 << 20
        self.regex = re2.compile(f"(?m){source}".encode(), options)


def _in_either_form(found: re.Match[str]) -> str:
    """An accented letter may be stored as one character or as several, and both look the same."""
    if not (letter := found["letter"]):
        return found[0]
    forms = dict.fromkeys([letter, unicodedata.normalize("NFC", letter), unicodedata.normalize("NFD", letter)])
    return f"(?:{'|'.join(forms)})" if len(forms) > 1 else letter


class Reading(NamedTuple):
    pattern: Pattern
    note: str = ""  # said if this reading is the one that is used


class Readings(NamedTuple):
    """Tried in order, until one has a hit."""

    tried: list[Reading]
    fault: str | None  # why the pattern is no regex


def readings_of(source: str, *, ignore_case: bool = False, multiline: bool = False) -> Readings:
    source = re.sub(r"(?<!\\)\\r\\n|\r\n", lambda found: "\n" if found[0] == "\r\n" else r"\n", source)
    tried: dict[str, Reading] = {}
    fault = None
    try:
        tried[source] = Reading(Pattern(source, ignore_case=ignore_case, multiline=multiline))
    except re2.error as error:
        fault = error.args[0].decode(errors="replace").partition(":")[0]
    for other, how in _other_readings(source, is_regex=not fault):
        why = f"is not a valid RE2 regex ({fault})" if fault else "has no match as an RE2 regex"
        try:
            pattern = Pattern(other, ignore_case=ignore_case, multiline=multiline)
        except re2.error:
            continue
        tried.setdefault(other, Reading(pattern, f"[The pattern {why}, so it was searched {how}.]"))
    return Readings(list(tried.values()), fault)


def as_text(text: str) -> str:
    """The regex that matches exactly `text`."""
    return re.sub(_SPECIAL, r"\\\g<0>", text)


def _other_readings(source: str, *, is_regex: bool) -> list[tuple[str, str]]:
    found = []
    if not is_regex or not _SURELY_REGEX.search(source):
        found.append((as_text(source), "as plain text"))
    parts = re.split(r"\\?\|", source)
    if not is_regex and all(parts):
        found.append(("|".join(map(as_text, parts)), "as plain texts, split at each |"))
    if re.search(r"\\[|<>]|\\\{\d|\\\+", source):
        words = _replaced(source, {r"\|": "|", r"\<": r"\b", r"\>": r"\b"})
        found.append((words, r"with grep's \| as | and \< \> as \b"))
        swapped = {f"\\{sign}": sign for sign in "(){}+?|"} | {sign: f"\\{sign}" for sign in "(){}+?|"}
        found.append((_replaced(source, swapped | {r"\<": r"\b", r"\>": r"\b"}), "in grep's basic syntax"))
    if not source.isascii():
        found.append((_replaced(source, {r"\b": "", r"\w": r"[\pL\pN_]"}), r"without \b, which knows only ASCII"))
    return found


def _replaced(source: str, replacements: dict[str, str]) -> str:
    return _ESCAPE_OR_CHARACTER.sub(lambda token: replacements.get(token[0], token[0]), source)
