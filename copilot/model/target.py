"""A model and how to reach it, as the host is told."""

from typing import NamedTuple


class Target(NamedTuple):
    model: str
    api_base: str | None = None
    context_window: int | None = None
    reasoning_effort: str | None = None
    timeout: float = 600
    weights: str | None = None  # the GGUF file of an embedded model
