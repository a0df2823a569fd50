"""A scripted reply in each provider's streaming format, and each provider's rules for a history."""

import json
from dataclasses import dataclass, field
from itertools import count, pairwise, zip_longest

_ids = count()
SIGNATURE = "c2lnbmF0dXJl"


@dataclass
class Call:
    name: str
    arguments: dict | str = field(default_factory=dict)  # a str goes out as it is
    id: str = field(default_factory=lambda: f"call_{next(_ids)}")

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    thoughts: list = field(default_factory=list)
    truncated: bool = False
    cached: int = 0
    status: int = 200  # with any other, `text` is the error
    headers: dict = field(default_factory=dict)
    piece: int = 20
    pause: float = 0
    end_after: int | None = None  # events, then the stream ends cleanly
    hang_after: int | None = None  # events, then silence until the client leaves
    one_index: bool = False  # as some servers number parallel calls
    finish: str | None = None  # the finish reason, in the service's own words; "" for none
    signature: str = SIGNATURE
    notes: list = field(default_factory=list)  # thoughts, one before each call
    commentary: str = ""  # text before the answer, for the Responses API
    error: dict | None = None  # the body of a refusal; with status 200, an event that ends the stream

    def pieces(self, text):
        return [text[at : at + self.piece] for at in range(0, len(text), self.piece)]


def sse(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def openai(reply, tokens):
    def chunk(delta, finish=None, **rest):
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "fake"}
        return sse(head | {"choices": choices} | rest)

    yield chunk({"role": "assistant"})
    yield from (chunk({"reasoning_content": part}) for part in reply.pieces("".join(reply.thoughts)))
    yield from (chunk({"content": part}) for part in reply.pieces(reply.text))
    for number, call in enumerate(reply.calls):
        index = 0 if reply.one_index else number
        start = {"index": index, "id": call.id, "type": "function", "function": {"name": call.name, "arguments": ""}}
        yield chunk({"tool_calls": [start]})
        for part in reply.pieces(call.text):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    usual = "length" if reply.truncated else "stop"  # some servers never say "tool_calls"
    yield chunk({}, usual if reply.finish is None else reply.finish or None)
    usage = {"prompt_tokens": tokens, "completion_tokens": 7, "total_tokens": tokens + 7}
    yield chunk(None, usage=usage | {"prompt_tokens_details": {"cached_tokens": reply.cached}})
    yield "data: [DONE]\n\n"


def anthropic(reply, tokens):
    def event(kind, **data):
        return sse({"type": kind, **data}, kind)

    def thinking(thought):
        if thought == "redacted":
            return {"type": "redacted_thinking", "data": "b3BhcXVl"}, []
        deltas = [{"type": "thinking_delta", "thinking": part} for part in reply.pieces(thought)]
        deltas.append({"type": "signature_delta", "signature": f"{reply.signature}{len(blocks)}"})
        return {"type": "thinking", "thinking": ""}, deltas

    blocks = []
    for thought in reply.thoughts:
        blocks.append(thinking(thought))
    if reply.text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in reply.pieces(reply.text)])
        )
    for call, note in zip_longest(reply.calls, reply.notes):
        if note:
            blocks.append(thinking(note))
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in reply.pieces(call.text)]
        blocks.append(({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas))
    usage = {"input_tokens": tokens - reply.cached, "cache_read_input_tokens": reply.cached, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "fake", "content": [], "usage": usage}
    yield event("message_start", message=message)
    for index, (block, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=block)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    reason = reply.finish or ("max_tokens" if reply.truncated else "tool_use" if reply.calls else "end_turn")
    yield event("message_delta", delta={"stop_reason": reason, "stop_sequence": None}, usage={"output_tokens": 7})
    yield event("message_stop")


def gemini(reply, tokens):
    def chunk(parts, **candidate):
        usage = {"promptTokenCount": tokens, "candidatesTokenCount": 7, "totalTokenCount": tokens + 7}
        content = {"content": {"role": "model", "parts": parts}, "index": 0}
        return sse(
            {"candidates": [content | candidate], "usageMetadata": usage | {"cachedContentTokenCount": reply.cached}}
        )

    yield from (chunk([{"text": thought, "thought": True}]) for thought in reply.thoughts)
    yield from (chunk([{"text": part}]) for part in reply.pieces(reply.text))
    for number, call in enumerate(reply.calls):  # of parallel calls, only the first is signed
        signed = {"thoughtSignature": reply.signature} if reply.thoughts and not number else {}
        yield chunk([{"functionCall": {"name": call.name, "args": call.arguments}} | signed])
    yield chunk([{"text": ""}], finishReason=reply.finish or ("MAX_TOKENS" if reply.truncated else "STOP"))


def ollama(reply, tokens):
    def line(done=False, rest=None, **message):
        head = {"model": "fake", "created_at": "2026-01-01T00:00:00Z", "done": done}
        return json.dumps(head | {"message": {"role": "assistant", "content": ""} | message} | (rest or {})) + "\n"

    yield from (line(thinking=thought) for thought in reply.thoughts)
    yield from (line(content=part) for part in reply.pieces(reply.text))
    yield from (line(tool_calls=[{"function": {"name": c.name, "arguments": c.arguments}}]) for c in reply.calls)
    yield line(
        True, {"done_reason": "length" if reply.truncated else "stop", "prompt_eval_count": tokens, "eval_count": 7}
    )


def check_openai_history(messages):
    """The strictest rules of any OpenAI-style server, all at once."""
    assert [m["role"] for m in messages].count("system") == 1
    assert messages[0]["role"] == "system"
    assert messages[1]["role"] == "user"
    assert messages[-1]["role"] in ("user", "tool")
    for earlier, later in pairwise(messages[1:]):
        assert (earlier["role"], later["role"]) not in {("user", "user"), ("tool", "user"), ("assistant", "assistant")}
    waiting, seen = [], set()
    for message in messages:
        assert set(message) <= {"role", "content", "tool_calls", "tool_call_id", "reasoning_content"}
        assert message.get("tool_calls") or message["content"]
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
            continue
        assert not waiting
        for call in message.get("tool_calls", ()):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            assert call["id"] not in seen
            waiting.append(call["id"])
            seen.add(call["id"])
    assert not waiting


def check_anthropic_history(messages):
    waiting = []
    for number, message in enumerate(messages):
        assert message["role"] == ("assistant" if number % 2 else "user")
        blocks = message["content"]
        assert [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] == waiting
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    assert not waiting
