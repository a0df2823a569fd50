"""The streaming formats that `tests.wires` lacks: the Responses API, Bedrock's Converse, and dialects of Chat."""

import binascii
import json
import struct
from dataclasses import replace
from itertools import count, zip_longest

from tests import wires
from tests.wires import sse


def responses(reply, tokens):
    numbers = count()

    def event(kind, **data):
        return sse({"type": f"response.{kind}", "sequence_number": next(numbers), **data}, f"response.{kind}")

    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "fake", "output": [], "tools": []}
    response |= {"parallel_tool_calls": True, "tool_choice": "auto", "status": "in_progress"}
    yield event("created", response=response)
    items = list(_response_items(reply))
    for index, (item, empty, kind, text) in enumerate(items):
        yield event("output_item.added", output_index=index, item=item | empty)
        place = {"item_id": item["id"], "output_index": index, "content_index": 0, "summary_index": 0, "logprobs": []}
        yield from (event(f"{kind}.delta", **place, delta=part) for part in reply.pieces(text))
        yield event("output_item.done", output_index=index, item=item)
    usage = {"input_tokens": tokens, "output_tokens": 7, "total_tokens": tokens + 7}
    usage |= {"input_tokens_details": {"cached_tokens": reply.cached, "cache_write_tokens": 0}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}}
    reason = reply.finish or (reply.truncated and "max_output_tokens")
    ending = {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {"status": "completed"}
    yield event(ending["status"], response=response | ending | {"output": [item for item, *_ in items], "usage": usage})


def _response_items(reply):
    """Each item, what it lacks when it is announced, the kind of its deltas, and their text."""
    for thought in reply.thoughts:
        summary = [{"type": "summary_text", "text": thought}]
        item = {"type": "reasoning", "id": f"rs_{reply.signature}", "summary": summary}
        yield item | {"encrypted_content": reply.signature}, {"summary": []}, "reasoning_summary_text", thought
    for text, phase in [
        (reply.commentary, "commentary"),
        (reply.text, "commentary" if reply.calls else "final_answer"),
    ]:
        if text:
            item = {"type": "message", "id": f"msg_{phase}", "role": "assistant", "status": "completed", "phase": phase}
            content = [{"type": "output_text", "text": text, "annotations": []}]
            yield item | {"content": content}, {"content": []}, "output_text", text
    for call in reply.calls:
        item = {"type": "function_call", "id": f"fc_{call.id}", "call_id": f"{call.id}x", "name": call.name}
        yield item | {"arguments": call.text}, {"arguments": ""}, "function_call_arguments", call.text


def converse(reply, tokens):
    yield _frame("messageStart", {"role": "assistant"})
    blocks = [_reasoning(thought, reply) for thought in reply.thoughts]
    blocks += [(None, [{"text": part} for part in reply.pieces(reply.text)])] if reply.text else []
    for call, note in zip_longest(reply.calls, reply.notes):
        blocks += [_reasoning(note, reply)] if note else []
        start = {"toolUse": {"toolUseId": call.id, "name": call.name}}
        blocks.append((start, [{"toolUse": {"input": part}} for part in reply.pieces(call.text)]))
    for index, (start, deltas) in enumerate(blocks):
        if start:
            yield _frame("contentBlockStart", {"contentBlockIndex": index, "start": start})
        yield from (_frame("contentBlockDelta", {"contentBlockIndex": index, "delta": delta}) for delta in deltas)
        yield _frame("contentBlockStop", {"contentBlockIndex": index})
    reason = reply.finish or ("max_tokens" if reply.truncated else "tool_use" if reply.calls else "end_turn")
    yield _frame("messageStop", {"stopReason": reason})
    usage = {"inputTokens": tokens - reply.cached, "cacheReadInputTokens": reply.cached, "outputTokens": 7}
    yield _frame("metadata", {"usage": usage | {"totalTokens": tokens + 7}, "metrics": {"latencyMs": 1}})


def _reasoning(thought, reply):
    signature = f"{reply.signature}{[*reply.thoughts, *reply.notes].index(thought)}"
    return None, [{"reasoningContent": {"text": thought}}, {"reasoningContent": {"signature": signature}}]


def _frame(kind, data):
    """One message of AWS's event stream."""
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in fields.items()
    )
    payload = json.dumps(data).encode()
    return _with_checksum(
        _with_checksum(struct.pack(">II", 16 + len(headers + payload), len(headers))) + headers + payload
    )


def _with_checksum(data):
    return data + struct.pack(">I", binascii.crc32(data))


def _dialect(thinking_deltas, more_usage=None):
    """Chat Completions, with thinking in other deltas than `reasoning_content`."""

    def wire(reply, tokens):
        opening, *rest, usage, done = wires.openai(replace(reply, thoughts=[]), tokens)
        chunk, counts = (json.loads(event.removeprefix("data: ")) for event in (opening, usage))
        yield opening
        for delta in thinking_deltas(reply) if reply.thoughts else ():
            yield sse(chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        yield from rest
        yield sse(counts | {"usage": counts["usage"] | (more_usage or {})})
        yield done

    return wire


def _openrouter_thinking(reply):
    detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    for part in reply.pieces(reply.thoughts[0]):
        yield {"reasoning": part, "reasoning_details": [detail | {"text": part}]}
    yield {"reasoning_details": [detail | {"signature": reply.signature}]}


def _mistral_thinking(reply):
    return [{"content": [{"type": "thinking", "thinking": [{"type": "text", "text": reply.thoughts[0]}]}]}]


OPENROUTER_COST = 0.0123
openrouter = _dialect(_openrouter_thinking, {"cost": OPENROUTER_COST})
groq = _dialect(lambda reply: [{"reasoning": reply.thoughts[0], "channel": "analysis"}])
think_tags = _dialect(lambda reply: [{"content": part} for part in ("<th", "ink>", reply.thoughts[0], "</think>\n\n")])
_mistral = _dialect(_mistral_thinking)


def mistral(reply, tokens):
    return _mistral(replace(reply, calls=[replace(call, id=f"{call.id[5:]:0>9}") for call in reply.calls]), tokens)
