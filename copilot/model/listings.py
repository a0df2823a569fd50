"""What a service itself tells of its models: windows, prices and abilities, under the names of litellm's table."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

from copilot.events import Json
from copilot.model.endpoint import merged_headers
from copilot.model.host.environment import is_loopback
from copilot.model.library import litellm
from copilot.model.route import Route
from copilot.model.services.record import Listing

PATIENCE_SECONDS = 4
GATEWAY_PATIENCE_SECONDS = 1.5  # it may have no list at all, and the user is waiting for an answer
_KEPT_SECONDS = 600
_SILENCE_KEPT_SECONDS = 24 * 3600
_MAX_PAGE_BYTES = 20_000_000
_SMALLEST_WINDOW = 512
_HIGHEST_PRICE = 0.005  # dollars for a token; a higher figure is the price of a million
# In the order of trust: what is loaded comes before what the model could take.
_WINDOW_FIELDS = (
    *("loaded_context_length", "max_model_len", "n_ctx"),
    *("max_input_tokens", "inputTokenLimit", "context_window", "context_length", "max_context_length"),
)
_PRICE_FIELDS = {
    "prompt": "input_cost_per_token",
    "completion": "output_cost_per_token",
    "input_cache_read": "cache_read_input_token_cost",
}

_kept: dict[str, tuple[float, dict[str, Json] | None]] = {}  # by endpoint, with the time until which it holds


async def told_of_model(route: Route) -> Json:
    """What the service says of the route's model. It is not asked about a model that litellm's table has."""
    if route.service.listing is Listing.OLLAMA:
        return await _or_none(_ollama_facts(route, route.name)) or {}
    if route.facts:
        return {}
    models = await _remembered_models(route) or {}
    if len(models) == 1 and (only := next(iter(models.values()))).get("answers_to_any_name"):
        return only
    return models.get(route.name, {})


async def told_of_models(route: Route, patience: float | None = PATIENCE_SECONDS) -> dict[str, Json] | None:
    """The models at the route's endpoint, by their own names. None if it does not say."""
    reader = _READERS.get(route.service.listing)
    return await _or_none(reader(route), patience) if reader else None


async def _remembered_models(route: Route) -> dict[str, Json] | None:
    """As `told_of_models`, but each run of the program need not ask again, least of all where it had to wait."""
    endpoint = repr((route.provider, route.endpoint))
    if endpoint in _kept and time.monotonic() < _kept[endpoint][0]:
        return _kept[endpoint][1]
    is_gateway = not (route.endpoint.is_home or route.service.is_own_server)
    try:
        async with asyncio.timeout(GATEWAY_PATIENCE_SECONDS if is_gateway else PATIENCE_SECONDS):
            models = await told_of_models(route, patience=None)
        # A server on this machine is quick to ask, and often started again with another model.
        seconds = 0 if is_loopback(_base(route)) else _KEPT_SECONDS
    except TimeoutError:
        models, seconds = None, _SILENCE_KEPT_SECONDS if is_gateway else _KEPT_SECONDS
    _kept[endpoint] = (time.monotonic() + seconds, models)
    return models


async def _or_none(answer: Awaitable[Json], patience: float | None = PATIENCE_SECONDS) -> Json | None:
    """A server that lists nothing, or nonsense, may still chat. If it cannot, the first request will say why."""
    try:
        async with asyncio.timeout(patience):
            return await answer
    except Exception:
        return None


def _base(route: Route) -> str:
    return (route.endpoint.base or route.service.home or "").rstrip("/")


async def _get(route: Route, url: str, body: Json | None = None, key_header: str = "") -> Any:
    endpoint, headers = route.endpoint, {"anthropic-version": "2023-06-01"} if key_header == "x-api-key" else {}
    if endpoint.key and endpoint.has_key:
        is_bearer = not key_header or endpoint.key_variable in route.service.bearer_keys
        headers |= {"Authorization": f"Bearer {endpoint.key}"} if is_bearer else {key_header: endpoint.key}
    headers = merged_headers(headers, endpoint.headers)
    client, page = litellm.module_level_aclient.client, bytearray()
    async with client.stream(
        "POST" if body else "GET", url, json=body, headers=headers, follow_redirects=False
    ) as reply:
        async for piece in reply.raise_for_status().aiter_bytes():
            page += piece
            if len(page) > _MAX_PAGE_BYTES:
                raise ValueError("no list of models is that long")
    return json.loads(page)


async def _openai(route: Route) -> dict[str, Json]:
    return _by_id(await _get(route, f"{_base(route)}/models"))


async def _anthropic(route: Route) -> dict[str, Json]:
    return _by_id(await _get(route, f"{_base(route).removesuffix('/v1')}/v1/models?limit=1000", None, "x-api-key"))


async def _gemini(route: Route) -> dict[str, Json]:
    page = await _get(route, f"{_base(route)}/models?pageSize=1000", None, "x-goog-api-key")
    return {entry["name"].removeprefix("models/"): _facts(entry) for entry in page["models"]}


async def _lm_studio(route: Route) -> dict[str, Json]:
    return _by_id(await _get(route, f"{_base(route).removesuffix('/v1')}/api/v0/models"))


def _by_id(page: Json) -> dict[str, Json]:
    return {str(entry["id"]): _facts(entry) for entry in page["data"]}


def _facts(entry: Json) -> Json:
    """The facts in one entry of a list, whichever service's words it uses."""
    facts: Json = {}
    sizes = entry | _part(entry, "meta")
    if window := next(filter(_is_window, map(sizes.get, _WINDOW_FIELDS)), None):
        facts["max_input_tokens"] = window
    prices = {ours: _price(_part(entry, "pricing").get(theirs)) for theirs, ours in _PRICE_FIELDS.items()}
    facts |= {name: price for name, price in prices.items() if price is not None}
    if isinstance(parameters := entry.get("supported_parameters"), list):
        facts["supports_function_calling"] = "tools" in parameters
    if modalities := _part(entry, "architecture").get("input_modalities"):
        facts["supports_vision"] = "image" in modalities
    if entry.get("type") in ("llm", "vlm", "embeddings"):  # LM Studio
        facts |= {"supports_vision": entry["type"] == "vlm", "supports_function_calling": entry["type"] != "embeddings"}
    facts |= _abilities(_part(entry, "capabilities"))
    if entry.get("owned_by") == "llamacpp":
        facts |= {"answers_to_any_name": True, "forces_by_name": False}
    return facts


def _is_window(size: object) -> bool:
    return isinstance(size, int) and size >= _SMALLEST_WINDOW


def _part(entry: Json, name: str) -> Json:
    """An object within an entry. Another service may use the same name for something else."""
    return part if isinstance(part := entry.get(name), dict) else {}


def _abilities(abilities: Json) -> Json:
    """In Mistral's words, or in Anthropic's."""
    facts = {f"supports_{name}": abilities[name] for name in ("function_calling", "vision") if name in abilities}
    if kinds := _part(abilities, "thinking").get("types"):
        facts["supports_adaptive_thinking"] = kinds["adaptive"]["supported"]
        facts["supports_legacy_thinking"] = kinds["enabled"]["supported"]
    return facts


def _price(value: Any) -> float | None:
    try:
        return price if 0 <= (price := float(value)) < _HIGHEST_PRICE else None  # OpenRouter's -1: it varies
    except (TypeError, ValueError):
        return None


async def _ollama(route: Route) -> dict[str, Json]:
    names = [entry["name"] for entry in (await _get(route, f"{_base(route)}/api/tags"))["models"]]
    found = await asyncio.gather(*(_or_none(_ollama_facts(route, name)) for name in names))
    return {name: facts for name, facts in zip(names, found, strict=True) if facts}


async def _ollama_facts(route: Route, name: str) -> Json:
    shown = await _get(route, f"{_base(route)}/api/show", {"model": name})
    facts: Json = {"is_remote": bool(shown.get("remote_host")) or name.endswith(("-cloud", ":cloud"))}
    about = shown.get("model_info") or {}
    if window := about.get(f"{about.get('general.architecture')}.context_length"):
        facts["max_input_tokens"] = int(window)
    if abilities := shown.get("capabilities"):
        facts["supports_function_calling"] = "tools" in abilities
        facts["supports_vision"] = "vision" in abilities
        facts["supports_reasoning"] = "thinking" in abilities
    return facts


_READERS: dict[Listing, Callable[[Route], Awaitable[dict[str, Json]]]] = {
    Listing.OPENAI: _openai,
    Listing.ANTHROPIC: _anthropic,
    Listing.GEMINI: _gemini,
    Listing.OLLAMA: _ollama,
    Listing.LM_STUDIO: _lm_studio,
}
