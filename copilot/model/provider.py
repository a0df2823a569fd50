"""What the host does for a caller: describe a model, complete a request, list the models."""

import asyncio
import re
import time
import traceback
from collections.abc import Callable
from typing import Any

from copilot.events import Json
from copilot.model import streaming
from copilot.model.arguments import arguments_for, claude_thinks, for_litellm
from copilot.model.failures import Failure
from copilot.model.listings import told_of_model, told_of_models
from copilot.model.local.process import server_for
from copilot.model.optional import concession
from copilot.model.protocol import Request, Traits
from copilot.model.route import Route, route_to, tool_callers
from copilot.model.streaming import Send
from copilot.model.target import Learned, Target

_UNLOGGED = ("messages", "tools", "api_key", "azure_ad_token", "extra_headers")


async def describe(target: Target, send: Send) -> None:
    route = route_to(target)
    told = await told_of_model(route)
    route = await _with_server(route.knowing(told))
    facts = route.facts
    can_force = facts.get("supports_forced_tool_use", True) and facts.get("supports_tool_choice", True)
    traits = Traits(
        window=route.window,
        priced=route.is_free or route.service.reports_cost or "input_cost_per_token" in facts,
        forces_tools=can_force and route.service.forces_tools and not claude_thinks(route),
        strict_tools=route.provider in ("openai", "azure") and bool(facts.get("supports_response_schema")),
        sees_images=facts.get("supports_vision") is not False,
        writes_envelopes=bool(re.search(r"gpt-(4\.1|[5-9]|oss)|codex|(^|/)o[34]", route.name)),
        embedded=bool(target.weights),
    )
    send({"type": "traits", "traits": traits._asdict(), "learned": Learned(told)._asdict(), "way": _way(route)})


def _way(route: Route) -> Json:
    """How the model is reached, for a person to read."""
    endpoint, service = route.endpoint, route.service
    return {
        "endpoint": endpoint.base or service.home,
        "uses_responses_api": route.uses_responses_api,
        "key_variable": endpoint.key_variable if endpoint.has_key or endpoint.is_key_withheld else None,
        "is_key_withheld": endpoint.is_key_withheld,
        "sign_in": service.sign_in,
    }


async def _with_server(route: Route) -> Route:
    """For an embedded model, the route to a server that has loaded it."""
    if not route.target.weights:
        return route
    server = await server_for(route.target.weights, route.window)
    return route._replace(endpoint=route.endpoint._replace(base=server["api_base"], key=server["api_key"]))


async def complete(target: Target, send: Send, learned: Json | None = None, **fields: Any) -> None:
    request, known = Request(**fields), Learned(**learned or {})
    route = await _with_server(route_to(target).knowing(known.facts))
    stream = await _accepted(route, request, known, send)
    try:
        assembly = await streaming.read(stream, route, send)
    except Exception as error:
        raise _failure(error, route, request, send, is_streaming=True).explained() from None
    streaming.require_whole(assembly, target.model)
    reply = assembly.reply()
    send({"type": "reply", **reply, "usage": streaming.usage_of(route, assembly.usages, request.messages, reply)})


async def _accepted(route: Route, request: Request, learned: Learned, send: Send) -> Any:
    """The stream of a request that the service takes, after leaving out whatever it refuses and can do without."""
    notices = []
    while True:
        arguments = arguments_for(route, request, learned)
        if route.target.is_logged:
            send(
                {
                    "type": "sent",
                    "arguments": {name: value for name, value in arguments.items() if name not in _UNLOGGED},
                }
            )
        try:
            stream = await asyncio.wait_for(streaming.opened(for_litellm(route, arguments)), route.target.timeout)
            break
        except Exception as error:
            failure = _failure(error, route, request, send, is_streaming=False)
        if not (failure.may_blame_a_field and (conceded := concession(arguments, failure.text, learned))):
            raise failure.explained()
        learned = conceded.learned
        notices.append(f"{route.target.model} {conceded.notice}")
    if notices:  # only now is it sure that these were the cause
        send({"type": "learned", "learned": learned._asdict(), "notices": notices})
    return stream


def _failure(error: Exception, route: Route, request: Request, send: Send, *, is_streaming: bool) -> Failure:
    if route.target.is_logged:
        send({"type": "host_error", "traceback": "".join(traceback.format_exception(error))})
    has_images = any(isinstance(message["content"], list) for message in request.messages)
    return Failure(error, route, is_streaming=is_streaming, has_images=has_images)


async def models(target: Target, send: Send) -> None:
    """The models that call tools at the service of `target`."""
    route = route_to(target)
    table = {name: row for name, row in tool_callers().items() if name.startswith(f"{route.provider}/")}
    is_asked = route.service.lists_all or not route.endpoint.is_home
    told = await told_of_models(route) if is_asked else None
    if told is not None:
        named = {f"{route.provider}/{name}": facts for name, facts in told.items()}
        found = {name: table.get(name, {}) | facts for name, facts in named.items()}
    elif route.service.is_own_server:
        found = {}
    else:
        today = time.strftime("%Y-%m-%d")
        found = {name: row for name, row in table.items() if row.get("deprecation_date", today) >= today}
    rows = [
        _row(name, route._replace(facts=facts))
        for name, facts in sorted(found.items())
        if facts.get("supports_function_calling", True) and "ft:" not in name
    ]
    send({"type": "models", "rows": rows, "is_unanswered": is_asked and told is None})


def _row(name: str, route: Route) -> Json:
    facts, no_price = route.facts, 0 if route.is_free else None
    return {
        "name": name,
        "window": facts.get("max_input_tokens"),
        "input_price": facts.get("input_cost_per_token", no_price),
        "output_price": facts.get("output_cost_per_token", no_price),
    }


ACTIONS: dict[str, Callable[..., Any]] = {"describe": describe, "complete": complete, "models": models}
