"""A reply put together from streamed chunks.

litellm's own builder can merge or drop thinking blocks, and merges parallel calls that share an index.
"""

import json
from collections.abc import Iterator
from typing import Any

from copilot.events import Json

_SIGNATURE_MARK = "__thought__"  # litellm carries Gemini's signature in the call's id, after this


class LoopWatch:
    """Tells when a small model has begun to say the same thing over and over, which it never recovers from."""

    def __init__(self) -> None:
        self._tail = ""

    def sees_loop(self, event: Json) -> bool:
        self._tail = (self._tail + event["arguments" if event["type"] == "call" else "text"])[-2500:]
        return self._tail.count(self._tail[-150:]) >= 4 and len(self._tail) > 150


class Assembly:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._blocks: list[Json] = []
        self._signatures: list[str] = []
        self._items: list[Json] = []
        self._details: list[Json] = []
        self._calls: list[Json] = []
        self._by_index: dict[int, int] = {}

    def add(self, choice: Any) -> Iterator[Json]:
        """Take in one chunk's choice, and yield the events to show for it."""
        self.finish_reason = choice.finish_reason or self.finish_reason
        delta = vars(choice.delta) | (choice.delta.model_extra or {})
        if thinking := delta.get("reasoning_content"):
            self._reasoning.append(thinking)
            yield {"type": "thinking", "text": thinking}
        for block in delta.get("thinking_blocks") or ():
            self._add_block(block)
        specific = delta.get("provider_specific_fields") or {}
        self._signatures += specific.get("thought_signatures") or ()
        self._items += delta.get("reasoning_items") or ()
        self._details += delta.get("reasoning_details") or specific.get("reasoning_details") or ()
        if text := delta.get("content"):
            self._text.append(text)
            yield {"type": "text", "text": text}
        for piece in delta.get("tool_calls") or ():
            yield self._add_call(piece)

    def _add_block(self, piece: Json) -> None:
        if piece.get("type") == "redacted_thinking":
            self._blocks.append({"type": "redacted_thinking", "data": piece.get("data")})
            return
        if not self._blocks or self._blocks[-1].keys() & {"signature", "data"}:  # a signature closes its block
            self._blocks.append({"type": "thinking", "thinking": ""})
        block, text = self._blocks[-1], piece.get("thinking") or ""
        if signature := piece.get("signature"):
            block["signature"] = signature
            text = text.removeprefix(block["thinking"])  # a signature may come with the whole text again
        block["thinking"] += text

    def _add_call(self, piece: Any) -> Json:
        name, arguments = piece.function.name or "", piece.function.arguments or ""
        position = self._by_index.get(piece.index)
        if position is None or (name and _is_another(self._calls[position], piece.id)):
            position = self._by_index[piece.index] = len(self._calls)
            self._calls.append({"id": "", "name": "", "arguments": [], "private": {}})
        call = self._calls[position]
        call["id"], call["name"] = call["id"] or piece.id or "", call["name"] or name
        call["arguments"].append(arguments)
        for field in ("provider_specific_fields", "extra_content"):
            if value := getattr(piece, field, None):
                call["private"][field] = value
        return {"type": "call", "position": position, "name": call["name"], "arguments": arguments}

    def reply(self) -> Json:
        private = {
            "reasoning_content": "".join(self._reasoning),
            "thinking_blocks": [block for block in self._blocks if block.keys() & {"signature", "data"}],
            "provider_specific_fields": self._signatures and {"thought_signatures": self._signatures},
            "reasoning_items": self._items,
            "reasoning_details": self._details,
        }
        for call in self._calls:
            call["arguments"] = "".join(call["arguments"])
            if _SIGNATURE_MARK in call["id"]:
                call["private"]["id"], call["id"] = call["id"], call["id"].partition(_SIGNATURE_MARK)[0]
        return {
            "text": "".join(self._text),
            "calls": self._calls,
            "private": {field: value for field, value in private.items() if value},
            "truncated": self.finish_reason == "length",
        }


def _is_another(call: Json, piece_id: str | None) -> bool:
    """Whether a piece that has a name starts a new call, although its index is that of `call`."""
    if not call["name"]:
        return False
    if piece_id and call["id"] and piece_id != call["id"]:
        return True
    try:
        return isinstance(json.loads("".join(call["arguments"])), dict)
    except ValueError:
        return False
