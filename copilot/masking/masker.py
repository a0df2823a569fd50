"""Secrets to placeholders, and back."""

import re
import threading
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from copilot.errors import Refusal
from copilot.masking.cues import cued_secrets
from copilot.masking.environment import environment_secrets
from copilot.masking.known import Learnt, Remembered
from copilot.masking.named import named_values
from copilot.masking.placeholders import DIGITS, PLACEHOLDER_PREFIX, PLACEHOLDER_SHAPE, Placeholders
from copilot.masking.scanning import Span, is_distinctive
from copilot.masking.urls import url_passwords
from copilot.masking.vendors import vendor_tokens

__all__ = ["PLACEHOLDER", "PLACEHOLDER_PREFIX", "Masker", "spans_by_rule"]

PLACEHOLDER = re.compile(PLACEHOLDER_SHAPE.decode())
_SHORTEST_TEXT = 8  # that can hold a secret


class Masker:
    """One run's masker. Any thread may use it."""

    def __init__(self, *, enabled: bool = True, variables: Iterable[str] = (), remembers: bool = True) -> None:
        """`variables` name further environment variables that hold secrets."""
        self.enabled = enabled
        self._variables, self._remembers = frozenset(variables), remembers
        self._placeholders = Placeholders()
        self._remembered = Remembered(self._placeholders)
        self._lock = threading.Lock()
        self._supplied: dict[bytes, bytes] = {}  # by placeholder
        self._met: set[bytes] = set()
        self._unreported = 0

    def apart(self) -> "Masker":
        """One for text that does not go to the model. Nothing that it meets is counted here, or stored."""
        return Masker(enabled=self.enabled, variables=self._variables, remembers=False)

    @cached_property
    def _from_environment(self) -> set[bytes]:
        return set(environment_secrets(self._variables))

    @cached_property
    def _learnt(self) -> Learnt:
        learnt = Learnt()
        learnt.add(self._from_environment)
        return learnt

    def mask(self, text: str, *, supplied: bool = False) -> str:
        """`text` with a placeholder for each secret, on the same lines. `supplied`: the user gave it in this run."""
        if not self.enabled or len(text) < _SHORTEST_TEXT:
            return text
        data = _encoded(text)
        spans = self._spans(data, spans_by_rule(data))
        if not spans:
            return text
        with self._lock:
            for start, end, continues in spans:
                secret = data[start:end]
                self._unreported += not continues and secret not in self._met
                self._met.add(secret)
                if supplied:
                    self._supplied[self._placeholder(secret)] = secret
        return _decoded(self._replaced(data, spans))

    def _spans(self, data: bytes, by_rule: list[Span]) -> list[Span]:
        """Where all secrets stand: those that a rule found, and those known from elsewhere."""
        with self._lock:  # so that only one is ever made
            learnt = self._learnt
        learnt.add(filter(is_distinctive, {data[span.start : span.end] for span in by_rule}))
        known = _uncovered([*learnt.spans(data), *self._remembered.spans(data)], by_rule)
        if not known:
            return by_rule
        secrets = {data[span.start : span.end] for span in known}
        learnt.add(secrets)
        if self._remembers:  # a resumed session must find the same placeholders here
            self._remembered.add(secrets - self._from_environment)
        return _merged([*by_rule, *known])

    def _placeholder(self, secret: bytes) -> bytes:
        return self._placeholders.of(secret).encode()

    def _replaced(self, data: bytes, spans: list[Span]) -> bytes:
        parts, at = [], 0
        for start, end, _ in spans:
            parts += [data[at:start], self._placeholder(data[start:end])]
            at = end
        return b"".join([*parts, data[at:]])

    def as_masked_in(self, quoted: str, original: str) -> str:
        """`quoted`, which the model took from the real text `original`, as it reads in that text's mask now.

        The model may have read a secret in the clear, in a place where no rule finds it, before it was learnt.
        """
        if not self.enabled:
            return quoted
        data, quote = _encoded(original), _encoded(quoted)
        if not (in_quote := list(self._learnt.spans(quote))):
            return quoted
        by_rule = {data[span.start : span.end] for span in spans_by_rule(data)}
        never_shown = by_rule | self._from_environment
        spans = [span for span in in_quote if quote[span.start : span.end] not in never_shown]
        return _decoded(self._replaced(quote, _merged(spans)))

    def unmask_file(self, text: str, originals: Iterable[str]) -> str:
        """A file's new `text` with its secrets back, or a refusal. `originals` are the real texts to draw on."""
        if not self.enabled:
            return text
        from copilot.masking.restoring import Original, restored

        data, sources, guarded = _encoded(text), [], set()
        for original in originals:
            real = _encoded(original)
            by_rule = spans_by_rule(real)
            spans = self._spans(real, by_rule)
            if (masked := self._replaced(real, spans)) == data:
                return original
            sources.append(Original(masked, self._meanings(real, spans)))
            guarded |= {real[span.start : span.end] for span in by_rule}
        with self._lock:
            supplied = dict(self._supplied)
        result, spans = restored(data, sources, supplied)
        if spans:
            exposed = {result[span.start : span.end] for span in _uncovered(spans, spans_by_rule(result))}
            self._keep_masked(exposed, guarded - set(supplied.values()))
        return _decoded(result)

    def _meanings(self, real: bytes, spans: list[Span]) -> dict[bytes, list[bytes]]:
        literal = _uncovered([Span(*found.span()) for found in re.finditer(PLACEHOLDER_SHAPE, real)], spans)
        names = {span: real[span.start : span.end] for span in literal}
        meanings: dict[bytes, list[bytes]] = {}
        for span in sorted([*spans, *literal]):
            text = real[span.start : span.end]
            meanings.setdefault(names.get(span) or self._placeholder(text), []).append(text)
        return meanings

    def _keep_masked(self, exposed: set[bytes], guarded: set[bytes]) -> None:
        """An edit leaves `exposed` where no rule finds them. Refuses if the next read would show a `guarded` one."""
        findable = set(filter(is_distinctive, exposed))
        self._learnt.add(findable)
        lost = exposed - findable if self._remembered.add(findable - self._from_environment) else exposed
        if lost := lost & guarded:
            raise Refusal(
                f"after this edit, the secret behind {self._placeholder(min(lost)).decode()} would no longer be "
                "recognised as one. Keep the name or address round it, or ask the user to make this change."
            )

    def unmask_answer(self, text: str) -> str:
        """`text` with the secrets back that the user supplied."""
        if not self._supplied:
            return text
        return _decoded(re.sub(PLACEHOLDER_SHAPE, lambda found: self._supplied.get(found[0], found[0]), _encoded(text)))

    def unfinished_length(self, text: str) -> int:
        """How many characters at the end of a streaming `text` may be the start of a supplied placeholder."""
        start = text.rfind(PLACEHOLDER_PREFIX[0], -len(PLACEHOLDER_PREFIX) - DIGITS)
        if start < 0 or not self._supplied:
            return 0
        tail = _encoded(text[start:])
        with self._lock:
            is_start = any(name != tail and name.startswith(tail) for name in self._supplied)
        return len(tail) if is_start else 0

    def take_count(self) -> int:
        """How many different secrets were masked since this was last asked."""
        with self._lock:
            count, self._unreported = self._unreported, 0
        return count


def spans_by_rule(data: bytes) -> list[Span]:
    """Where the rules alone find secrets, in order."""
    spans = [
        *vendor_tokens(data),
        *url_passwords(data),
        *cued_secrets(data),
        *named_values(data),
    ]
    prefix = PLACEHOLDER_PREFIX.encode()
    return _merged([span for span in spans if data.find(prefix, span.start, span.end + len(prefix) - 1) < 0])


def _merged(spans: list[Span]) -> list[Span]:
    """`spans` in order, with those that overlap made one."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def _uncovered(spans: list[Span], covers: list[Span]) -> list[Span]:
    """Those of `spans` that lie within none of `covers`, which are merged."""
    starts = [cover.start for cover in covers]
    return [span for span in spans if not (at := bisect_right(starts, span.start)) or covers[at - 1].end < span.end]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
