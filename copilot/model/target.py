"""A model and how to reach it, as the host is told."""

from collections.abc import Mapping, Sequence

from copilot.events import Json
from copilot.named_tuple import NamedTuple

# litellm's `ollama/` has no native tool calls, and its `aiohttp_openai/` is OpenAI by way of another HTTP library.
_BETTER_PREFIXES = {"ollama": "ollama_chat", "aiohttp_openai": "openai"}


class Target(NamedTuple):
    model: str
    api_base: str | None = None
    context_window: int | None = None
    reasoning_effort: str | None = None
    timeout: float = 600
    weights: str | None = None  # the GGUF file of an embedded model
    api_key_env: str | None = None
    headers: Mapping[str, str] = {}
    is_logged: bool = False  # the caller wants to hear what was sent, and of each exception


class Learned(NamedTuple):
    """What a service has shown of itself. The host keeps nothing, so the caller hands this back with each request."""

    facts: Json = {}  # noqa: RUF012 (what it told of the model, under the names that litellm's table uses)
    refused: Sequence[str] = ()  # the names of optional fields
    stale: Sequence[int] = ()  # the fingerprints of messages whose signed thinking it no longer takes


def provider_prefix(model: str) -> str:
    """What stands before the first slash of a model's name, if it has one."""
    prefix, slash, _ = model.partition("/")
    return _BETTER_PREFIXES.get(prefix, prefix) if slash else ""
