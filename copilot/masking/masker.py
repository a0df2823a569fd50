"""Secrets to placeholders, and back."""

import hashlib
import re
from collections.abc import Iterable

from copilot.errors import Refusal

_SECRET = re.compile(r"\bgh[pousr]_[A-Za-z0-9]{36}\b")
_PLACEHOLDER = re.compile(r"SECRET_[0-9a-f]{12}")


class Masker:
    """One run's masker. Any thread may use it."""

    def __init__(self, *, enabled: bool = True) -> None:
        self._enabled = enabled
        self._secrets: dict[str, str] = {}  # by placeholder
        self._supplied: set[str] = set()
        self._reported = 0

    def mask(self, text: str, *, supplied: bool = False) -> str:
        """`text` with a placeholder for each secret, on the same lines. `supplied`: the user gave it in this run."""

        def placeholder_for(found: re.Match[str]) -> str:
            placeholder = f"SECRET_{hashlib.sha256(found[0].encode()).hexdigest()[:12]}"
            self._secrets[placeholder] = found[0]
            if supplied:
                self._supplied.add(placeholder)
            return placeholder

        return _SECRET.sub(placeholder_for, text) if self._enabled else text

    def unmask_file(self, text: str, originals: Iterable[str]) -> str:
        """A file's new `text` with its secrets back, or a refusal. `originals` are the real texts to draw on."""
        held = "\n".join(originals)

        def secret_for(found: re.Match[str]) -> str:
            secret = self._secrets.get(found[0])
            if secret and (found[0] in self._supplied or secret in held):
                return secret
            raise Refusal(f"{found[0]} stands for a secret that this file does not hold.")

        return _PLACEHOLDER.sub(secret_for, text)

    def unmask_answer(self, text: str) -> str:
        """`text` with the secrets back that the user supplied."""
        return _PLACEHOLDER.sub(lambda found: self._secrets[found[0]] if found[0] in self._supplied else found[0], text)

    def unfinished_length(self, text: str) -> int:
        """How many characters at the end of a streaming `text` may be the start of a supplied placeholder."""
        starts = (known[:size] for known in self._supplied for size in range(1, len(known)))
        return max((len(start) for start in starts if text.endswith(start)), default=0)

    def take_count(self) -> int:
        """How many different secrets were masked since this was last asked."""
        count, self._reported = len(self._secrets) - self._reported, len(self._secrets)
        return count
