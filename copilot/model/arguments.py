"""A request as litellm's arguments, by the rules of its service."""

import json
from itertools import pairwise

from copilot.events import Json
from copilot.model.assembly import CALLS_BEFORE
from copilot.model.optional import without_refused
from copilot.model.protocol import ANY, AUTO, NONE, Request, reply_room
from copilot.model.route import UNKNOWN_WINDOW, Route
from copilot.model.services.record import Thinking
from copilot.model.target import Learned

_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
_ADAPTIVE_THINKING = {
    "type": "adaptive",
    "display": "summarized",
    # A signed block is bound to the prompt, tools and messages before it, and a change to those is otherwise a 400.
    "block_binding": {"prefix_mismatch_behavior": "drop_block"},
}
_LONG_THINKING = ("xhigh", "max")
_PLAIN_FIELDS = ("messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort")


def arguments_for(route: Route, request: Request, learned: Learned) -> Json:
    """`request` is left as it is."""
    arguments: Json = {
        "model": route.model,
        "messages": _with_cache_marks(request.messages) if _takes_cache_marks(route) else request.messages,
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_retries": 0,
        "timeout": route.target.timeout + 5,  # ours comes first
        **route.endpoint.arguments(route.service),
        **_tools(route, request),
        **_thinking(route),
        **_privacy(route, request.session),
        **_sizes(route),
    }
    if request.reply_schema:
        schema = {"name": "reply", "schema": request.reply_schema}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    if unvouched := [name for name in _unvouched_for(route) if name in arguments]:
        arguments["allowed_openai_params"] = unvouched
    return without_refused(arguments, [*route.service.refuses, *learned.refused], learned.stale)


def _unvouched_for(route: Route) -> list[str]:
    """The arguments that litellm would drop without a word, only because its table lacks the model."""
    if route.is_in_table:
        return []
    return ["reasoning_effort", "thinking", *(("tools", "tool_choice") if route.service.may_lose_tools else ())]


def for_litellm(route: Route, arguments: Json) -> Json:
    """`arguments` rearranged so that litellm sends what they say."""
    if route.thinking is Thinking.CLAUDE:
        return arguments | {"messages": [part for message in arguments["messages"] for part in _in_order(message)]}
    return _with_history_as_is(route, arguments)


def _in_order(message: Json) -> list[Json]:
    """litellm puts a message's calls after all its thinking, but joins messages in their order.

    So a reply that thought between its calls goes as one message for each run of thinking.
    """
    blocks, calls = message.get("thinking_blocks", ()), message.get("tool_calls", [])
    if not any(CALLS_BEFORE in block for block in blocks):
        return [message]
    runs: dict[int, list[Json]] = {0: []}
    for block in blocks:
        bare = {name: value for name, value in block.items() if name != CALLS_BEFORE}
        runs.setdefault(block.get(CALLS_BEFORE, 0), []).append(bare)
    parts = [
        {"role": "assistant", "content": None, "thinking_blocks": runs[start], "tool_calls": calls[start:end]}
        for start, end in pairwise([*runs, len(calls)])
    ]
    return [message | parts[0] | {"content": message["content"]}, *parts[1:]]


def _with_history_as_is(route: Route, arguments: Json) -> Json:
    """Move what is already in the service's form straight into the body, which spares litellm its walks over it."""
    if not route.service.takes_history_as_is or route.uses_responses_api:
        return arguments
    moved = _PLAIN_FIELDS if route.is_plain_server else ("messages",)
    body = arguments.get("extra_body", {}) | {name: arguments[name] for name in moved if name in arguments}
    kept = {name: value for name, value in arguments.items() if name not in moved}
    return kept | {"messages": [{"role": "user", "content": "-"}], "extra_body": body}


def claude_thinks(route: Route) -> bool:
    facts, effort = route.facts, route.target.reasoning_effort
    if not route.is_claude:
        return False
    if facts.get("thinking_always_on"):
        return True
    by_default = facts.get("supports_adaptive_thinking") and not facts.get("supports_legacy_thinking")
    return effort != "none" and bool(effort or by_default)


def _tools(route: Route, request: Request) -> Json:
    tools, choice = request.tools, request.tool_choice
    if not tools:
        return {}
    arguments: Json = {}
    if choice not in (AUTO, ANY, NONE) and not route.facts.get("forces_by_name", route.service.forces_by_name):
        tools, choice = [tool for tool in tools if tool["function"]["name"] == choice], ANY
        arguments["parallel_tool_calls"] = False  # or a small model may go on calling until its window is full
    arguments["tools"] = [tool | {"function": _function(route, tool["function"])} for tool in tools]
    if choice != AUTO:
        named = {"type": "function", "function": {"name": choice}}
        arguments["tool_choice"] = {ANY: "required", NONE: "none"}.get(choice, named)
    return arguments


def _function(route: Route, function: Json) -> Json:
    if route.uses_responses_api:
        return {"strict": False} | function  # or every optional parameter becomes required
    if route.service.loses_schemas and not _is_flat(function["parameters"]):
        schema = json.dumps(function["parameters"], ensure_ascii=False)
        return function | {"description": f"{function['description']} The arguments fit this JSON Schema: {schema}"}
    return function


def _is_flat(schema: Json) -> bool:
    return schema.keys() <= {"type", "properties", "required"} and all(
        isinstance(parameter, dict)
        and parameter.keys() <= {"type", "description", "enum"}
        and all(isinstance(value, str) for value in parameter.get("enum", ()))
        for parameter in schema.get("properties", {}).values()
    )


def _thinking(route: Route) -> Json:
    """Thinking is asked for in a form that can be shown."""
    facts, effort = route.facts, route.target.reasoning_effort
    if not facts.get("supports_reasoning", not route.is_in_table):
        return {}
    if effort and route.thinking is not Thinking.CLAUDE:
        effort = route.service.efforts.get(effort, effort)
    arguments: Json = {"reasoning_effort": effort} if effort else {}
    match route.thinking:
        case Thinking.CLAUDE if claude_thinks(route) and facts.get("supports_adaptive_thinking", not route.is_in_table):
            arguments["thinking"] = dict(_ADAPTIVE_THINKING)
            if effort and not route.is_in_table:  # litellm cannot tell how such a model takes an effort
                arguments["output_config"] = {"effort": arguments.pop("reasoning_effort")}
        case Thinking.SUMMARY:
            arguments["include"] = ["reasoning.encrypted_content"]  # nothing is stored, so we hand it back
            if effort != "none":
                arguments["reasoning_effort"] = {"summary": "auto"} | ({"effort": effort} if effort else {})
        case Thinking.ON_REQUEST if not effort:
            arguments["thinking"] = {"type": "enabled"}
    return arguments


def _privacy(route: Route, session: str) -> Json:
    """The fields that keep a request from being stored, and that lead the next one to the same cache."""
    service = route.service
    body = service.body | ({service.session_field: session} if service.session_field and session else {})
    arguments: Json = {"extra_body": body} if body else {}
    if route.uses_responses_api or route.is_openai:
        arguments["store"] = False
        if session:
            arguments["prompt_cache_key"] = session
    return arguments


def _sizes(route: Route) -> Json:
    if route.provider == "ollama_chat":
        return {"num_ctx": route.window}  # constant, since a change reloads the model
    if not (route.service.needs_output_limit or route.thinking is Thinking.CLAUDE):
        return {}
    # Some services count the limit against the window, so it is no more than every request leaves free.
    room = reply_room(route.facts.get("max_input_tokens") or UNKNOWN_WINDOW)
    if claude_thinks(route) and route.target.reasoning_effort in _LONG_THINKING:
        room *= 2  # thinking counts as output, and these models stop at the window's end by themselves
    return {"max_tokens": min(room, route.facts.get("max_output_tokens") or room)}


def _takes_cache_marks(route: Route) -> bool:
    return route.is_claude and bool(route.facts.get("supports_prompt_caching", not route.is_in_table))


def _with_cache_marks(messages: list[Json]) -> list[Json]:
    """Mark the fixed prompt, the end of the history, and the end of the last request.

    The service looks back only twenty blocks from a mark, which one round of many calls can pass.
    """
    last_reply = next((at for at in reversed(range(len(messages))) if messages[at]["role"] == "assistant"), 1)
    marked = list(messages)
    for at in {0, last_reply - 1, len(messages) - 1}:
        content = messages[at]["content"]
        if isinstance(content, list):
            marked[at] = messages[at] | {"content": [*content[:-1], content[-1] | _CACHE_MARK]}
        else:
            marked[at] = messages[at] | _CACHE_MARK
    return marked
