"""A search pattern, and a looser one that rules files out before they are decoded."""

import re

import re2

_TOKEN = re.compile(
    r"\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|.", re.DOTALL
)
_ANY_CHARACTER = "(?:.{1,4})"


class Pattern:
    def __init__(self, source: str, *, ignore_case: bool = False) -> None:
        options = re2.Options()
        options.log_errors, options.never_capture, options.never_nl = False, True, True
        options.case_sensitive, options.max_mem = not ignore_case, 64 << 20
        self.ignore_case = ignore_case
        self.literal = False
        try:
            self.regex = re2.compile(f"(?m){source}".encode(), options)
        except re2.error:
            self.literal = True
            source = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", source)
            self.regex = re2.compile(source.encode(), options)
        # Wherever `regex` matches a text, this matches its bytes: in any ASCII-based encoding, with any line endings.
        self.loose_source = "" if "\\Q" in source else _TOKEN.sub(lambda token: _loosened(token[0]), source)
        options.encoding = re2.Options.Encoding.LATIN1
        try:
            self.loose = re2.compile(self.loose_source.encode(), options)
        except re2.error:  # it grew too large, so nothing is ruled out
            self.loose_source, self.loose = "", re2.compile(b"")


def _loosened(token: str) -> str:
    if token in ("^", "$", r"\b", r"\B", r"\A", r"\z"):
        return "(?:.{0})"
    if token[0] == "[" and re.search(r"[\^&~]|--|\\[^wds.-]|[^ -~]|.\[", token):
        return _ANY_CHARACTER
    if token == "." or re.match(r"\\[pPxWDSC0-7]", token):
        return _ANY_CHARACTER
    if token in (r"\<", r"\>"):  # word edges to rg, plain characters to RE2
        return token[1]
    return token if token.isascii() else r"(?:[\x80-\xff].{0,3})"
