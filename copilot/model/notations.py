"""The notations in which model families write tool calls, for servers that pass them on as text.

Each reader takes the whole text or nothing, so a call with words round it, such as a quoted example, is no call.
"""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

Call = tuple[str, Any]  # a tool's name, and its arguments

_NAME = r"(?:functions\.)?(?P<name>[\w-]+)"
# What some families put round all the calls of a reply, or round each. They say nothing themselves.
_MARKS = re.compile(
    r"(?:\s+|[;,]|</?(?:\w+:)?(?:tool_calls?|function_calls?|tools|TOOLCALL)>|</?｜DSML｜(?:function|tool)_calls>"
    r"|<\|(?:python_tag|eom_id|eot_id|im_end|call|/?tool_calls?|tool_call_(?:start|end)|(?:START|END)_ACTION)\|>"
    r"|<\|tool_calls_section_(?:begin|end)\|>|<｜tool▁calls▁(?:begin|end)｜>|<｜tool▁call▁end｜>|<tool_call\|>"
    r"|</function>|\[TOOL_CALLS\]|\[(?:END_)?TOOL_REQUEST\]|functools(?=\[)|```(?:json|xml|tool_call|tool_code)?(?![\w`]))*"
)
# A name, which a JSON object of arguments follows.
_HEADS = [
    rf"<function={_NAME}>(?=\s*\{{)",  # Llama
    rf"{_NAME}(?:\[CALL_ID\]\w+)?\[ARGS\]",  # Mistral
    rf"(?<=\[TOOL_CALLS\]){_NAME}(?=\{{)",
    rf"<｜tool▁call▁begin｜>function<｜tool▁sep｜>{_NAME}\s*```json",  # DeepSeek
    rf"<｜tool▁call▁begin｜>{_NAME}<｜tool▁sep｜>",
    rf"<\|tool_call_begin\|>\s*{_NAME}:\d+\s*<\|tool_call_argument_begin\|>",  # Kimi
    rf"(?:<\|start\|>assistant)?<\|channel\|>\w+ to={_NAME}\s*(?:<\|constrain\|>)?\w*<\|message\|>",  # gpt-oss
]
# A call's opening tag, one parameter, and its closing tag.
_TAGGED = [
    (  # Qwen
        rf"<function={_NAME}>",
        r"\s*<parameter=(?P<key>[\w-]+)>\n?(?P<value>.*?)\n?</parameter>",
        r"\s*</function>",
    ),
    (  # Claude, MiniMax, DeepSeek
        rf'<(?:｜DSML｜)?invoke name="{_NAME}">',
        r'\s*<(?:｜DSML｜)?parameter name="(?P<key>[\w-]+)"(?P<json> string="false")?(?: string="true")?>'
        r"(?P<value>.*?)</(?:｜DSML｜)?parameter>",
        r"\s*</(?:｜DSML｜)?invoke>",
    ),
    (  # GLM
        rf"(?<=<tool_call>){_NAME}",
        r"\s*<arg_key>(?P<key>[\w-]+)</arg_key>\s*<arg_value>(?P<value>.*?)</arg_value>",
        r"\s*</tool_call>",
    ),
    (  # Gemma
        rf"(?:<\|tool_call>)call:{_NAME}\{{",
        r'[\s,]*(?P<key>\w+):(?:<\|"\|>|(?P<json>))(?P<value>(?(json)[\w.-]+|.*?))(?(json)|<\|"\|>)',
        r"\s*\}",
    ),
]
_DECODER = json.JSONDecoder(strict=False)
_Read = tuple[list[Call], int] | None  # the calls that start at a place, and where they end


def calls_in(text: str) -> list[Call]:
    """The calls that make up the whole of `text`; none if it holds anything else."""
    calls: list[Call] = []
    at = _past_marks(text, 0)
    try:
        while at < len(text):
            if not (found := next(filter(None, (read(text, at) for read in _READERS)), None)):
                return []
            calls += found[0]
            at = _past_marks(text, found[1])
        json.dumps([[[[calls]]]], allow_nan=False)  # sets, 1e999 and bottomless nesting parse, but cannot be stored
    except (ValueError, TypeError, RecursionError, MemoryError):
        return []
    return calls


def _past_marks(text: str, at: int) -> int:
    marks = _MARKS.match(text, at)
    return marks.end() if marks else at


def _json_at(text: str, at: int) -> tuple[Any, int] | None:
    try:
        return _DECODER.raw_decode(text, len(text) - len(text[at:].lstrip()))
    except ValueError:
        return None


def _named_json(text: str, at: int) -> _Read:
    for pattern in _HEADS:
        if (head := re.compile(pattern).match(text, at)) and (arguments := _json_at(text, head.end())):
            return [(head["name"], arguments[0])], arguments[1]
    return None


def _tagged(text: str, at: int) -> _Read:
    for opening, parameter, closing in _TAGGED:
        if not (head := re.compile(opening).match(text, at)):
            continue
        arguments, end = {}, head.end()
        while found := re.compile(parameter, re.DOTALL).match(text, end):
            is_json = found.groupdict().get("json") is not None
            arguments[found["key"]] = json.loads(found["value"]) if is_json else found["value"]
            end = found.end()
        if tail := re.compile(closing).match(text, end):
            return [(head["name"], arguments)], tail.end()
    return None


def _json_objects(text: str, at: int) -> _Read:
    found = _json_at(text, at)
    return (_calls_of_value(found[0]), found[1]) if found else None


def _calls_of_value(value: Any) -> list[Call]:
    """Raises ValueError if `value` is other data."""
    if isinstance(value, list) and value:
        return [call for item in value for call in _calls_of_value(item)]
    if not isinstance(value, dict) or "description" in value:  # a tool's definition, not a call of it
        raise ValueError
    for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
        if isinstance(value.get(wrapper), list | dict):
            return _calls_of_value(value[wrapper])
    name = next((value[key] for key in ("name", "tool_name", "tool", "function") if key in value), None)
    arguments = next((value[key] for key in ("arguments", "parameters", "args", "input") if key in value), None)
    if not isinstance(name, str) or arguments is None or (isinstance(arguments, dict) and "properties" in arguments):
        raise ValueError
    return [(name.removeprefix("functions."), arguments)]


def _python(text: str, at: int) -> _Read:
    """Calls such as `[read_file(path="a")]`, or a dict in Python's quotes. Nothing is run."""
    closing = re.compile(r"</tool_call>|<\|tool_call_end\|>|<\|eo[mt]_id\|>|\n```|\Z").search(text, at)
    end = closing.start() if closing else len(text)
    source = text[at:end]
    try:
        statements = ast.parse(source).body
    except SyntaxError:
        return None
    expressions = [statement.value for statement in statements if isinstance(statement, ast.Expr)]
    if not expressions or len(expressions) < len(statements):
        return None
    if not source.rstrip().endswith(ast.get_source_segment(source, statements[-1]) or ""):  # a comment follows
        return None
    return [call for expression in expressions for call in _calls_of_node(expression)], end


def _calls_of_node(node: ast.expr) -> list[Call]:
    """Raises ValueError if `node` is other code."""
    match node:
        case ast.List(items) if items:
            return [call for item in items for call in _calls_of_node(item)]
        case ast.Call(ast.Name("print"), [ast.Call() as inner], []):  # as Gemini writes them
            return _calls_of_node(inner)
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("default_api" | "functions"), name), [], keywords):
            return [(name, {keyword.arg: _python_value(keyword.value) for keyword in keywords})]
    return _calls_of_value(ast.literal_eval(node))


def _python_value(node: ast.expr) -> Any:
    return json.loads(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)  # `true` is a common slip


_READERS: list[Callable[[str, int], _Read]] = [_named_json, _tagged, _json_objects, _python]
