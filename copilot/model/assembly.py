"""A reply put together from streamed chunks.

litellm's own builder can merge or drop thinking blocks, and merges parallel calls that share an index.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from copilot.events import Json
from copilot.model.think_tags import ThinkTags, split_at_lone_end

SIGNATURE_MARK = "__thought__"  # litellm carries Gemini's signature in the call's id, after this
CALLS_BEFORE = "calls_before"  # in a block of thinking: how many calls the reply had made by then
_COMMENTARY = "commentary"  # the phase of text that is said on the way, and is not the answer
_DETAIL_TEXTS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def piece_of(event: Json) -> str:
    return str(event["arguments" if event["type"] == "call" else "text"])


class LoopWatch:
    """Tells when a small model has begun to say the same thing over and over, which it never recovers from."""

    def __init__(self) -> None:
        self._tail = ""

    def sees_loop(self, event: Json) -> bool:
        self._tail = (self._tail + piece_of(event))[-2500:]
        return self._tail.count(self._tail[-150:]) >= 4 and len(self._tail) > 150


def _fields(model: Any) -> Json:
    """The fields of one of litellm's objects. Asking it for one that it lacks is slow."""
    return {**vars(model), **(model.model_extra or {})}


class Assembly:
    def __init__(self, *, may_tag_thinking: bool, are_tags_the_topic: Callable[[], bool]) -> None:
        self.usages: list[Any] = []  # litellm's objects; some services send the counts in parts
        self._given_reason: str | None = None
        self._ends_with_counts = False
        self._may_tag_thinking, self._are_tags_the_topic = may_tag_thinking, are_tags_the_topic
        self._tags = ThinkTags(expected=may_tag_thinking)
        self._texts: list[tuple[str | None, list[str]]] = []  # each run of text, with its phase
        self._reasoning: list[str] = []
        self._blocks: list[Json] = []
        self._signatures: list[str] = []
        self._items: list[Json] = []
        self._details: list[Json] = []
        self._calls: list[Json] = []
        self._by_index: dict[int, int] = {}

    @property
    def finish_reason(self) -> str | None:
        """Some servers give no reason, and end a whole reply with its token counts."""
        return self._given_reason or ("stop" if self._ends_with_counts else None)

    def cut_off(self) -> None:
        self._given_reason = "length"

    def add(self, chunk: Any) -> Iterator[Json]:
        """Take in one chunk, and yield the events to show for it."""
        fields = _fields(chunk)
        if usage := fields.get("usage"):
            self.usages.append(usage)
        if not fields.get("choices"):
            self._ends_with_counts |= bool(usage and usage.completion_tokens)
            return
        self._ends_with_counts = False
        choice = _fields(fields["choices"][0])
        # The closing `[DONE]` says `stop`, whatever was said before it.
        if self._given_reason in (None, "stop", "tool_calls"):
            self._given_reason = choice.get("finish_reason") or self._given_reason
        if choice.get("delta"):
            phase = (fields.get("provider_specific_fields") or {}).get("phase")
            yield from self._add_delta(_fields(choice["delta"]), phase)

    def finish(self) -> Iterator[Json]:
        """The events for what was held back."""
        thinking, text = self._tags.finish()
        is_all_thinking = self._tags.unclosed and self.finish_reason == "stop" and not self._calls
        if is_all_thinking and self._are_tags_the_topic():  # so it is an answer that begins by quoting the tag
            thinking, text = "", self._tags.unclosed
        yield from self._add_words(thinking, text, phase=self._texts[-1][0] if self._texts else None)

    def _add_delta(self, delta: Json, phase: str | None) -> Iterator[Json]:
        specific = delta.get("provider_specific_fields") or {}
        self._signatures += specific.get("thought_signatures") or ()
        self._items += delta.get("reasoning_items") or ()
        for block in delta.get("thinking_blocks") or ():
            self._add_block(block)
        for detail in delta.get("reasoning_details") or specific.get("reasoning_details") or ():
            self._add_detail(detail)
        tagged, text = self._tags.split(delta.get("content") or delta.get("refusal") or "")
        yield from self._add_words((delta.get("reasoning_content") or "") + tagged, text, phase)
        for piece in delta.get("tool_calls") or ():
            if piece.function:
                yield self._add_call(piece)

    def _add_words(self, thinking: str, text: str, phase: str | None) -> Iterator[Json]:
        if thinking:
            self._reasoning.append(thinking)
            yield {"type": "thinking", "text": thinking}
        if not text:
            return
        if not self._texts or self._texts[-1][0] != phase:
            if self._texts:
                yield {"type": "text", "text": "\n\n"}
            self._texts.append((phase, []))
        self._texts[-1][1].append(text)
        yield {"type": "text", "text": text}

    def _add_block(self, piece: Json) -> None:
        # Where in the reply the block stood, so that it goes back in its place.
        place = _filled({CALLS_BEFORE: len(self._calls)} if self._calls else {"text_offset": piece.get("text_offset")})
        if piece.get("type") == "redacted_thinking":
            self._blocks.append({"type": "redacted_thinking", "data": piece.get("data"), **place})
            return
        if not self._blocks or _is_closed(self._blocks[-1]):
            self._blocks.append({"type": "thinking", "thinking": ""})
        block, text = self._blocks[-1], piece.get("thinking") or ""
        block.update(place)
        if signature := piece.get("signature"):
            block["signature"] = signature
            text = text.removeprefix(block["thinking"])  # a signature may come with the whole text again
        block["thinking"] += text

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter streams each part of its reasoning in fragments, and takes it back only whole."""
        last = self._details[-1] if self._details else {}
        field = _DETAIL_TEXTS.get(piece.get("type", ""))
        if not field or last.get("signature") or any(last.get(key) != piece.get(key) for key in ("type", "index")):
            self._details.append(dict(piece))
            return
        text = (last.get(field) or "") + (piece.get(field) or "")
        last.update({name: value for name, value in piece.items() if value}, **{field: text})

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
        texts = self._texts
        if not self._calls:
            texts = [run for run in texts if run[0] != _COMMENTARY] or texts
        text, thinking = "\n\n".join("".join(pieces) for _, pieces in texts), "".join(self._reasoning)
        if self._may_tag_thinking and not thinking:
            before, after = split_at_lone_end(text)
            if before and not self._are_tags_the_topic():
                thinking, text = before, after
        specific = {"thought_signatures": self._signatures, "phase": texts[-1][0] if texts else None}
        private = {
            "reasoning_content": thinking,
            "thinking_blocks": list(filter(_is_closed, self._blocks)),
            "provider_specific_fields": _filled(specific),
            # Nothing is stored, so an item without its content would name what the service no longer has.
            "reasoning_items": [item for item in self._items if item.get("encrypted_content")],
            "reasoning_details": self._details,
        }
        calls = list(map(_whole_call, self._calls))
        return {"text": text, "calls": calls, "private": _filled(private), "truncated": self.finish_reason == "length"}


def _filled(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def _is_closed(block: Json) -> bool:
    return "signature" in block or "data" in block


def _whole_call(call: Json) -> Json:
    plain_id, mark, _ = call["id"].partition(SIGNATURE_MARK)
    private = call["private"] | ({"id": call["id"]} if mark else {})
    return {"id": plain_id, "name": call["name"], "arguments": "".join(call["arguments"]), "private": private}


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
