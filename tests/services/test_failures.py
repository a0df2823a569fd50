"""Each failure, in the words of the service that makes it, gets its true kind, cause and cure."""

import pytest

from copilot.events import Text
from copilot.model.protocol import ErrorKind, ModelError, Request
from tests.services.conftest import MESSAGES, Impatient, model_of, streamed
from tests.services.fake import KEY, KINDS
from tests.wires import Call, Reply

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
WITH_IMAGE = [MESSAGES[0], {"role": "user", "content": [IMAGE, {"type": "text", "text": "Look."}]}]


def refusal(status, message, **fields):
    return Reply(status=status, error={"error": {"message": message, **fields}})


def gemini_limit(quota, delay="4s"):
    violation = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]}
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}
    return refusal(429, "You exceeded your current quota.", code=429, details=[violation, retry])


def failure(fake, messages=MESSAGES, **flags):
    with pytest.raises(ModelError) as caught:
        streamed(model_of(fake, **flags), messages)
    return caught.value


@pytest.mark.parametrize(
    ("name", "reply", "words"),
    [
        ("anthropic", refusal(401, "invalid x-api-key"), "Check ANTHROPIC_API_KEY"),
        ("anthropic", refusal(400, "Your credit balance is too low to access the API."), "is spent"),
        ("openai", refusal(429, "You exceeded your current quota.", code="insufficient_quota"), "is spent"),
        ("gemini", refusal(400, "API key not valid. Please pass a valid API key."), "Check GEMINI_API_KEY"),
        ("gemini", gemini_limit("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "is spent"),
        ("gemini", refusal(429, "Quota exceeded for metric: requests, limit: 0. Please retry in 9s."), "is spent"),
        ("groq", refusal(429, "Rate limit reached on tokens per day (TPD). Please try again in 7m4s."), "is spent"),
        ("openrouter", refusal(402, "This request requires more credits."), "is spent"),
        ("xai", refusal(403, "Your team has reached its monthly spending limit."), "is spent"),
        ("azure-chat", refusal(401, "Access denied due to invalid subscription key."), "Check AZURE_OPENAI_API_KEY"),
        ("bedrock", Reply(status=403, error={"message": "The security token is expired"}), "your AWS credentials"),
        ("vertex", refusal(403, "Permission denied on resource project."), "your Google credentials"),
        ("ollama", Reply(status=404, error={"error": "model 'coder' not found"}), "ollama pull coder"),
        ("ollama", Reply(status=400, error={"error": "coder does not support tools"}), "copilot models"),
        ("lm_studio", Reply(status=400, error={"error": "No models loaded."}), "request: No models loaded."),
        ("vllm", refusal(400, "[{'msg': 'Field required', 'input': 'invalid api key'}]"), "request: Field required."),
        (
            "openrouter",
            refusal(400, "Provider returned error", metadata={"raw": '{"error": {"message": "The true cause."}}'}),
            "request: The true cause.",
        ),
        ("llama.cpp", Reply(end_after=0, headers={"Content-Type": "text/html"}), "answers with a web page"),
        ("anthropic", Reply("I", finish="refusal"), "content filter"),
        ("gemini", Reply("I", finish="SAFETY"), "content filter"),
        ("openai", Reply("I", finish="content_filter"), "content filter"),
    ],
)
def test_a_lasting_failure_is_not_retried(serve, name, reply, words):
    fake = serve(name, lambda _: reply)
    error = failure(fake)
    assert words in str(error)
    assert error.kind is ErrorKind.FATAL
    assert len(fake.requests) == 1


@pytest.mark.parametrize(
    ("name", "reply", "kind"),
    [
        ("anthropic", refusal(400, "prompt is too long: 1000137 tokens > 1000000 maximum"), "overflow"),
        ("anthropic", refusal(413, "Request exceeds the maximum allowed number of bytes."), "too_large"),
        ("anthropic", refusal(400, "messages.0.content.0.image.source.base64: image exceeds 5 MB"), "image_refused"),
        ("openai", refusal(429, "Request too large for gpt on tokens per min (TPM): Limit 30000."), "too_large"),
        (
            "openai",
            Reply(error={"type": "error", "error": {"code": "context_length_exceeded", "message": "Too much input."}}),
            "overflow",
        ),
        ("gemini", refusal(400, "The input token count exceeds the maximum number of tokens allowed."), "overflow"),
        ("bedrock", Reply(status=400, error={"message": "Input is too long for requested model."}), "overflow"),
        ("deepseek", refusal(400, "unknown variant `image_url`, expected `text`"), "image_refused"),
        ("openrouter", refusal(404, "No endpoints found that support image input"), "image_refused"),
        ("openrouter", refusal(404, "No endpoints found that support the provided 'tool_choice'."), "cannot_force"),
        ("llama.cpp", refusal(500, "image input is not supported - hint: provide the mmproj"), "image_refused"),
        ("llama.cpp", refusal(400, "request (70000 tokens) exceeds the available context size"), "overflow"),
        ("vllm", refusal(400, "This model's maximum context length is 8192 tokens."), "overflow"),
        ("vllm", refusal(413, "Request Entity Too Large"), "too_large"),
    ],
)
def test_a_refusal_that_the_conversation_can_mend_has_its_kind(serve, name, reply, kind):
    assert failure(serve(name, lambda _: reply), WITH_IMAGE).kind == kind


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("anthropic", Reply("half", error={"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}})),
        ("anthropic", Reply("half", finish="schema_enforcement_failed")),
        ("anthropic", refusal(529, "Overloaded")),
        ("gemini", Reply("half", finish="MALFORMED_FUNCTION_CALL")),
        ("gemini", Reply("half", [Call("look")], finish="UNEXPECTED_TOOL_CALL")),
        ("groq", refusal(400, "Failed to call a function.", code="tool_use_failed")),
        (
            "vertex",
            refusal(429, "Quota exceeded for aiplatform.googleapis.com/online_prediction_requests_per_base_model"),
        ),
        ("mistral", Reply("half", finish="error")),
        ("deepseek", Reply("half", finish="insufficient_system_resource")),
        ("azure-chat", Reply("half", finish="a_reason_from_next_year")),
        ("bedrock", Reply("half", finish="malformed_tool_use")),
        ("bedrock", Reply(status=429, error={"message": "Too many tokens, please wait before trying again."})),
        ("ollama", Reply("half", error={"error": "error parsing tool call: raw='invalid api key'"})),
        ("ollama", Reply("half", error={"error": "the model runner has stopped"})),
        ("lm_studio", Reply("half", error={"error": "Model unloaded."})),
        *((name, Reply("half of a reply " * 9, end_after=4)) for name in KINDS),
    ],
)
def test_a_reply_that_the_service_gave_up_on_is_retried(serve, name, reply):
    result = streamed(model_of(serve(name, [reply])))
    assert result.reply.text == "done"
    assert "Retry 1 of 4" in result.retries


@pytest.mark.parametrize(
    ("name", "reply", "seconds"),
    [
        ("gemini", gemini_limit("GenerateRequestsPerMinutePerProjectPerModel", "17s"), 17),
        ("groq", refusal(429, "Rate limit reached on tokens per minute. Please try again in 850ms."), 0.85),
        ("groq", refusal(429, "Rate limit reached. Please try again in 2m3.5s."), 60),
        ("azure-chat", refusal(429, "You have exceeded the token rate limit. Please retry after 26 seconds."), 26),
        ("openai", Reply("Slow down.", status=429, headers={"retry-after-ms": "1500"}), 1.5),
        ("anthropic", Reply("Slow down.", status=429, headers={"Retry-After": "9"}), 9),
        (
            "openai",
            Reply(error={"type": "error", "error": {"code": "rate_limit_exceeded", "message": "Try again in 11.5s."}}),
            11.5,
        ),
    ],
)
def test_a_wait_that_an_error_names_is_honoured(serve, name, reply, seconds):
    streamed(model_of(serve(name, [reply])), cancel=(cancel := Impatient()))
    assert cancel.waits == [pytest.approx(seconds)]


@pytest.mark.parametrize(
    ("name", "variables", "cure"),
    [
        ("bedrock", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "AWS_PROFILE"),
        ("vertex", ["GOOGLE_APPLICATION_CREDENTIALS"], "gcloud auth"),
        ("azure-chat", ["AZURE_OPENAI_API_KEY"], "AZURE_API_KEY"),
    ],
)
def test_a_cloud_without_credentials_says_how_to_sign_in(serve, monkeypatch, name, variables, cure):
    fake = serve(name)
    for variable in variables:
        monkeypatch.delenv(variable)
    error = failure(fake)
    assert cure in str(error)
    assert "Gave up" not in str(error)


@pytest.mark.parametrize("name", ["anthropic", "openai", "gemini", "groq", "azure-chat", "bedrock", "ollama", "vllm"])
def test_leaving_a_reply_closes_the_services_stream(serve, name):
    fake = serve(name, [Reply("A long reply. " * 9, hang_after=5)])
    stream = model_of(fake).stream(Request(MESSAGES, []), Impatient())
    next(event for event in stream if isinstance(event, Text))
    stream.close()
    assert fake.client_left.wait(20)


def test_the_fifth_failure_is_the_last(serve):
    fake = serve("vllm", lambda _: refusal(503, "Busy"))
    assert "Gave up after 4 retries" in str(failure(fake))
    assert len(fake.requests) == 5


def test_an_error_that_echoes_keys_and_headers_shows_none(serve):
    fake = serve("xai", [refusal(401, f"Bad key {KEY}, with team-token-1234")])
    said = str(failure(fake, headers={"X-Team": "Token team-token-1234"}))
    assert "Bad key [hidden], with [hidden]" in said


def test_a_mistyped_name_gets_a_suggestion(serve):
    fake = serve("xai", [refusal(404, "No such model.")])
    assert "Did you mean xai/grok-4.7?" in str(failure(fake, model="xai/grock-4.7"))


def test_a_reply_without_end_is_cut_off(serve, monkeypatch):
    monkeypatch.setattr("copilot.model.streaming.MAX_REPLY_CHARS", 1000)
    reply = streamed(model_of(serve("vllm", [Reply("la " * 9000)]))).reply
    assert reply.truncated
    assert len(reply.text) < 1100


@pytest.mark.parametrize("name", ["vllm", "llama.cpp", "azure-chat"])
def test_a_whole_stream_needs_no_finish_reason(serve, name):
    assert streamed(model_of(serve(name, [Reply("Whole.", finish="")]))).reply.text == "Whole."


@pytest.mark.parametrize("name", ["anthropic", "openai", "gemini", "bedrock", "ollama", "groq", "azure-chat"])
def test_the_output_limit_is_told(serve, name):
    assert streamed(model_of(serve(name, [Reply("cut sh", truncated=True)]))).reply.truncated
