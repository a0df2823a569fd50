"""Tool calls that a model wrote as text."""

import json
import re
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
    if reply.calls or reply.truncated or not text.startswith(("<tool_call>", "{", "[", "```")):
        return reply
    if fenced := re.fullmatch(r"```(?:json|tool_call|xml)?\n(.*)\n```", text, re.DOTALL):
        text = fenced[1].strip()
    text = text.removeprefix("[TOOL_CALLS]").removeprefix("<tool_call>").removesuffix("</tool_call>")
    try:
        values = [_literal(part) for part in re.split(r"</tool_call>\s*<tool_call>", text)]
    except ValueError:
        return reply
    calls = []
    for value in values[0] if len(values) == 1 and isinstance(values[0], list) else values:
        if not (isinstance(value, dict) and isinstance(value.get("name"), str) and value["name"] in names):
            return reply
        arguments = value.get("arguments", value.get("parameters"))
        if arguments is None or "description" in value:  # a tool's definition, not a call of it
            return reply
        calls.append(raw_call(value["name"], arguments))
    return reply._replace(text="", calls=calls) if calls else reply


def _literal(text: str) -> Any:
    """JSON or, as small models also write it, Python."""
    if not text.lstrip().startswith("{'"):
        return strict_loads(text)
    import ast

    try:
        return strict_loads(json.dumps(ast.literal_eval(text.strip())))
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise ValueError(error) from None


def raw_call(name: str, arguments: Any) -> RawCall:
    return RawCall("", name, json.dumps(arguments))
