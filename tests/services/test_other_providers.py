"""litellm's providers that have no row of ours, or hardly one."""

import json
from dataclasses import replace

import pytest

from copilot.model.protocol import ModelError
from copilot.model.route import route_to
from copilot.model.target import Target
from tests import wires
from tests.services.conftest import model_of, streamed
from tests.services.fake import KEY
from tests.wires import Call, Reply, sse

SPEAK_CHAT = [
    *("together_ai", "fireworks_ai", "cerebras", "litellm_proxy", "databricks", "azure_ai", "deepinfra", "sambanova"),
    *("moonshot", "nvidia_nim", "snowflake", "chutes", "amazon_nova"),
]


def cohere(reply, tokens):
    """The events of Cohere's SDK, a line each."""
    events = [{"type": "message-start", "delta": {"message": {"role": "assistant"}}}]
    for text in reply.pieces(reply.text):
        events.append({"type": "content-delta", "index": 0, "delta": {"message": {"content": {"text": text}}}})
    for index, call in enumerate(reply.calls):
        made = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.text}}
        events.append({"type": "tool-call-start", "index": index, "delta": {"message": {"tool_calls": made}}})
        events.append({"type": "tool-call-end", "index": index})
    reason = (reply.finish or ("tool_call" if reply.calls else "complete")).upper()
    usage = {"tokens": {"input_tokens": tokens, "output_tokens": 7}}
    events.append({"type": "message-end", "delta": {"finish_reason": reason, "usage": usage}})
    return [json.dumps(event) + "\n" for event in events]


def completions(reply, _):
    """The old Completions API, which litellm's wrapper parses."""
    head = {"id": "c", "object": "text_completion", "created": 1, "model": "fake"}
    for text, reason in [*((text, None) for text in reply.pieces(reply.text)), ("", "stop")]:
        yield sse(head | {"choices": [{"index": 0, "text": text, "finish_reason": reason}]})


@pytest.fixture
def other(serve, monkeypatch):
    """A fake for a provider, and a model at it that litellm's table lacks."""

    def start(provider, script, wire=None):
        fake = serve("vllm", script)
        fake.kind = fake.kind._replace(model=f"{provider}/new-model", path="", wire=wire or wires.openai)
        if provider in ("cohere", "azure_text"):
            fake.kind = fake.kind._replace(wire=cohere if provider == "cohere" else completions, rule=lambda *_: None)
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
        return fake

    return start


@pytest.mark.parametrize("provider", [*SPEAK_CHAT, "cohere"])
def test_a_provider_gets_its_key_and_the_tools_and_its_call_is_read(other, provider):
    fake = other(provider, [Reply("Looking.", [Call("look", {"path": "a"})])])
    reply = streamed(model_of(fake)).reply
    assert KEY in str(fake.requests[0].headers)
    assert fake.requests[0].body["tools"][0]["function"]["name"] == "look"
    assert (reply.text, [call.arguments for call in reply.calls]) == ("Looking.", ['{"path": "a"}'])


@pytest.mark.parametrize("provider", [*SPEAK_CHAT, "cohere", "azure_text"])
def test_a_cut_stream_is_no_answer(other, provider):
    fake = other(provider, [Reply("half of a reply " * 9, end_after=3)])
    assert streamed(model_of(fake)).reply.text == "done"


@pytest.mark.parametrize("provider", SPEAK_CHAT)
def test_an_error_before_the_closing_done_is_no_answer(other, provider):
    def wire(reply, tokens):
        opening, text, *_, done = wires.openai(reply, tokens)
        return [opening, text, sse({"error": {"message": "The engine died."}}), done]

    with pytest.raises(ModelError, match="broke off its reply"):
        streamed(model_of(other(provider, [], wire)))


def test_coheres_own_word_for_a_failure_is_no_answer(other):
    assert streamed(model_of(other("cohere", [Reply("half", finish="error")]))).reply.text == "done"


def test_counts_before_a_cut_do_not_make_a_reply_whole(other):
    def wire(reply, tokens):
        counts = list(wires.openai(replace(reply, text=""), tokens))[-2]
        return [counts, *wires.openai(reply, tokens)]

    fake = other("together_ai", [Reply("half of a reply " * 9, end_after=4)], wire)
    assert streamed(model_of(fake)).reply.text == "done"


def test_a_model_on_bedrock_that_the_table_lacks_gets_the_tools(serve):
    fake = serve("bedrock")
    fake.kind = fake.kind._replace(model="bedrock/converse/vendor.new-model-v1:0", rule=lambda *_: None)
    streamed(model_of(fake))
    assert fake.requests[0].body["toolConfig"]["tools"][0]["toolSpec"]["name"] == "look"


def test_a_provider_that_would_ignore_the_endpoint_is_refused():
    with pytest.raises(ModelError, match="whatever --api-base says"):
        route_to(Target("replicate/meta/any", "http://gateway.test"))
