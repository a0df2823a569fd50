"""A reply's tool calls, made fit to store and to run."""

import re

from copilot.agent.messages import Call
from copilot.agent.wire import portable_id
from copilot.events import Json
from copilot.model.protocol import Reply
from copilot.model.text_calls import strict_loads
from copilot.text import shorten

_CUT_OFF = "the output limit cut this call off, so it was not run. Send it in smaller parts."


def checked(reply: Reply, taken: set[str]) -> list[Call]:
    """The calls of `reply`, each with a valid name, arguments that parse, and an id that is added to `taken`."""
    calls = []
    for position, raw in enumerate(reply.calls, 1):
        call_id, private = raw.id, raw.private
        while not call_id or call_id in taken:
            call_id = portable_id(f"{call_id} {len(taken)}")
        taken.add(call_id)
        if "id" in private:  # the id on the wire, which goes on with a signature
            private = private | {"id": call_id + private["id"].removeprefix(raw.id)}
        name = re.sub(r"[^A-Za-z0-9_-]", "_", raw.name.removeprefix("functions."))[:64] or "unnamed"
        arguments, fault = _parsed(raw.arguments)
        if reply.truncated and (fault or position == len(reply.calls)):
            arguments, fault = {}, _CUT_OFF
        calls.append(Call(call_id, name, arguments, private, fault))
    return calls


def _parsed(text: str) -> tuple[Json, str | None]:
    """The arguments, or what is wrong with them."""
    try:
        value = strict_loads(text) if text.strip() else {}
        if isinstance(value, str):  # encoded twice
            value = strict_loads(value)
    except ValueError as error:
        return {}, f"the arguments are not valid JSON ({error}): {shorten(ascii(text), 200)}. Send one JSON object."
    if not isinstance(value, dict | None):
        return {}, f"the arguments must be a JSON object of named parameters, not {shorten(ascii(text), 200)}."
    return value or {}, None
