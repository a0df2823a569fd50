"""Random-looking cookies: in `Cookie` and `Set-Cookie` headers, in code that sets those, and after curl's `-b`."""

import re
from collections.abc import Iterator

from copilot.masking.scanning import COOKIE_HEADER, Span, cached_linear, is_stand_in, looks_random

_PAIR = rb"""([\w.$%\[\]-]++)(?:=(?:\\?"(?=[^\s";]++"(?:;|\r?\n|\Z)))?([^\s"'`;,\\<>]*+)(?:\\?"(?=;))?)?"""
_NEXT = rb"[^\r\n;\"']{0,40}+; *"  # an expiry date has spaces and a comma
_ATTRIBUTES = (b"path", b"domain", b"expires")
_SHORTEST, _SHORTEST_OF_SESSION = 16, 8


def cookie_values(data: bytes) -> Iterator[Span]:
    at = 0
    while header := cached_linear(COOKIE_HEADER).search(data, at):
        at = header.start(1)
        while pair := re.compile(_PAIR).match(data, at):
            at = pair.end()
            if pair[2] and _is_secret(pair[1].lower(), pair[2]):
                yield Span(*pair.span(2))
            if not (separator := re.compile(_NEXT).match(data, at)):
                break
            at = separator.end()


def _is_secret(name: bytes, value: bytes) -> bool:
    is_of_session = any(part in name for part in (b"sess", b"sid", b"auth", b"token"))
    if name in _ATTRIBUTES or len(value) < (_SHORTEST_OF_SESSION if is_of_session else _SHORTEST):
        return False
    if not re.fullmatch(rb"[\w%+/=.:|~!*-]+", value) or not re.search(rb"\d|[a-z][A-Z]", value):
        return False  # code, a template, or words
    # A signed cookie may start with its user's name, or with JSON in base 64, which has little variety.
    parts = [part for part in re.split(rb"[.:|]|--|%7C", value) if len(part) >= _SHORTEST]
    return any(looks_random(part) and not is_stand_in(part) for part in [value, *parts])
