"""Tool calls that a model wrote as text."""

import json
from collections.abc import Container
from typing import Any

from copilot.model.protocol import RawCall, Reply


def strict_loads(text: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no JSON value")

    try:
        # Not strict: a raw newline in a string can only mean a newline.
        value = json.loads(text, strict=False, parse_constant=refuse)
        json.dumps([[[[value]]]], allow_nan=False)  # 1e999 and bottomless nesting parse, but cannot be stored
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return value


def written_as_text(reply: Reply, names: Container[str]) -> Reply:
    """`reply` with its text turned into calls, if the text is nothing but calls of known tools."""
    text = reply.text.strip()
    if reply.calls or reply.truncated or not _may_be_calls(text):
        return reply
    from copilot.model.notations import calls_in

    calls = calls_in(text)
    if not calls or not all(name in names for name, _ in calls):
        return reply
    return reply._replace(text="", calls=[raw_call(name, arguments) for name, arguments in calls])


def _may_be_calls(text: str) -> bool:
    """A quick look, which spares most answers the parsers."""
    name, bracket, _ = text.partition("(")
    return text.startswith(("<", "{", "[", "```", "functools[")) or bool(bracket and name.isidentifier())


def raw_call(name: str, arguments: Any) -> RawCall:
    return RawCall("", name, json.dumps(arguments))
