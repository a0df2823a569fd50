"""The output tool of `--schema`. It touches no file, and is offered only with that option."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import regex
from jsonschema import FormatChecker, SchemaError, _keywords, _legacy_keywords, _utils, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from copilot.encoding import decode
from copilot.errors import Refusal, UsageError
from copilot.events import Json
from copilot.masking.masker import Masker
from copilot.model.text_calls import strict_loads
from copilot.text import map_strings, shorten
from copilot.tools.tool import Context, Result, Tool

NAME = "answer"
_MAX_DEPTH = 60
_PATTERN_SECONDS = 0.5
_STRICT_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum", "description", "title"}

# jsonschema matches patterns with `re`, which can take years on a short text, and offers no hook for another engine.
for _module in (_keywords, _legacy_keywords, _utils):
    vars(_module)["re"] = SimpleNamespace(search=partial(regex.search, timeout=_PATTERN_SECONDS))


class AnswerTool:
    def __init__(self, path: Path) -> None:
        schema = _read_schema(path)
        self._path = path
        # An empty registry, so that no $ref is fetched.
        self._validator = validators.validator_for(schema)(schema, registry=Registry())
        # Providers take only a plain object as a tool's parameters.
        self._is_wrapped = schema.get("type") != "object" or bool(schema.keys() & {"anyOf", "oneOf", "allOf"})
        self._parameters = {key: value for key, value in schema.items() if key not in ("$schema", "$id")}
        if self._is_wrapped:
            inner = _rebased(self._parameters)
            shared = {key: inner.pop(key) for key in ("$defs", "definitions") if key in inner}
            self._parameters = {"type": "object", "properties": {"value": inner}, "required": ["value"], **shared}
            self._parameters["additionalProperties"] = False
        self._is_strict = False

    def offered(self, masker: Masker, *, strict: bool) -> dict[str, Tool]:
        """This tool by its name, for a model that has OpenAI's strict mode or lacks it."""
        self._parameters = map_strings(partial(masker.mask, supplied=True), self._parameters)
        self._is_strict = strict and _can_be_strict(self._parameters)
        return {NAME: self}

    def schema(self, name: str) -> Json:
        function: Json = {"name": name, "description": "Give your final answer.", "parameters": self._parameters}
        if self._is_strict:
            function["strict"] = True
        return {"type": "function", "function": function}

    def value_in(self, arguments: Json) -> Any:
        return arguments["value"] if self._is_wrapped else arguments

    def call(self, context: Context, arguments: Json) -> Result:
        if self._is_wrapped and "value" not in arguments:
            raise Refusal("the parameter value is required.")
        if _is_too_deep(arguments):
            raise Refusal(f"the answer is nested more than {_MAX_DEPTH} levels deep.")
        try:
            faults = self._faults_in(self.value_in(arguments), context.workspace.masker)
        except Unresolvable as error:
            raise UsageError(f"{self._path} refers to {error.ref}, which is not in that file.") from None
        except RecursionError:
            raise UsageError(f"{self._path} refers to itself without end.") from None
        except TimeoutError:
            faults = ["a text took too long to match against its pattern, which is a sign that it does not fit"]
        if faults:
            raise Refusal("the answer does not fit the schema. " + "; ".join(faults[:10]))
        return Result("Accepted.", "accepted")

    def _faults_in(self, value: Any, masker: Masker) -> list[str]:
        """The schema must hold for what is printed, which has the user's secrets back in it."""
        printed = map_strings(masker.unmask_answer, value)
        errors = self._validator.iter_errors(printed)
        if printed == value:
            return [f"{error.json_path}: {shorten(error.message, 300)}" for error in errors]
        # The library's message would quote the secret.
        faults = (f"{error.json_path}: it breaks {error.validator}: {error.validator_value}" for error in errors)
        return [shorten(masker.mask(fault), 300) for fault in faults]


def _read_schema(path: Path) -> Json:
    try:
        schema = strict_loads(decode(path.read_bytes()) or "")
        if schema is True:
            return {}
        if not isinstance(schema, dict):
            raise SchemaError("it must be a JSON object")
        if _is_too_deep(schema):
            raise RecursionError
        if not isinstance(schema.get("$schema", ""), str):
            raise SchemaError("$schema must be text")
        formats = FormatChecker(())  # patterns are held to the engine that will match them
        formats.checks("regex", raises=regex.error)(lambda text: not isinstance(text, str) or bool(regex.compile(text)))
        dialect: Any = validators.validator_for(schema)  # the stubs lack `format_checker`
        dialect.check_schema(schema, format_checker=formats)
    except OSError as error:
        raise UsageError(f"Cannot read the schema {path}: {error.strerror}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested more than {_MAX_DEPTH} levels deep.") from None
    except (ValueError, SchemaError, TypeError) as error:
        raise UsageError(f"{path} is no valid JSON Schema: {getattr(error, 'message', error)}.") from None
    return schema


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > _MAX_DEPTH or any(_is_too_deep(child, depth + 1) for child in children)


def _rebased(node: Any) -> Any:
    """A schema with its references to itself pointing into the wrapper."""
    if isinstance(node, list):
        return [_rebased(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: _rebased(value) for key, value in node.items()}
    reference = node.get("$ref")
    if (
        isinstance(reference, str)
        and reference.startswith("#")
        and not reference.startswith(("#/$defs", "#/definitions"))
    ):
        node["$ref"] = "#/properties/value" + reference[1:]
    return node


def _can_be_strict(schema: Any) -> bool:
    """Whether OpenAI's strict mode takes the schema as it is. It refuses the request otherwise."""
    if not isinstance(schema, dict) or not isinstance(schema.get("type"), str) or schema.keys() - _STRICT_KEYWORDS:
        return False
    if schema["type"] == "object":
        properties = schema.get("properties", {})
        closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(properties)
        return closed and all(map(_can_be_strict, properties.values()))
    return schema["type"] != "array" or _can_be_strict(schema.get("items"))
