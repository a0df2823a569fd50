"""One request to a service, and its streamed reply as events."""

import asyncio
import json
from collections.abc import AsyncIterable, AsyncIterator, Callable
from typing import Any

from copilot.events import Json, Usage
from copilot.model.assembly import Assembly, LoopWatch, piece_of
from copilot.model.library import litellm
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.route import Route
from copilot.text import one_line, tokens_in

Send = Callable[[Json], None]

MAX_REPLY_CHARS = 2_000_000
_WHOLE_ENDS = ("stop", "tool_calls", "function_call", "length")


async def opened(arguments: Json) -> Any:
    """litellm's stream, once the service has accepted the request."""
    stream = await litellm.acompletion(**arguments)
    await stream.fetch_stream()  # for some services, only this sends the request
    return stream


async def read(stream: Any, route: Route, send: Send) -> Assembly:
    is_plain = route.uses_responses_api or route.is_claude
    assembly = Assembly(may_tag_thinking=route.service.may_tag_thinking and not is_plain)
    watch = LoopWatch() if route.target.weights else None
    outbox, size, loop = _Outbox(send), 0, asyncio.get_running_loop()
    try:
        async with asyncio.timeout(route.target.timeout) as silence:
            async for chunk in _chunks(stream):
                silence.reschedule(loop.time() + route.target.timeout)
                events = list(assembly.add(chunk))
                outbox.add(events)
                size += sum(len(piece_of(event)) for event in events) or 1  # empty chunks must not go on for ever
                if size > MAX_REPLY_CHARS or (watch and any(map(watch.sees_loop, events))):
                    assembly.finish_reason = "length"
                    break
        outbox.add(list(assembly.finish()))
    finally:
        outbox.flush()
        await stream.aclose()
    return assembly


async def _chunks(stream: Any) -> AsyncIterator[Any]:
    """The chunks as litellm's parser for the service makes them.

    The wrapper round that parser builds each chunk twice more, and then the whole reply, at ten times the cost.
    """
    parsed = stream.completion_stream
    async for chunk in parsed if isinstance(parsed, AsyncIterable) else stream:
        if isinstance(chunk, dict):
            yield _from_generic(chunk)
        elif chunk is not None:
            yield chunk


def _from_generic(chunk: Json) -> Any:
    """Some of litellm's parsers give a plain dict, and all do for the closing `[DONE]`."""
    delta = {"content": chunk.get("text"), "tool_calls": [chunk["tool_use"]] if chunk.get("tool_use") else None}
    choice = {"delta": delta, "finish_reason": chunk.get("finish_reason")}
    return litellm.ModelResponseStream(choices=[choice], usage=chunk.get("usage"))


class _Outbox:
    """Joins the pieces that arrive together into one event. They leave as soon as the stream has to be waited for."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._events: list[Json] = []

    def add(self, events: list[Json]) -> None:
        for event in events:
            if not self._events:
                asyncio.get_running_loop().call_soon(self.flush)
            last = self._events[-1] if self._events else {}
            if last.get("type") == event["type"] and last.get("position") == event.get("position"):
                field = "arguments" if event["type"] == "call" else "text"
                last.update(event, **{field: last[field] + event[field]})
            else:
                self._events.append(dict(event))

    def flush(self) -> None:
        events, self._events = self._events, []
        for event in events:
            self._send(event)


def require_whole(assembly: Assembly, model: str) -> None:
    """Only the reasons that are known to be good pass, since services keep adding bad ones."""
    reason = assembly.finish_reason
    if reason == "content_filter":
        raise ModelError(f"The content filter of {model} stopped its reply. Try other words.")
    if not reason:
        raise ModelError(f"{model} broke off its reply.", ErrorKind.RETRYABLE)
    if reason not in _WHOLE_ENDS:
        raise ModelError(f"{model} gave up on its reply ({one_line(reason, 60)}).", ErrorKind.RETRYABLE)


def usage_of(route: Route, reports: list[Any], messages: list[Json], reply: Json) -> Usage:
    """What the service counted or, if it sent no counts, an estimate."""
    if any(report.prompt_tokens for report in reports):
        counted = max(reversed(reports), key=lambda report: report.prompt_tokens or 0)
        counted.completion_tokens = max(report.completion_tokens or 0 for report in reports)
    else:
        said = [reply["text"], reply["private"].get("reasoning_content", ""), *(c["arguments"] for c in reply["calls"])]
        counted = litellm.Usage(prompt_tokens=_estimate(messages), completion_tokens=sum(map(tokens_in, said)))
    cached = getattr(counted.prompt_tokens_details, "cached_tokens", None) or 0
    return Usage(counted.prompt_tokens, cached, counted.completion_tokens, _cost(route, counted, cached))


def _estimate(messages: list[Json]) -> int:
    parts = [message["content"] or "" for message in messages]
    texts = [part if isinstance(part, str) else part[-1].get("text", "") for part in parts]
    calls = [json.dumps(message["tool_calls"]) for message in messages if "tool_calls" in message]
    return sum(map(tokens_in, [*texts, *calls]))


def _cost(route: Route, counted: Any, cached: int) -> float | None:
    facts, reported = route.facts, getattr(counted, "cost", None)
    if isinstance(reported, int | float) and (reported or route.service.reports_cost):
        return float(reported)
    if route.is_free:
        return 0.0
    if (price := facts.get("input_cost_per_token")) is None:
        return None
    if not route.is_in_table:  # the service told the prices
        cached_price = facts.get("cache_read_input_token_cost") or price
        spent = (counted.prompt_tokens - cached) * price + cached * cached_price
        return float(spent + counted.completion_tokens * facts.get("output_cost_per_token", 0))
    try:
        usage = counted if isinstance(counted, litellm.Usage) else litellm.Usage(**counted.model_dump())
        return float(sum(litellm.cost_per_token(f"{route.provider}/{route.plain_name}", usage_object=usage)))
    except Exception:  # an answer is worth more than its price
        return None
