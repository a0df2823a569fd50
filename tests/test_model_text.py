"""Calls and thinking that a server has left in a reply's text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copilot.events import Usage
from copilot.model.protocol import Reply
from copilot.model.text_calls import written_as_text
from copilot.model.think_tags import ThinkTags, split_at_lone_end

ARGUMENTS = '{"path": "a.py"}'
CALL = '{"name": "read_file", "arguments": {"path": "a.py"}}'
NOTATIONS = {
    "JSON": CALL,
    "a fenced list": f"```json\n[{CALL}]\n```",
    "OpenAI": json.dumps({"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": "a.py"}}}]}),
    "Hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "Python's quotes": "<tool_call>" + CALL.replace('"', "'") + "</tool_call>",
    "Qwen": "<tool_call>\n<function=read_file>\n<parameter=path>\na.py\n</parameter>\n</function>\n</tool_call>",
    "Llama": '<|python_tag|>{"name": "read_file", "parameters": {"path": "a.py"}}<|eom_id|>',
    "Llama's tags": f"<function=read_file>{ARGUMENTS}</function>",
    "Python": '[read_file(path="a.py")]',
    "Liquid": '<|tool_call_start|>[read_file(path="a.py")]<|tool_call_end|>',
    "Gemini": '```tool_code\nprint(default_api.read_file(path="a.py"))\n```',
    "Gemma": '<|tool_call>call:read_file{path:<|"|>a.py<|"|>}<tool_call|>',
    "Mistral": f"[TOOL_CALLS]read_file[ARGS]{ARGUMENTS}",
    "Mistral's list": f"[TOOL_CALLS][{CALL}]",
    "DeepSeek V3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek V3.1": f"<｜tool▁call▁begin｜>read_file<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>",
    "DeepSeek V3.2": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n<｜DSML｜parameter name="path" '
    'string="true">a.py</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>',
    "MiniMax": '<minimax:tool_call><invoke name="read_file"><parameter name="path">a.py</parameter></invoke>'
    "</minimax:tool_call>",
    "GLM": "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a.py</arg_value>\n</tool_call>",
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>"
    f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|>",
    "gpt-oss": f"<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "Granite": f"<|tool_call|>[{CALL}]",
    "Phi": f"functools[{CALL}]",
}


def calls_in(text):
    reply = written_as_text(Reply(text, [], {}, False, Usage()), ["read_file"])
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("count", [1, 2])
def test_a_reply_that_is_only_calls_is_those_calls(notation, count):
    assert calls_in("\n".join([NOTATIONS[notation]] * count)) == [("read_file", {"path": "a.py"})] * count


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("frame", ["For example:\n{}", "{}\nis how a call looks.", "`{}`", "> {}"])
def test_a_quoted_example_is_no_call(notation, frame):
    assert calls_in(frame.format(NOTATIONS[notation])) == []


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "other_tool", "arguments": {}}',
        '{"name": "read_file", "description": "Reads.", "parameters": {}}',
        '{"name": "read_file", "arguments": {"start_line": 1e999}}',
        '```python\nread_file(path="a.py")\n```',
        "read_file(path=name)",
        'read_file(path="a.py")  # like this',
        "[]",
        "<tool_call></tool_call>",
        "[" * 100_000,
        "<function=read_file>" + "<parameter=path>" * 50_000,
    ],
    ids=lambda text: text[:40],
)
def test_other_text_is_no_call(text):
    assert calls_in(text) == []


def test_a_tagged_value_keeps_its_white_space_and_tags():
    value = "  if a < b:\n      print('</function>')\n"
    text = f"<function=read_file>\n<parameter=path>\n{value}\n</parameter>\n</function>"
    assert calls_in(text) == [("read_file", {"path": value})]


@given(st.lists(st.sampled_from([part for text in NOTATIONS.values() for part in (text[:20], text[20:])]) | st.text()))
def test_no_text_breaks_the_readers(parts):
    assert all(name == "read_file" for name, _ in calls_in("".join(parts)))


@pytest.mark.parametrize(
    ("whole", "thinking", "text"),
    [
        ("\n<think>a < b</think>\n\nYes, </think> ends it.", "a < b", "Yes, </think> ends it."),
        ("<think>never closed", "never closed", ""),
        ("[THINK]hm[/THINK]Yes.", "hm", "Yes."),
        ("Write <think>a</think> first.", "", "Write <think>a</think> first."),
        ("  <th>a table's cell</th>", "", "  <th>a table's cell</th>"),
        ("<thi", "", "<thi"),
    ],
)
@pytest.mark.parametrize("size", [1, 3, 100])
def test_thinking_in_tags_is_split_off_however_it_streams(whole, thinking, text, size):
    tags = ThinkTags(expected=True)
    pieces = [*(tags.split(whole[at : at + size]) for at in range(0, len(whole), size)), tags.finish()]
    assert tuple(map("".join, zip(*pieces, strict=True))) == (thinking, text)


def test_thinking_whose_opening_tag_was_in_the_prompt():
    assert split_at_lone_end("Hm.\n</think>\n\nYes.") == ("Hm.", "Yes.")


@pytest.mark.parametrize(
    "text",
    [
        "```\nHm.\n</think>\n\nYes.\n```",
        "~~~\nHm.\n</think>\n\nYes.\n~~~",
        "It ends its reasoning with:\n\n</think>\n\nThen it answers.",
        "This is the closing think tag.\n</think>\n\nThen it answers.",
        "Strip `</think>` first.\n</think>\n\nLike that.",
        "One.\n</think>\n\nTwo.\n</think>\n\nThree.",
    ],
)
def test_a_quoted_closing_tag_is_text(text):
    assert split_at_lone_end(text) == ("", text)
