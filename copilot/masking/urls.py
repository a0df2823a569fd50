"""Passwords in addresses, and in logins of the form `user:password`."""

import re
from collections.abc import Iterator

from copilot.masking.scanning import Span, cached_linear, is_stand_in, looks_random

_NOT = rb"""\s"'`<>\\"""  # these end an address
_ADDRESS = (
    rb":(?://|\\/\\/)(?:"
    rb"([^%s/:]*):(?:([^%s/]+)|([^%s:@]+))"  # a user and a password, which may have a slash by mistake
    rb"|([\w-]{20,})"  # or a token alone
    rb")@[\w\[$%%{]" % (_NOT, _NOT, _NOT)
)
# An option of curl's, and an address as Go's MySQL driver has it.
_LOGIN = rb"""\s(?:-u|--user)[ =]["']?[\w.@-]+:([^%s]{8,})|\w:([^%s:]{8,})@(?:tcp|unix)\(""" % (_NOT, _NOT)
_TEMPLATE = (
    rb"^[$%#]?[{(\[]|\$\{|\{\w*\}|\{\{|^%[sdvq]$"  # a gap to be filled
    rb"|^\$[A-Za-z_]+$|^\$[A-Z_\d]+$|^%\w+%$|^[A-Z_]*(?:_|PASS|PWD|SECRET|TOKEN|KEY)[A-Z_]*$"  # a variable
    rb"|^[\W_]+$|^\d+[/,]"  # only marks, or a port
)
# What manuals, tests and local set-ups have for a password.
_WORDS = (
    rb"(?:my|the|some|a|your|super|top|db|proxy|test|user|url|no|new|old|bad|wrong|fake|other|foo|bar|%20|[_:@-])*"
    rb"(?:p|pw|pwd|pass|passwd|password|passphrase|secret|token|key|apikey|api[_-]key|access[_-]token|auth|user|name"
    rb"|username|test|foo|bar|baz|qux|admin|root|guest|postgres|mysql|redis|tiger|repo|x-oauth-basic|port|host|abc|xyz)[_-]?\d{0,4}"
)


def url_passwords(data: bytes) -> Iterator[Span]:
    if b"@" not in data:
        return
    for found in cached_linear(_ADDRESS).finditer(data):
        group = next(number for number in (2, 3, 4) if found[number])
        password = found[group]
        if group == 2:
            is_secret = password != found[1] and b"[" not in found[1] and is_real_password(password)
        else:
            is_secret = len(password) >= 12 and is_real_password(password) and looks_random(password)
        if is_secret:
            yield Span(*found.span(group))


def login_passwords(data: bytes) -> Iterator[Span]:
    """These must look random, since `-u` also takes a user and a group."""
    for found in cached_linear(_LOGIN).finditer(data):
        group = 1 if found[1] else 2
        if is_real_password(found[group]) and looks_random(found[group]):
            yield Span(*found.span(group))


def is_real_password(password: bytes) -> bool:
    if len(password) < 4 or is_stand_in(password):
        return False
    return not re.search(_TEMPLATE, password[:200]) and not is_usual_word(password)


def is_usual_word(password: bytes) -> bool:
    return len(password) < 40 and bool(re.fullmatch(_WORDS, password.lower()))
