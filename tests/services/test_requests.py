"""What is sent to each service, and what is left out once it has been refused."""

import json

import pytest

from copilot.agent.calls import checked
from copilot.agent.messages import AssistantMessage, ToolMessage, UserMessage
from copilot.agent.wire import Wire
from copilot.model.protocol import ModelError
from tests.services import formats
from tests.services.conftest import MESSAGES, TOOLS, model_of, streamed
from tests.services.fake import KINDS
from tests.wires import Call, Reply


def thoughtful():
    return Reply(calls=[Call("look")], thoughts=["Where might it be? " * 3])


def after(model, *replies):
    """The history once the calls of `replies` have their results."""
    wire, taken = Wire(model.name, sees_images=True), set()
    wire.add(UserMessage("Go."))
    for reply in replies:
        calls = checked(reply, taken)
        wire.add(AssistantMessage(reply.text, model.name, tuple(calls), reply.private))
        for call in calls:
            wire.add(ToolMessage("Seen.", call.id))
    return wire.request("Help.")


def without_rules(fake):
    fake.kind = fake.kind._replace(rule=lambda *_: None)
    return fake


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("anthropic", '"display": "summarized"'),
        ("bedrock", '"display": "summarized"'),
        ("vertex-claude", '"display": "summarized"'),
        ("openai", '"summary": "auto"'),
        ("azure", '"summary": "auto"'),
        ("gemini", '"includeThoughts": true'),
        ("vertex", '"includeThoughts": true'),
    ],
)
@pytest.mark.parametrize("effort", [None, "max"])
def test_thinking_is_asked_for_in_a_form_that_can_be_shown(serve, name, words, effort):
    streamed(model_of(fake := serve(name), reasoning_effort=effort))
    assert words in json.dumps(fake.requests[0].body)


@pytest.mark.parametrize(
    ("name", "model"), [("azure-chat", None), ("vllm", None), ("anthropic", "anthropic/claude-sonnet-9")]
)
def test_an_effort_reaches_a_model_that_litellm_lacks(serve, name, model):
    fake = serve(name)
    streamed(model_of(fake, reasoning_effort="low", model=model or fake.kind.model))
    assert 'effort": "low"' in json.dumps(fake.requests[0].body)


@pytest.mark.parametrize("name", ["openai", "azure", "mistral"])
def test_a_session_is_led_to_one_cache(serve, name):
    streamed(model_of(fake := serve(name)), session="one")
    assert fake.requests[0].body["prompt_cache_key"] == "one"


def test_claude_finds_the_last_request_in_its_cache_however_many_calls_followed(serve):
    model = model_of(fake := serve("anthropic", [thoughtful(), Reply(calls=[Call("look") for _ in range(30)])]))
    first = streamed(model).reply
    streamed(model, after(model, first, streamed(model, after(model, first)).reply))
    marked = ["cache_control" in message["content"][-1] for message in fake.requests[-1].body["messages"]]
    assert marked == [False, False, True, False, True]


def test_commentary_is_shown_but_is_not_the_answer(serve):
    result = streamed(model_of(serve("openai", [Reply("42", commentary="I will work it out.")])))
    assert result.text == "I will work it out.\n\n42"
    assert result.reply.text == "42"


def test_gemini_is_told_the_parts_of_a_schema_that_it_is_not_sent(serve):
    schema = {"type": "object", "properties": {"level": {"enum": [1, 2]}}}
    tool = {"type": "function", "function": {"name": "answer", "description": "Answer.", "parameters": schema}}
    streamed(model_of(fake := serve("gemini")), tools=[tool])
    assert json.dumps(schema) in fake.requests[0]


@pytest.mark.parametrize(("name", "field"), [("llama.cpp", "response_format"), ("ollama", "format")])
def test_a_reply_is_held_to_a_schema_with_the_tools_still_in_the_prompt(serve, name, field):
    schema = {"type": "object", "properties": {"edit": {"type": "boolean"}}, "additionalProperties": False}
    streamed(model_of(fake := serve(name)), tool_choice="none", reply_schema=schema)
    assert json.dumps(schema) in json.dumps(fake.requests[0].body[field])
    assert fake.requests[0].body["tools"] == TOOLS


@pytest.mark.parametrize(
    ("name", "sent", "status", "complaint"),
    [
        ("vllm", "reasoning_content", 400, "messages.2.assistant.reasoning_content is unsupported"),
        ("vllm", "stream_options", 422, "Extra inputs are not permitted: stream_options"),
        ("anthropic", "block_binding", 400, "thinking.adaptive.block_binding: Extra inputs are not permitted"),
        ("openai", '"summary": "auto"', 400, "Your organization must be verified to generate reasoning summaries."),
        ("azure", "prompt_cache_key", 400, "Unknown parameter: 'prompt_cache_key'."),
        ("openrouter", "data_collection", 404, "No endpoints found matching your data policy"),
        ("groq", "max_tokens", 413, "Request too large for model on tokens per minute (TPM): Limit 8000"),
    ],
)
def test_a_refused_field_is_left_out_from_then_on(serve, name, sent, status, complaint):
    def script(request):
        return Reply(complaint, status=status) if sent in json.dumps(request.body) else thoughtful()

    model = model_of(fake := without_rules(serve(name, script)))
    first = streamed(model, session="one")
    second, third = (streamed(model, after(model, first.reply), session="one") for _ in range(2))
    assert (first.notices + second.notices + third.notices).count("is left out") == 1
    assert len(fake.requests) == 4


def test_a_field_that_is_refused_in_the_stream_is_left_out_too(serve):
    refusal = Reply(end_after=1, error={"error": {"code": 400, "message": "Unknown field: stream_options"}})
    assert "stream_options" in streamed(model_of(serve("vllm", [refusal]))).notices


def test_a_deployment_that_asks_for_the_responses_api_gets_it(serve):
    def script(request):
        if "input" in request.body:
            return Reply("Hi.")
        fake.kind = KINDS["azure"]
        return Reply("Function tools are not supported here. Please use /v1/responses instead.", status=400)

    model = model_of(fake := serve("azure-chat", script))
    assert streamed(model).reply.text == "Hi."


def test_claude_goes_on_when_compaction_has_dropped_its_signed_thinking(serve):
    model = model_of(fake := serve("anthropic", [thoughtful()]))
    first = streamed(model).reply
    del first.private["thinking_blocks"]
    streamed(model, after(model, first))
    assert "Where might it be?" not in fake.requests[1]


def test_one_vendors_model_behind_anothers_gateway_has_its_price(serve):
    assert streamed(model_of(serve("llama.cpp"), model="openai/claude-sonnet-5-5")).reply.usage.cost_usd > 0


def test_a_field_that_was_blamed_wrongly_stays(serve):
    model = model_of(fake := serve("vllm", [Reply("Bad stream_options?", status=400), Reply("No.", status=400)]))
    with pytest.raises(ModelError):
        streamed(model)
    assert not streamed(model).notices
    assert "stream_options" in fake.requests[-1].body


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("anthropic", "messages.1.content.0: `thinking` blocks in the latest assistant message cannot be modified."),
        ("bedrock", "messages.1.content.0: Invalid `signature` in `thinking` block"),
        ("openai", "The encrypted content for item rs_1 could not be verified."),
        ("gemini", "The signature of a thought could not be verified."),
        ("openrouter", "Invalid `signature` in `thinking` block"),
    ],
)
def test_stale_thinking_is_dropped_and_later_thinking_is_kept(serve, name, complaint):
    def script(request):
        is_stale = any(signature in request for signature in list(fake.given)[:1])
        return Reply(complaint, status=400) if is_stale else thoughtful()

    model = model_of(fake := serve(name, script))
    first = streamed(model).reply
    second = streamed(model, after(model, first)).reply
    fresh, count = list(fake.given)[-1], len(fake.requests)
    streamed(model, after(model, first, second))
    assert fresh in fake.requests[-1]
    assert len(fake.requests) == count + 1


@pytest.mark.parametrize("name", [name for name in KINDS if name != "ollama"])
def test_tokens_are_counted_once(serve, name):
    usage = streamed(model_of(fake := serve(name, [Reply("Hi.", cached=30)]))).reply.usage
    assert usage[:3] == (fake.requests[0].size // 4, 30, 7)


@pytest.mark.parametrize(
    "name", ["anthropic", "openai", "gemini", "groq", "bedrock", "vertex", "vertex-claude", "azure"]
)
def test_a_known_model_has_a_cost(serve, name):
    assert streamed(model_of(serve(name))).reply.usage.cost_usd > 0


def test_openrouter_tells_the_cost(serve):
    model = model_of(serve("openrouter"), model="openrouter/new/model")
    assert streamed(model).reply.usage.cost_usd == formats.OPENROUTER_COST


def test_without_counts_the_tokens_are_estimated(serve):
    model = model_of(serve("xai", [Reply("word " * 80, piece=400, end_after=3)]))
    usage = streamed(model, [MESSAGES[0], {"role": "user", "content": "word " * 800}]).reply.usage
    assert (usage.input_tokens, usage.output_tokens) == (1001, 100)


@pytest.mark.parametrize("name", ["openai", "groq", "deepseek", "openrouter", "anthropic", "gemini", "bedrock"])
def test_the_fakes_refuse_what_litellm_sends_unaided(serve, name):
    from copilot.model.library import litellm

    fake = serve(name)
    call = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    messages = [*MESSAGES, {"role": "assistant", "tool_calls": [call]}]
    with pytest.raises(litellm.BadRequestError):
        list(litellm.completion(fake.kind.model, messages, tools=TOOLS, api_base=fake.url, stream=True))
    assert fake.faults.pop()
    fake.faults.clear()


@pytest.mark.parametrize("name", ["gemini", "groq", "mistral", "xai"])
def test_an_effort_becomes_the_nearest_that_the_service_has(serve, name):
    streamed(model_of(fake := serve(name), reasoning_effort="max"))
    assert '"high"' in json.dumps(fake.requests[0].body)


def test_the_highest_effort_does_not_turn_ollamas_thinking_off(serve):
    streamed(model_of(fake := serve("ollama"), reasoning_effort="max"))
    assert fake.requests[0].body["think"]


@pytest.mark.parametrize(("effort", "limit"), [(None, 32_000), ("max", 64_000)])
def test_claudes_output_limit(serve, effort, limit):
    streamed(model_of(fake := serve("anthropic"), reasoning_effort=effort))
    assert fake.requests[0].body["max_tokens"] == limit
