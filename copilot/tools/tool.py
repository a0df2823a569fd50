"""What a tool is, and the checking of its untrusted arguments."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.text import shorten, weight_of, well_formed
from copilot.workspace.files import Workspace

MAX_RESULT_CHARS = 40_000
_TYPES = {"string": str, "integer": int, "boolean": bool}
_NAMED_KEYS = 8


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


class Parameter(NamedTuple):
    kind: str  # a JSON type: string, integer or boolean
    description: str = ""
    aliases: tuple[str, ...] = ()  # other tools' names for it
    choices: tuple[str, ...] = ()
    minimum: int | None = None  # a value beyond these is clamped, and the result says so
    maximum: int | None = None
    listed: bool = True  # False: accepted out of a model's habit, but left out of the schema

    def schema(self) -> dict[str, Any]:
        fields = {"type": self.kind, "description": self.description, "enum": list(self.choices)}
        return {key: value for key, value in fields.items() if value}


class FlatTool(NamedTuple):
    """A tool whose parameters are plain strings, integers and booleans."""

    description: str
    parameters: Mapping[str, Parameter]
    required: tuple[str, ...]
    run: Callable[..., Result]

    def schema(self, name: str) -> dict[str, Any]:
        properties = {key: parameter.schema() for key, parameter in self.parameters.items() if parameter.listed}
        parameters = {"type": "object", "properties": properties, "required": list(self.required)}
        return {
            "type": "function",
            "function": {"name": name, "description": self.description, "parameters": parameters},
        }

    def call(self, context: Context, arguments: dict[str, Any]) -> Result:
        given, ignored = self._by_own_names(arguments)
        listed = ", ".join(name for name, parameter in self.parameters.items() if parameter.listed)
        notes = []
        if ignored:
            names = ", ".join(shorten(well_formed(key), 40) for key in ignored[:_NAMED_KEYS])
            notes.append(f"[Ignored: {names}{', …' if ignored[_NAMED_KEYS:] else ''}. The parameters are {listed}.]")
        try:
            if missing := [name for name in self.required if name not in given]:
                raise Refusal(f"the parameter {missing[0]} is required. The parameters are {listed}.")
            values = {}
            for name, value in given.items():
                typed = _typed(name, value, self.parameters[name])
                values[name] = _clamped(typed, self.parameters[name])
                if values[name] != typed:
                    notes.append(f"[{name} was {shorten(str(typed), 20)}, out of range; {values[name]} was used.]")
            preface = "".join(f"{note}\n" for note in notes)
            result = self.run(context._replace(budget=context.budget - weight_of(preface)), **values)
        except Refusal as refusal:
            refusal.args = ("\n".join([str(refusal), *notes]),)
            raise
        return result._replace(content=preface + result.content)

    def _by_own_names(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The values under this tool's names for them, and the keys that were of no use."""
        parameters = self.parameters
        own_name = {_folded(key): name for name, parameter in parameters.items() for key in (name, *parameter.aliases)}
        given: dict[str, Any] = {}
        ignored = []
        for key in sorted(arguments, key=lambda key: key not in parameters):  # the tool's own name beats an alias
            name, value = own_name.get(_folded(key)), arguments[key]
            if value is None:
                continue
            if name is None or given.get(name, value) != value:
                ignored.append(key)
            elif value != "" or (parameters[name].kind == "string" and not parameters[name].choices):
                given[name] = value
        return given, ignored


def _folded(key: str) -> str:
    """One spelling for `file_path`, `filePath` and `file-path`."""
    return key.lower().replace("_", "").replace("-", "")


def _typed(name: str, value: Any, parameter: Parameter) -> Any:
    """`value` as the type that the schema names, if that loses nothing."""
    converted = _converted(value, parameter.kind)
    if type(converted) is not _TYPES[parameter.kind]:
        raise Refusal(f"{name} must be of type {parameter.kind}, not {shorten(json.dumps(value), 80)}.")
    if isinstance(converted, str) and well_formed(converted) != converted:
        raise Refusal(f"{name} holds half of a surrogate pair, which is no character.")
    if parameter.choices:
        converted = str(converted).strip().lower()
        if converted not in parameter.choices:
            raise Refusal(f"{name} must be one of {', '.join(parameter.choices)}, not {shorten(converted, 80)}.")
    return converted


def _converted(value: Any, kind: str) -> Any:
    if kind == "string":
        return str(value) if type(value) is int else value
    if isinstance(value, str) and len(value) < 20:
        try:
            value = json.loads(value.lower())
        except ValueError:
            return value
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "boolean" and value in (0, 1):
        return bool(value)
    return value


def _clamped(value: Any, parameter: Parameter) -> Any:
    if parameter.minimum is not None:
        value = max(value, parameter.minimum)
    if parameter.maximum is not None:
        value = min(value, parameter.maximum)
    return value
