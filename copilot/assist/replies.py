"""Replies that the server holds to a schema. Not every server does, so each is checked here too."""

from typing import Any

from copilot.events import Json
from copilot.model.protocol import Reply
from copilot.model.text_calls import strict_loads

TEXT: Json = {"type": "string"}
SOME_TEXT: Json = TEXT | {"minLength": 1}


def record(properties: dict[str, Json]) -> Json:
    """The schema of an object with just these properties, which the model writes in this order."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def fitting(reply: Reply, schema: Json) -> Json | None:
    """The object in `reply`, or None if there is none of the schema's shape."""
    try:
        value: Json = strict_loads(reply.text)
    except ValueError:
        return None
    return value if _has_shape(value, schema) else None


def _has_shape(value: Any, schema: Json) -> bool:
    match schema["type"]:
        case "object":
            parts = schema["properties"].items()
            return isinstance(value, dict) and all(_has_shape(value.get(name), part) for name, part in parts)
        case "array":
            return isinstance(value, list) and all(_has_shape(item, schema["items"]) for item in value)
        case _:
            return isinstance(value, str) and value in schema.get("enum", [value])
