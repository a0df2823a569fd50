"""The secrets among the caller's environment variables."""

import os
import re
from collections.abc import Collection, Iterator

from copilot.masking.named import Kind, kind_of
from copilot.masking.scanning import looks_random
from copilot.masking.urls import is_usual_word, url_passwords

_SHORTEST = 8  # a shorter value would be masked in ordinary words
_TELLING_PARTS = ("KEY", "TOKEN", "SECRET", "PASS", "PW", "PSW", "PSK", "CRED", "AUTH")


def environment_secrets(also: Collection[str]) -> Iterator[bytes]:
    """`also` names variables that hold a secret whatever they are called."""
    for name, text in os.environ.items():
        value = text.strip().encode(errors="surrogatepass")
        if len(value) < _SHORTEST:
            continue
        if b"PRIVATE KEY" in value or (b"://" in value and b"@" in value):
            from copilot.masking.key_blocks import private_keys

            inner = (value[span.start : span.end] for span in (*private_keys(value), *url_passwords(value)))
            yield from (secret for secret in inner if len(secret) >= _SHORTEST)
        elif name in also or (_may_tell(name) and _is_secret(name, value)):
            # Line numbers must not move, so no placeholder stands for a line break.
            yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST)


def _may_tell(name: str) -> bool:
    return name not in ("PWD", "OLDPWD") and any(part in name.upper() for part in _TELLING_PARTS)


def _is_secret(name: str, value: bytes) -> bool:
    kind = kind_of(name)
    if not kind or b"://" in value or (value.startswith((b"/", b"~", b"./")) and os.path.exists(value)):
        return False
    if looks_random(value):
        return True
    says_so_last = kind is not Kind.KEY and re.search(r"(?i)(?:key|token|secret|pass(?:word|wd|phrase)?|ps?wd?)$", name)
    is_plain_word = value.isalpha() and len(value) < 12
    return bool(says_so_last) and not is_plain_word and not is_usual_word(value) and not value.startswith(b"/")
