"""The only importer of litellm."""

import asyncio
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from copilot.events import Json, Usage
from copilot.model import local
from copilot.model.assembly import Assembly, LoopWatch
from copilot.model.failures import explain
from copilot.model.local.process import server_for
from copilot.model.protocol import ErrorKind, ModelError, Request, Traits
from copilot.model.target import Target

# Without these, importing litellm loads a `.env` and downloads two tables.
os.environ.update(
    LITELLM_MODE="PRODUCTION", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True"
)

import litellm as _litellm

litellm: Any = _litellm  # its annotations describe a wider interface than a strict checker can follow
litellm.suppress_debug_info = True  # or it prints to stdout
litellm.disable_hf_tokenizer_download = True
litellm.disable_streaming_logging = True
litellm.drop_params = True
litellm.aiohttp_trust_env = True  # proxies
litellm.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize  # a table of zeros is a valid reply
logging.disable(logging.CRITICAL)
warnings.simplefilter("ignore")

UNKNOWN_WINDOW = 128_000
OLLAMA_WINDOW = 32_768
_MAX_CLAUDE_OUTPUT = 32_000
_CACHE = {"cache_control": {"type": "ephemeral"}}


class _Route(NamedTuple):
    model: str  # as litellm names it
    provider: str
    facts: Json
    key_variable: str
    has_key: bool

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or (self.provider != "openai" and "claude" in self.model)


@lru_cache(maxsize=64)
def _route(model: str, api_base: str | None) -> _Route:
    if local.is_local(model):
        return _Route("hosted_vllm/local", "hosted_vllm", {"max_input_tokens": local.WINDOW}, "the host", True)
    model = re.sub("^ollama/", "ollama_chat/", model)  # the other route has no native tool calls
    try:
        name, provider, _, _ = litellm.get_llm_provider(model)
    except Exception:
        if not api_base:
            cure = "Put its provider in front, as in anthropic/NAME, openai/NAME or ollama_chat/NAME, or use `local`."
            raise ModelError(f"The model {model} is unknown. {cure}", ErrorKind.USAGE) from None
        name, provider = model, "openai"
    model = f"{provider}/{name}"
    # Not `get_model_info`, which asks some providers over the network.
    facts = litellm.model_cost.get(model) or litellm.model_cost.get(name) or {}
    missing = [key for key in litellm.validate_environment(model)["missing_keys"] if key.endswith("_API_KEY")]
    variable = f"{provider.removesuffix('_chat').upper()}_API_KEY"
    return _Route(model, provider, facts, variable if variable in missing or not missing else missing[0], not missing)


def _window(target: Target, route: _Route) -> int:
    default = OLLAMA_WINDOW if route.provider == "ollama_chat" else route.facts.get("max_input_tokens")
    return target.context_window or default or UNKNOWN_WINDOW


def _is_free(target: Target, route: _Route) -> bool:
    return bool(target.weights) or route.provider == "ollama_chat"


async def describe(target: Target, send: Callable[[Json], None]) -> None:
    route = _route(target.model, target.api_base)
    _endpoint(target, route)  # so that a missing key is told before anything is stored
    if target.weights:
        await server_for(target.weights, _window(target, route))
    thinks = route.is_claude and target.reasoning_effort not in (None, "none")
    can_force = route.facts.get("supports_forced_tool_use", True) and route.facts.get("supports_tool_choice", True)
    traits = Traits(
        window=_window(target, route),
        priced=_is_free(target, route) or "input_cost_per_token" in route.facts,
        forces_tools=can_force and not thinks and route.provider != "ollama_chat",
        strict_tools=route.provider in ("openai", "azure") and bool(route.facts.get("supports_response_schema")),
        sees_images=not target.weights and route.facts.get("supports_vision") is not False,
        writes_envelopes=bool(re.search(r"gpt-(4\.1|[5-9]|oss)|codex|/o[34]", route.model)),
        embedded=bool(target.weights),
    )
    send({"type": "traits", "traits": traits._asdict()})


def _endpoint(target: Target, route: _Route) -> Json:
    """The arguments that say where a request goes, and with which key if litellm cannot find one."""
    stem = route.key_variable.removesuffix("_API_KEY")
    if route.has_key or route.provider == "anthropic" and os.environ.get("ANTHROPIC_AUTH_TOKEN"):  # noqa: RUF021
        return {"api_base": target.api_base}
    if target.api_base or os.environ.get(f"{stem}_API_BASE") or os.environ.get(f"{stem}_BASE_URL"):
        return {"api_base": target.api_base, "api_key": "none"}
    if route.provider.startswith("azure"):  # it has other ways to sign in
        return {}
    raise ModelError(f"{target.model} needs a key. Set {route.key_variable}, or choose another --model.")


async def complete(target: Target, send: Callable[[Json], None], **fields: Any) -> None:
    messages, tools, tool_choice, reply_schema, _ = Request(**fields)
    route = _route(target.model, target.api_base)
    arguments = _endpoint(target, route) | _options(target, route, tools, tool_choice)
    if target.weights:
        arguments |= await server_for(target.weights, _window(target, route))
    if reply_schema:
        arguments["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": reply_schema}}
    if route.is_claude:
        _mark_cache(messages)
    assembly, usage, stream = Assembly(), None, None
    watch, looping = LoopWatch() if target.weights else None, False
    try:
        async with asyncio.timeout(target.timeout) as silence:
            stream = await litellm.acompletion(model=route.model, messages=messages, **arguments)
            async for chunk in stream:
                silence.reschedule(asyncio.get_running_loop().time() + target.timeout)
                for event in assembly.add(chunk.choices[0]) if chunk.choices else ():
                    send(event)
                    looping = watch is not None and watch.sees_loop(event)
                if looping:
                    assembly.finish_reason = "length"
                    break
                if (usage := getattr(chunk, "usage", None)) and not chunk.choices:
                    break  # the last chunk; one more step would only build the whole reply again, for logging
    except Exception as error:
        raise explain(error, target, route.key_variable, streaming=stream is not None) from None
    else:
        # litellm labels a stream that closes cleanly, but early, `stop`.
        if not (looping or stream.received_finish_reason or stream.intermittent_finish_reason):
            raise ModelError(f"{target.model} broke off its reply.", ErrorKind.RETRYABLE)
        if assembly.finish_reason == "content_filter":
            raise ModelError(f"The content filter of {target.model} stopped its reply. Try other words.")
        send({"type": "reply", **assembly.reply(), "usage": _usage(target, route, usage)})
    finally:
        if stream is not None:
            await stream.aclose()


def _options(target: Target, route: _Route, tools: list[Json], tool_choice: str) -> Json:
    options: Json = {"stream": True, "stream_options": {"include_usage": True}, "max_retries": 0}
    options["timeout"] = target.timeout + 5  # ours comes first
    if target.weights and tool_choice not in ("auto", "any", "none"):
        # llama.cpp can force a call, but not a named one.
        tools, tool_choice = [tool for tool in tools if tool["function"]["name"] == tool_choice], "any"
    if tools:
        options["tools"] = tools
        if tool_choice != "auto":
            named = {"type": "function", "function": {"name": tool_choice}}
            options["tool_choice"] = {"any": "required", "none": "none"}.get(tool_choice, named)
    if target.reasoning_effort:
        options["reasoning_effort"] = target.reasoning_effort
        if not route.facts and route.provider in ("openai", "hosted_vllm"):
            options["allowed_openai_params"] = ["reasoning_effort"]
    if route.is_claude and (limit := route.facts.get("max_output_tokens")):
        options["max_tokens"] = min(limit, _MAX_CLAUDE_OUTPUT)  # a low effort would otherwise cut it to 5,120
    if route.provider == "ollama_chat":
        options["num_ctx"] = _window(target, route)  # constant, since a change reloads the model
    return options


def _mark_cache(messages: list[Json]) -> None:
    """Mark the fixed prompt and the end of the history, where the next request will find it."""
    for message in (messages[0], messages[-1]):
        (message["content"][-1] if isinstance(message["content"], list) else message).update(_CACHE)


def _usage(target: Target, route: _Route, usage: Any) -> Usage:
    cost: float | None = 0.0 if _is_free(target, route) else None
    if usage is None:
        return Usage(cost_usd=cost)
    if cost is None and isinstance(reported := getattr(usage, "cost", None), float) and reported:
        cost = reported
    elif cost is None and "input_cost_per_token" in route.facts:
        try:
            cost = sum(litellm.cost_per_token(route.model, usage_object=usage))
        except Exception:  # an answer is worth more than its price
            cost = None
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    return Usage(usage.prompt_tokens, cached, usage.completion_tokens, cost)


ACTIONS: dict[str, Callable[..., Any]] = {"describe": describe, "complete": complete}
