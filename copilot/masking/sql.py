"""Passwords in SQL's statements about accounts."""

import re
from collections.abc import Iterator

from copilot.masking.scanning import Span, cached_linear, looks_random
from copilot.masking.urls import is_real_password

_CLAUSE = rb"(?i)\b(?:%s)" % b"|".join(
    [
        rb"identified\s+(?:(?:with|via)\s+\S+\s+)?(?:by|as|using)\s+(?:password\s*\(?)?",
        rb"set\s+password\s+(?:for\s+[^\s=]+\s*)?=\s*(?:password\s*\()?",
        rb"(?:master_|source_|old_)?password(?:\s*=\s*|\s+)",
    ]
)
# A quote that is followed by a space or an operator ends a string, to which code adds the password.
_QUOTED = rb"""[EeNn]?\\?'(?![\s,.+)|"])((?:[^'\\\r\n]|''|\\[^'\r\n]){4,128}+)\\?'"""
_NAME = rb"""\\?"(?![\s,.+)'])([^"\\\r\n]{4,128}+)\\?"|([A-Za-z][\w$#]{3,127}+)(?![.(\[])"""  # as Oracle has it
_STATEMENT = (
    rb"(?i)\b(?:(?:create|alter)\s+(?:or\s+replace\s+)?(?:user|role|login|master\s+key|database\s+link)\s"
    rb"|grant\s[^;]*\sto\s|change\s+(?:master|replication\s+source)\s+to\s)[^;]*\Z"
)
_STATEMENT_BYTES = 300
_SQL_WORDS = (b"WITH", b"ENCRYPTED", b"LOGIN", b"BY")


def sql_passwords(data: bytes) -> Iterator[Span]:
    for clause in cached_linear(_CLAUSE).finditer(data):
        found = re.compile(_QUOTED).match(data, clause.end())
        if not found and clause[0].lower().startswith(b"identified"):
            found = re.compile(_NAME).match(data, clause.end())
        if found and found.lastindex and _is_password(found) and _is_sql(data, clause.start(), clause[0]):
            yield Span(*found.span(found.lastindex))


def _is_password(found: re.Match[bytes]) -> bool:
    value = found[found.lastindex or 0]
    is_word = value == found[0] and value.replace(b"_", b"").isalpha() and not looks_random(value)  # such as RANDOM
    return is_real_password(value) and not is_word and not re.search(rb"^<.*>$|^[:&@]\w+$|%\(\w+\)s", value)


def _is_sql(data: bytes, start: int, clause: bytes) -> bool:
    """The same words are English, and `password = '...'` is in any language."""
    before = data[max(0, start - _STATEMENT_BYTES) : start]
    last_word = b"".join(before.split()[-1:])
    if clause.startswith((b"IDENTIFIED", b"SET ")) or clause.lower().startswith(b"set password for"):
        return True
    if clause.startswith(b"PASSWORD") and last_word in _SQL_WORDS:
        return True
    if b"=" in clause and clause.islower() and last_word.upper() not in _SQL_WORDS:
        return False
    return bool(re.search(_STATEMENT, before))
