"""What a tool is, and the checking of its untrusted arguments."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.text import shorten
from copilot.workspace.files import Workspace

MAX_RESULT_CHARS = 40_000
_TYPES = {"string": str, "integer": int, "boolean": bool}


class Context(NamedTuple):
    workspace: Workspace
    cancel: CancelToken
    budget: int = MAX_RESULT_CHARS  # characters in one result, as `weight_of` counts them
    sees_images: bool = False


class Result(NamedTuple):
    """What a tool found or staged. One that cannot do its job raises `Refusal`."""

    content: str  # for the model
    summary: str  # for a person: one line, or one a file
    paths: tuple[str, ...] = ()  # the files that it shows or changes
    images: tuple[str, ...] = ()  # data URLs


class Tool(Protocol):
    def schema(self, name: str) -> dict[str, Any]: ...

    def call(self, context: Context, arguments: dict[str, Any]) -> Result: ...


class FlatTool(NamedTuple):
    """A tool whose parameters are plain strings, integers and booleans."""

    description: str
    parameters: dict[str, str]  # name: JSON type
    required: tuple[str, ...]
    run: Callable[..., Result]

    def schema(self, name: str) -> dict[str, Any]:
        properties = {parameter: {"type": kind} for parameter, kind in self.parameters.items()}
        parameters = {"type": "object", "properties": properties, "required": list(self.required)}
        return {
            "type": "function",
            "function": {"name": name, "description": self.description, "parameters": parameters},
        }

    def call(self, context: Context, arguments: dict[str, Any]) -> Result:
        given = {name: arguments[name] for name in self.parameters if arguments.get(name) is not None}
        if missing := [name for name in self.required if name not in given]:
            raise Refusal(f"the parameter {missing[0]} is required. The parameters are {', '.join(self.parameters)}.")
        given = {name: value for name, value in given.items() if value != "" or self.parameters[name] == "string"}
        return self.run(context, **{name: _typed(name, value, self.parameters[name]) for name, value in given.items()})


def _typed(name: str, value: Any, kind: str) -> Any:
    """`value` as the type that the schema names, if that loses nothing."""
    converted = value
    if kind != "string" and isinstance(value, str) and len(value) < 20:
        try:
            converted = json.loads(value.lower())
        except ValueError:
            converted = None
    if kind == "integer" and isinstance(converted, float) and converted.is_integer():
        converted = int(converted)
    elif kind == "boolean" and converted in (0, 1):
        converted = bool(converted)
    elif kind == "string" and type(value) is int:
        converted = str(value)
    if type(converted) is not _TYPES[kind]:
        raise Refusal(f"{name} must be of type {kind}, not {shorten(json.dumps(value), 80)}.")
    if isinstance(converted, str) and any("\ud800" <= char <= "\udfff" for char in set(converted)):
        raise Refusal(f"{name} holds half of a surrogate pair, which is no character.")
    return converted
