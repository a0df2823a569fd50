"""The parts of a request that it can do without, if a service refuses them."""

import json
import re
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from copilot.events import Json
from copilot.model.assembly import SIGNATURE_MARK
from copilot.model.target import Learned
from copilot.named_tuple import NamedTuple

_EACH = "*"  # in a path: every item of a list
_SIGNED_FIELDS = ("thinking_blocks", "reasoning_items", "reasoning_details", "provider_specific_fields")
_SIGNED_CALL_FIELDS = ("provider_specific_fields", "extra_content")
_STALE = (
    r"(invalid|corrupt|verif|decrypt).{0,40}(signature|encrypted)|(signature|encrypted.content).{0,60}(valid|verif)"
    r"|thinking.{0,80}(cannot be modified|different conversation)|item.{0,20}\brs_"
)


def _as_field(word: str) -> str:
    """A pattern for a field whose name is also an everyday word."""
    return (
        rf"""['"`.]{word}\b|\b{word}[.:]\S* \w|(param\w*|argument\w*|field|property|supplied)\W+{word}\b"""
        rf"|\b{word} (is )?(not |un)(supported|allowed|permitted)|support {word}\b"
    )


class _Field(NamedTuple):
    paths: list[tuple[str, ...]]  # in litellm's arguments
    named_by: str  # a pattern for the errors that blame it


def _in_messages(name: str) -> _Field:
    return _Field([("messages", _EACH, name), ("messages", _EACH, "tool_calls", _EACH, name)], name)


# A part comes before its whole, so that no more is dropped than has to be.
_FIELDS = {
    "reasoning_content": _Field(
        [("messages", _EACH, "reasoning_content")], r"reasoning_content|messages.{0,40}reasoning"
    ),
    **{name: _in_messages(name) for name in (*_SIGNED_FIELDS, "extra_content")},
    "cache_control": _Field(
        [("messages", _EACH, "cache_control"), ("messages", _EACH, "content", _EACH, "cache_control")],
        r"cache_control|cachePoint|prompt caching",
    ),
    "block_binding": _Field([("thinking", "block_binding")], r"block_binding|thinking-binding"),
    "display": _Field([("thinking", "display")], _as_field("display")),
    "summary": _Field([("reasoning_effort", "summary")], r"reasoning.summar"),
    "include": _Field([("include",)], _as_field("include") + "|encrypted content is not supported"),
    "thinking": _Field(
        [("thinking",)], _as_field("thinking") + r"|thinking.?config|include.?thoughts|adaptive thinking"
    ),
    "reasoning_effort": _Field(
        [("reasoning_effort",), ("output_config",)],
        r"effort|expected .thinking|support thinking|thinking.?level|think value",
    ),
    "stream_options": _Field([("stream_options",)], r"stream_options|include_usage"),
    "prompt_cache_key": _Field([("prompt_cache_key",), ("extra_body", "prompt_cache_key")], "prompt_cache_key"),
    "parallel_tool_calls": _Field([("parallel_tool_calls",)], "parallel_tool_calls"),
    "session_id": _Field([("extra_body", "session_id")], "session_id"),
    "store": _Field([("store",)], _as_field("store")),
    "data_collection": _Field([("extra_body", "provider")], r"data.(policy|collection)"),
    "strict": _Field([("tools", _EACH, "function", "strict")], _as_field("strict") + "|invalid schema for function"),
    "response_format": _Field([("response_format",)], r"response_format|json.schema|json mode|response.?mime"),
    # Groq counts the limit itself against a plan's tokens for a minute.
    "max_tokens": _Field(
        [("max_tokens",)],
        r"max_\w*tokens\W{0,3}(must be less|is too large|\d+ >)|maximum tokens you requested"
        r"|too large.{0,200}tokens per min",
    ),
}


class Concession(NamedTuple):
    learned: Learned
    notice: str  # it follows the model's name


def concession(arguments: Json, complaint: str, learned: Learned) -> Concession | None:
    """What to do differently next time, if the complaint blames something that `arguments` can do without."""
    if re.search(_STALE, complaint, re.IGNORECASE) and (signed := list(filter(_is_signed, arguments["messages"]))):
        stale = [*learned.stale, *map(_fingerprint, signed)]
        return Concession(learned._replace(stale=stale), "no longer takes its earlier thinking, so that is left out.")
    provider, _, model = arguments["model"].partition("/")
    if "v1/responses" in complaint and provider in ("openai", "azure") and not model.startswith("responses/"):
        # The name of a deployment on Azure does not say which model it is.
        facts = learned.facts | {"mode": "responses"}
        return Concession(learned._replace(facts=facts), "asks for the Responses API, so that is used.")
    for name, field in _FIELDS.items():
        if re.search(field.named_by, complaint, re.IGNORECASE) and _without_field(arguments, name) != arguments:
            return Concession(
                learned._replace(refused=[*learned.refused, name]), f"refuses `{name}`, so that is left out."
            )
    return None


def without_refused(arguments: Json, refused: Sequence[str], stale: Sequence[int]) -> Json:
    for name in refused:
        arguments = _without_field(arguments, name)
    if arguments.get("reasoning_effort") == {}:
        del arguments["reasoning_effort"]
    return arguments | {"messages": _unsigned(arguments["messages"], set(stale).__contains__)} if stale else arguments


def _without_field(arguments: Json, name: str) -> Json:
    for path in _FIELDS[name].paths:
        arguments = _without(arguments, path)
    return arguments


def _without(value: Any, path: Sequence[str]) -> Any:
    """A copy of `value` that lacks what `path` leads to."""
    step, *rest = path
    if step == _EACH:
        return [_without(item, rest) for item in value] if isinstance(value, list) else value
    if not isinstance(value, dict) or step not in value:
        return value
    return value | {step: _without(value[step], rest)} if rest else _less(value, [step])


def _less(fields: Json, names: Sequence[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in names}


def _signed_parts(message: Json) -> list[Any]:
    of_calls = [call.get(name) for call in message.get("tool_calls", ()) for name in _SIGNED_CALL_FIELDS]
    return list(filter(None, [*map(message.get, _SIGNED_FIELDS), *of_calls]))


def _is_signed(message: Json) -> bool:
    return bool(_signed_parts(message))


def _fingerprint(message: Json) -> int:
    return zlib.crc32(json.dumps(_signed_parts(message)).encode())


def _unsigned(messages: list[Json], is_stale: Callable[[int], bool]) -> list[Json]:
    """The messages, less the signed thinking of the stale ones. Gemini's is also in the ids of calls and results."""
    kept = []
    plain_ids: dict[str, str] = {}
    for message in messages:
        if _is_signed(message) and is_stale(_fingerprint(message)):
            bare = _less(message, _SIGNED_FIELDS)
            if calls := message.get("tool_calls"):
                plain_ids |= {call["id"]: call["id"].partition(SIGNATURE_MARK)[0] for call in calls}
                bare["tool_calls"] = [
                    _less(call, _SIGNED_CALL_FIELDS) | {"id": plain_ids[call["id"]]} for call in calls
                ]
            kept.append(bare)
        elif message.get("tool_call_id") in plain_ids:
            kept.append(message | {"tool_call_id": plain_ids[message["tool_call_id"]]})
        else:
            kept.append(message)
    return kept
