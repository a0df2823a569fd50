"""What stands in a secret's place: a prefix, and a digest under a key that only the user has."""

import contextlib
import os
import threading

from copilot.folders import make_private, private_opener, state_dir

PLACEHOLDER_PREFIX = "REDACTED_"
DIGITS = 12  # hexadecimal, in lower case
PLACEHOLDER_SHAPE = rb"%s[0-9a-f]{%d}" % (PLACEHOLDER_PREFIX.encode(), DIGITS)
_KEY_BYTES = 32


class Placeholders:
    def __init__(self) -> None:
        self._key = b""  # read when the first secret is met
        self._lock = threading.Lock()

    def of(self, secret: bytes) -> str:
        import hashlib  # slow to import, and most runs meet no secret

        with self._lock:
            self._key = self._key or _users_key()
        return PLACEHOLDER_PREFIX + hashlib.blake2b(secret, key=self._key, digest_size=DIGITS // 2).hexdigest()


def _users_key() -> bytes:
    """The stored key. Where none can be stored, one for this run: then no session is stored either."""
    if key := _stored_key():
        return key
    with contextlib.suppress(OSError):
        make_private(state_dir())
        # Runs that start together each append a key, and all of them then read the first.
        with open(state_dir() / "masking-key", "ab", opener=private_opener) as file:
            file.write(os.urandom(_KEY_BYTES))
    return _stored_key() or os.urandom(_KEY_BYTES)


def _stored_key() -> bytes | None:
    try:
        key = (state_dir() / "masking-key").read_bytes()[:_KEY_BYTES]
    except OSError:
        return None
    return key if len(key) == _KEY_BYTES else None
