"""One request to a service, and its streamed reply as events."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator
from typing import Any

import httpx

from copilot.events import Json
from copilot.model.assembly import Assembly, LoopWatch, piece_of
from copilot.model.library import litellm
from copilot.model.protocol import ErrorKind, ModelError
from copilot.model.route import Route
from copilot.model.think_tags import mentions_tags
from copilot.model.transport import held_to
from copilot.text import one_line

Send = Callable[[Json], None]

MAX_REPLY_CHARS = 2_000_000
_WHOLE_ENDS = ("stop", "tool_calls", "function_call", "length")
# For these, litellm's wrapper is the parser.
_PARSED_BY_WRAPPER = ("replicate", "predibase", "nlp_cloud", "triton", "azure_text", "text-completion-codestral")


class Attempt:
    def __init__(self, route: Route, messages: list[Json], send: Send) -> None:
        self.is_accepted = False  # the service has begun its stream
        self.has_spoken = False  # events have gone to the caller
        self._route, self._target, self._outbox = route, route.target, _Outbox(send)
        self._assembly = Assembly(
            may_tag_thinking=route.service.may_tag_thinking and not (route.uses_responses_api or route.is_claude),
            are_tags_the_topic=lambda: mentions_tags(messages),
        )

    @property
    def usages(self) -> list[Any]:
        return self._assembly.usages

    async def reply_to(self, arguments: Json) -> Json:
        """Raises ModelError for a reply that is not whole, and otherwise whatever litellm raises."""
        endpoint = self._route.endpoint
        with held_to(endpoint.base or self._route.service.home, endpoint.headers):
            content_type = await self._exchange(arguments)
        self._require_whole(content_type)
        return self._assembly.reply()

    async def _exchange(self, arguments: Json) -> str:
        """Send the request and take in its stream. Returns the content type of the response."""
        async with asyncio.timeout(self._target.timeout) as silence:
            stream = await litellm.acompletion(**arguments)
            try:
                await stream.fetch_stream()  # for some services, only this sends the request
                self.is_accepted = True
                await self._read(stream, silence)
                self._outbox.add(list(self._assembly.finish()))
            finally:
                self._outbox.flush()
                await stream.aclose()
        return str((stream._response_headers or {}).get("content-type", ""))

    async def _read(self, stream: Any, silence: asyncio.Timeout) -> None:
        watch = LoopWatch() if self._target.weights else None
        size, loop = 0, asyncio.get_running_loop()
        try:
            async for chunk in _chunks(stream):
                silence.reschedule(loop.time() + self._target.timeout)
                events = list(self._assembly.add(_from_generic(chunk) if isinstance(chunk, dict) else chunk))
                self._outbox.add(events)
                self.has_spoken |= bool(events)
                size += sum(len(piece_of(event)) for event in events) or 1  # empty chunks must not go on for ever
                if size > MAX_REPLY_CHARS or (watch and any(map(watch.sees_loop, events))):
                    self._assembly.cut_off()
                    break
        except (httpx.ReadError, httpx.RemoteProtocolError):
            if not self._assembly.finish_reason:  # some gateways just hang up when the reply is whole
                raise

    def _require_whole(self, content_type: str) -> None:
        """Only the reasons that are known to be good pass, since services keep adding bad ones."""
        model, reason = self._target.model, self._assembly.finish_reason
        if reason == "content_filter":
            raise ModelError(f"The content filter of {model} stopped its reply. Try other words.")
        if not reason and content_type.startswith("text/html"):
            raise ModelError(
                f"The endpoint of {model} answers with a web page. Check --api-base, which often ends in /v1."
            )
        if not reason:
            raise ModelError(f"{model} broke off its reply.", ErrorKind.RETRYABLE)
        if reason not in _WHOLE_ENDS:
            raise ModelError(f"{model} gave up on its reply ({one_line(reason, 60)}).", ErrorKind.RETRYABLE)


async def _chunks(stream: Any) -> AsyncIterator[Any]:
    """The chunks as litellm's parser for the service makes them.

    The wrapper round that parser builds each chunk twice more, and then the whole reply, at ten times the cost.
    """
    parser = stream.completion_stream
    if isinstance(getattr(parser, "streaming_response", None), Generator):
        chunks = _in_a_thread(parser)  # litellm has made a blocking request, as it does for Amazon Nova
    elif isinstance(parser, AsyncIterable) and stream.custom_llm_provider not in _PARSED_BY_WRAPPER:
        chunks = parser
    else:
        chunks = _from_wrapper(stream)
    async for chunk in chunks:
        if chunk is not None:
            yield chunk


async def _from_wrapper(stream: Any) -> AsyncIterable[Any]:
    async for chunk in stream:
        is_over = chunk.choices and chunk.choices[0].finish_reason
        if is_over and not (stream.received_finish_reason or stream.intermittent_finish_reason):
            return  # the wrapper says `stop` also for a stream that has merely closed
        yield chunk


async def _in_a_thread(parser: Any) -> AsyncIterable[Any]:
    end = object()
    while (chunk := await asyncio.to_thread(next, parser, end)) is not end:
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
