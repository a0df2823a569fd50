"""What the host does for a caller: describe a model, complete a request, list the models."""

import contextlib
import re
import time
import traceback
from collections.abc import AsyncIterator, Callable
from typing import Any

from copilot.events import Json
from copilot.model.arguments import arguments_for, claude_thinks, for_litellm
from copilot.model.failures import Failure
from copilot.model.listings import told_of_model, told_of_models
from copilot.model.local.process import server_for
from copilot.model.optional import concession
from copilot.model.protocol import ModelError, Request, Traits
from copilot.model.route import Route, route_to, tool_callers
from copilot.model.streaming import Attempt, Send
from copilot.model.target import Learned, Target
from copilot.model.usage import usage_of

_UNLOGGED = ("messages", "tools", "api_key", "azure_ad_token", "extra_headers")


async def describe(target: Target, send: Send) -> None:
    route = route_to(target)
    told = await told_of_model(route)
    async with _with_server(route.knowing(told)) as route:
        facts = route.facts
    can_force = facts.get("supports_forced_tool_use", True) and facts.get("supports_tool_choice", True)
    traits = Traits(
        window=route.window,
        priced=route.is_free or route.service.reports_cost or "input_cost_per_token" in facts,
        forces_tools=can_force and route.service.forces_tools and not claude_thinks(route),
        strict_tools=route.provider in ("openai", "azure") and bool(facts.get("supports_response_schema")),
        needs_tools=route.service.needs_tools,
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


@contextlib.asynccontextmanager
async def _with_server(route: Route) -> AsyncIterator[Route]:
    """For an embedded model, the route to a server that has loaded it."""
    if not route.target.weights:
        yield route
        return
    async with server_for(route.target.weights, route.window) as server:
        yield route._replace(endpoint=route.endpoint._replace(base=server["api_base"], key=server["api_key"]))


async def complete(target: Target, send: Send, learned: Json | None = None, **fields: Any) -> None:
    async with _with_server(route_to(target)) as route:
        await _complete(route, Request(**fields), Learned(**learned or {}), send)


async def _complete(route: Route, request: Request, known: Learned, send: Send) -> None:
    """Whatever the service refuses, and the request can do without, is left out until the service takes it."""
    target, notices = route.target, []
    while True:
        route = route.knowing(known.facts)
        arguments = arguments_for(route, request, known)
        if target.is_logged:
            send({"type": "sent", "arguments": {name: arguments[name] for name in arguments if name not in _UNLOGGED}})
        attempt = Attempt(route, request.messages, send)
        try:
            reply = await attempt.reply_to(for_litellm(route, arguments))
            break
        except ModelError:
            raise
        except Exception as error:
            if target.is_logged:
                send({"type": "host_error", "traceback": "".join(traceback.format_exception(error))})
            has_images = any(isinstance(message["content"], list) for message in request.messages)
            failure = Failure(error, route, is_streaming=attempt.is_accepted, has_images=has_images)
        may_repeat = failure.may_blame_a_field and not attempt.has_spoken
        if not (may_repeat and (conceded := concession(arguments, failure.text, known))):
            raise failure.explained()
        known = conceded.learned
        notices.append(f"{target.model} {conceded.notice}")
    if notices:  # only now is it sure that these were the cause
        send({"type": "learned", "learned": known._asdict(), "notices": notices})
    send({"type": "reply", **reply, "usage": usage_of(route, attempt.usages, request.messages, reply)})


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
