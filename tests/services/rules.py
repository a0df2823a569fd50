"""What each service refuses, as its SDK's types and its guides have it.

A rule takes a request's body and the replies that the fake has given, by signature. It fails an assertion.
"""

import json
import re
from functools import cache
from itertools import pairwise

from tests.wires import check_anthropic_history, check_openai_history

_CHAT_FIELDS = {"model", "messages", "stream", "stream_options", "tools", "tool_choice", "response_format"}
_CHAT_FIELDS |= {"reasoning_effort", "max_tokens"}
_MESSAGE_FIELDS = {"role", "content", "tool_calls", "tool_call_id"}
_GEMINI_SCHEMA = {"type", "description", "properties", "required", "items", "enum", "nullable", "anyOf", "format"}
_GEMINI_ANY_SIGNATURE = "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="  # what Google documents for foreign calls


def _only(fields, allowed):
    assert not set(fields) - allowed, f"Unknown fields: {set(fields) - allowed}"


def _replies(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def _is_forced(body):
    return body.get("tool_choice") not in (None, "auto", "none")


def _chat(body, fields=(), message_fields=()):
    _only(body, _CHAT_FIELDS | set(fields))
    assert "tool_choice" not in body or body["tools"]
    for message in body["messages"]:
        _only(message, _MESSAGE_FIELDS | set(message_fields))
        for call in message.get("tool_calls", ()):
            _only(call, {"id", "type", "function"})
    plain = [{"content": None} | {name: m[name] for name in _MESSAGE_FIELDS & set(m)} for m in body["messages"]]
    check_openai_history(plain)


def chat(body, _):
    _chat(body, message_fields=["reasoning_content"])


def azure_chat(body, _):
    _chat(body, ["store", "prompt_cache_key"], ["reasoning_content"])


def groq(body, _):
    _chat(body, message_fields=["reasoning"])
    assert 8000 < body["max_tokens"] <= 65_536, "Its default cuts a patch short."
    assert all(isinstance(message.get("content") or "", str) for message in _replies(body))


def mistral(body, _):
    _chat(body, ["prompt_cache_key"])
    assert "stream_options" not in body
    assert all(re.fullmatch("[a-zA-Z0-9]{9}", call["id"]) for m in _replies(body) for call in m.get("tool_calls", ()))


def deepseek(body, _):
    _chat(body, ["thinking"], ["reasoning_content"])
    if body.get("thinking") != {"type": "disabled"} and body.get("tools"):
        assert all(message.get("reasoning_content") for message in _replies(body))
        assert not _is_forced(body)


def openrouter(body, given):
    _chat(body, ["usage", "provider", "session_id"], ["reasoning_content", "reasoning_details"])
    assert body["provider"] == {"data_collection": "deny"}
    for detail in (detail for message in _replies(body) for detail in message.get("reasoning_details", ())):
        assert detail["text"] == given[detail["signature"]].reply.thoughts[0]


def lm_studio(body, _):
    _chat(body, ["parallel_tool_calls"], ["reasoning_content"])
    assert isinstance(body.get("tool_choice", ""), str)


def responses(body, given):
    _only(body, {"model", "input", "instructions", "stream", "tools", "tool_choice", "reasoning", "text"} | _STATE)
    assert body["store"] is False
    assert body["include"] == ["reasoning.encrypted_content"]
    for tool in body.get("tools", ()):
        assert tool["strict"] is False or set(tool["parameters"]["required"]) == set(tool["parameters"]["properties"])
    items = body["input"]
    calls, results = ([item["call_id"] for item in items if item["type"] == kind] for kind in _CALL_AND_RESULT)
    assert calls == results
    assert all(len(call_id) <= 64 for call_id in calls)
    for item, following in pairwise([*items, {"type": "nothing"}]):
        if item["type"] == "reasoning":
            reply = given[item["encrypted_content"]].reply
            assert following["type"] == "function_call" or following["role"] == "assistant"
            assert following.get("phase") == (
                None if not reply.text else "commentary" if reply.calls else "final_answer"
            )


_STATE = {"store", "include", "prompt_cache_key"}
_CALL_AND_RESULT = ("function_call", "function_call_output")


def _unmarked(value):
    if isinstance(value, dict):
        return {name: _unmarked(item) for name, item in value.items() if name != "cache_control"}
    return list(map(_unmarked, value)) if isinstance(value, list) else value


def _prefix(body, length):
    return _unmarked([body.get("system"), body.get("tools"), body["messages"][:length]])


def _written_order(reply):
    blocks = ["thinking"] * len(reply.thoughts) + ["text"] * bool(reply.text)
    return blocks + (["thinking", "tool_use"] if reply.notes else ["tool_use"]) * len(reply.calls)


def anthropic(body, given):
    fields = {"model", "messages", "system", "max_tokens", "stream", "tools", "tool_choice", "thinking"}
    _only(body, fields | {"output_config", "anthropic_version", "anthropic_beta"})
    check_anthropic_history(body["messages"])
    assert 0 < json.dumps(body).count('"cache_control"') <= 4
    assert body.get("tool_choice", {"type": "auto"})["type"] in ("auto", "none"), "It always thinks."
    drops = body["thinking"].get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
    for at, message in enumerate(body["messages"]):
        for block in message["content"]:
            assert block["type"] != "tool_use" or re.fullmatch(r"[\w-]+", block["id"], re.ASCII)
            if block["type"] == "thinking":
                _only(block, {"type", "thinking", "signature"})
                reply, request = given[block["signature"][:-1]]
                assert block["thinking"] in (*reply.thoughts, *reply.notes)
                assert [block["type"] for block in message["content"]] == _written_order(reply)
                assert drops or _prefix(body, at) == _prefix(request, None)


_CONVERSE_BLOCKS = {"reasoningContent": "thinking", "text": "text", "toolUse": "tool_use"}


@cache
def _converse_shape():
    from botocore.session import Session

    return Session().get_service_model("bedrock-runtime").operation_model("ConverseStream").input_shape


def converse(body, given):
    from botocore.validate import ParamValidator

    report = ParamValidator().validate(body | {"modelId": "any"}, _converse_shape())  # AWS's own description of the API
    assert not report.has_errors(), report.generate_report()
    fields = {"messages", "system", "inferenceConfig", "toolConfig"}
    _only(body, fields | {"additionalModelRequestFields", "additionalModelResponseFieldPaths"})
    assert "toolConfig" in body or '"toolUse"' not in json.dumps(body["messages"])
    assert set(body.get("toolConfig", {}).get("toolChoice", {})) <= {"auto"}, "It always thinks."
    assert body["additionalModelRequestFields"]["thinking"]["block_binding"]
    waiting = []
    for at, message in enumerate(body["messages"]):
        blocks = message["content"]
        assert message["role"] == ("assistant" if at % 2 else "user")
        assert [block["toolResult"]["toolUseId"] for block in blocks if "toolResult" in block] == waiting
        assert all(block["text"].strip() for block in blocks if "text" in block)
        waiting = [block["toolUse"]["toolUseId"] for block in blocks if "toolUse" in block]
        for thinking in (block["reasoningContent"]["reasoningText"] for block in blocks if "reasoningContent" in block):
            reply = given[thinking["signature"][:-1]].reply
            assert thinking["text"] in (*reply.thoughts, *reply.notes)
            assert [_CONVERSE_BLOCKS[kind] for (kind,) in blocks] == _written_order(reply)


def gemini(body, given):
    _only(body, {"contents", "system_instruction", "tools", "toolConfig", "generationConfig"})
    for function in (function for tool in body.get("tools", ()) for function in tool["function_declarations"]):
        _gemini_schema(function["parameters"])
    waiting = []
    for turn in body["contents"]:
        answered = [part["function_response"]["name"] for part in turn["parts"] if "function_response" in part]
        assert answered == waiting
        calls = [part for part in turn["parts"] if "function_call" in part]
        assert not calls or calls[0]["thoughtSignature"] in (*given, _GEMINI_ANY_SIGNATURE)
        waiting = [part["function_call"]["name"] for part in calls]
    assert body["contents"][-1]["role"] == "user"


def _gemini_schema(schema):
    _only(schema, _GEMINI_SCHEMA)
    assert all(isinstance(value, str) for value in schema.get("enum", ()))
    for inner in schema.get("properties", {}).values():
        _gemini_schema(inner)


def ollama(body, _):
    _only(body, {"model", "messages", "stream", "tools", "options", "think", "format"})
    assert body["options"]["num_ctx"], "Its default cuts the history silently."
    for message in body["messages"]:
        assert isinstance(message.get("content", ""), str)
        assert not any(image.startswith("data:") for image in message.get("images", ()))
        assert all(isinstance(call["function"]["arguments"], dict) for call in message.get("tool_calls", ()))
