"""A request goes only where the user meant, with only that service's key. These tests send nothing elsewhere."""

import pytest

from copilot import config
from copilot.cancel import CancelToken
from copilot.errors import ExitCode, UsageError
from copilot.model.choose import choose, switched
from copilot.model.protocol import ModelError
from copilot.model.target import Target
from tests.services.conftest import model_of, streamed
from tests.services.fake import KEY
from tests.wires import Reply

VENDOR_KEY = "sk-proj-" + "a1" * 30
GATEWAY = {"model": "openai/a", "api_base": "http://gateway.test", "api_key_env": "PASS", "headers": {"X": "y"}}


def route(model, api_base=None, **fields):
    from copilot.model.route import route_to

    return route_to(Target(model, api_base, **fields))


def test_openais_own_endpoint_gets_the_responses_api():
    assert route("openai/gpt-6.2-sol").model == "openai/responses/gpt-6.2-sol"


def test_a_gateway_gets_chat_completions():
    assert route("openai/gpt-6.2-sol", "http://gateway.test").model == "openai/gpt-6.2-sol"


@pytest.mark.parametrize("model", ["hosted_vllm/coder", "azure/team", "litellm_proxy/coder", "openai_like/coder"])
def test_a_server_with_no_address_is_a_usage_error(model):
    with pytest.raises(ModelError, match="--api-base") as caught:
        route(model)
    assert caught.value.exit_code == ExitCode.USAGE


def test_lm_studio_has_its_own_default_address():
    assert route("lm_studio/coder").endpoint.base == "http://127.0.0.1:1234/v1"


@pytest.mark.parametrize(
    "model", ["lm_studio/a", "hosted_vllm/a", "cerebras/a", "together_ai/a", "gmi/a", "azure_ai/a"]
)
def test_no_other_service_gets_openais_key(serve, model):
    streamed(model_of(fake := serve("vllm"), model=model))
    assert "secret-openai-key" not in str(fake.requests[0].headers)


def test_a_vendors_key_stays_away_from_another_endpoint(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", VENDOR_KEY)
    fake = serve("llama.cpp", [Reply("Who are you?", status=401)])
    with pytest.raises(ModelError, match=r"OPENAI_API_KEY was not sent.*api_key_env"):
        streamed(model_of(fake))
    assert VENDOR_KEY not in str(fake.requests[0].headers)


@pytest.mark.parametrize(
    ("api_base", "api_key_env", "is_sent"),
    [
        ("http://gateway.test", "OPENAI_API_KEY", True),
        ("https://eu.api.openai.com/v1", None, True),
        ("https://api.openai.com.gateway.test/v1", None, False),
        ("http://api.openai.com/v1", None, False),
    ],
)
def test_where_a_vendors_key_may_go(monkeypatch, api_base, api_key_env, is_sent):
    monkeypatch.setenv("OPENAI_API_KEY", VENDOR_KEY)
    assert (route("openai/a", api_base, api_key_env=api_key_env).endpoint.key == VENDOR_KEY) is is_sent


@pytest.mark.parametrize(("api_base", "is_sent"), [("https://openrouter.ai/api/v1", True), ("https://api.x.ai", False)])
def test_a_key_in_openais_variable_may_go_to_the_vendor_that_issued_it(monkeypatch, api_base, is_sent):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-or-v1-made-up")
    assert route("openai/a", api_base).endpoint.has_key is is_sent


@pytest.mark.parametrize("name", ["anthropic", "openai", "gemini", "xai", "azure-chat", "bedrock", "ollama", "vllm"])
def test_headers_are_sent(serve, name):
    streamed(model_of(fake := serve(name), headers={"X-Team": "search"}))
    assert fake.requests[0].headers["x-team"] == "search"


def test_an_unset_api_key_env_is_named():
    with pytest.raises(ModelError, match="api_key_env names PASS"):
        route("openai/a", "http://gateway.test", api_key_env="PASS")


def test_a_key_that_was_put_in_api_key_env_is_not_shown():
    with pytest.raises(ModelError, match=r"names \[hidden\]"):
        route("groq/a", api_key_env="gsk_madeUp123")


@pytest.mark.parametrize("vendor_key", ["", "sk-ant-made-up"])
def test_the_variables_of_anthropics_own_tools(serve, monkeypatch, vendor_key):
    fake = serve("anthropic")
    fake.kind = fake.kind._replace(credential=("authorization", "Bearer gateway-token"))
    given = {"BASE_URL": fake.url, "AUTH_TOKEN": "gateway-token", "API_KEY": vendor_key, "CUSTOM_HEADERS": "X-Team: a"}
    for name, value in given.items():
        monkeypatch.setenv(f"ANTHROPIC_{name}", value)
    streamed(model_of(fake, api_base=None))
    assert fake.requests[0].headers["x-team"] == "a"
    assert "sk-ant" not in str(fake.requests[0].headers)


@pytest.mark.parametrize(
    ("model", "variable", "path"),
    [
        ("openai/a", "OPENAI_BASE_URL", ""),
        ("gemini/a", "GOOGLE_GEMINI_BASE_URL", "/v1beta"),
        ("groq/a", "GROQ_BASE_URL", "/openai/v1"),
        ("azure/a", "AZURE_OPENAI_ENDPOINT", ""),
    ],
)
def test_a_vendors_variable_for_the_endpoint(monkeypatch, model, variable, path):
    monkeypatch.setenv(variable, "http://gateway.test/")
    assert route(model).endpoint.base == f"http://gateway.test{path}"


def test_a_key_with_a_newline_round_it_works(serve, monkeypatch):
    fake = serve("xai")
    monkeypatch.setenv("XAI_API_KEY", f" {KEY}\r\n")
    assert streamed(model_of(fake)).reply.text == "done"


def test_a_device_login_is_left_to_the_user():
    with pytest.raises(ModelError, match=r"sign in once\. Run: "):
        route("github_copilot/gpt-5")


@pytest.mark.parametrize("typo", ["clade-sonnet-5-5", "antropic/claude-sonnet-5-5"])
def test_an_unknown_name_gets_a_suggestion(typo):
    with pytest.raises(ModelError, match=r"Did you mean anthropic/claude-sonnet-5-5\?"):
        route(typo)


@pytest.mark.parametrize(
    ("name", "api_base", "kept"),
    [
        ("openai/b", None, True),
        ("openai/b", "http://gateway.test", True),
        ("openai/b", "http://other.test", False),
        ("gpt-4o", None, True),
        ("anthropic/b", None, False),
        ("claude-sonnet-4-6", None, False),
    ],
)
def test_what_was_set_for_an_endpoint_stays_with_it(name, api_base, kept):
    settings = switched(config.load(GATEWAY), name, api_base)
    expected = ("http://gateway.test", "PASS", {"X": "y"}) if kept else (api_base, None, {})
    assert (settings.api_base, settings.api_key_env, settings.headers) == expected


def test_a_switch_checks_its_endpoint():
    with pytest.raises(UsageError, match="http:// or https://"):
        switched(config.load({}), "openai/a", "gateway.test")


def test_a_key_for_a_gateway_goes_to_no_model_that_was_merely_found():
    with pytest.raises(UsageError, match="no model is named"):
        choose(config.load({"api_key_env": "PASS"}))


OLLAMA = {"model_info": {"general.architecture": "llama", "llama.context_length": 8192}, "capabilities": ["tools"]}


@pytest.mark.parametrize(
    ("name", "model", "path", "page"),
    [
        ("vllm", "hosted_vllm/a", "/models", {"data": [{"id": "b"}, {"id": "a", "max_model_len": 8192}]}),
        ("vllm", "openai/a", "/models", {"data": [{"id": "x.gguf", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]}),
        (
            "lm_studio",
            "lm_studio/a",
            "/api/v0/models",
            {"data": [{"id": "a", "max_context_length": 131_072, "loaded_context_length": 8192}]},
        ),
        ("openrouter", "openrouter/new/a", "/models", {"data": [{"id": "new/a", "context_length": 8192}]}),
        ("groq", "groq/a", "/models", {"data": [{"id": "a", "context_window": 8192}]}),
        ("anthropic", "anthropic/a", "/v1/models", {"data": [{"id": "a", "max_input_tokens": 8192}]}),
        ("gemini", "gemini/a", "/models", {"models": [{"name": "models/a", "inputTokenLimit": 8192}]}),
        ("ollama", "ollama/a", "/api/show", OLLAMA),
    ],
)
def test_the_window_comes_from_the_service(serve, name, model, path, page):
    fake = serve(name)
    fake.pages[path] = page
    assert model_of(fake, model=model).fetch_traits(CancelToken()).window == 8192


@pytest.mark.parametrize("page", [["a"], {"data": "a"}, {"data": [{"id": "coder", "max_model_len": "many"}]}])
def test_a_list_that_makes_no_sense_is_passed_over(serve, page):
    fake = serve("vllm")
    fake.pages["/models"] = page
    assert model_of(fake).fetch_traits(CancelToken()).window == 128_000


def test_ollama_is_asked_for_no_more_than_the_model_takes(serve):
    fake = serve("ollama")
    fake.pages["/api/show"] = OLLAMA
    streamed(model_of(fake, context_window=100_000))
    assert fake.requests[0].body["options"]["num_ctx"] == 8192


def test_prices_come_from_the_service(serve):
    fake = serve("llama.cpp")
    fake.pages["/models"] = {"data": [{"id": "coder", "pricing": {"prompt": "0", "completion": "0.001"}}]}
    assert streamed(model_of(fake)).reply.usage.cost_usd == pytest.approx(0.007)


@pytest.mark.parametrize(("api_base", "headers"), [(None, {"OpenAI-Project": "proj_1"}), ("http://gateway.test", {})])
def test_openais_project_is_told_to_openai_alone(monkeypatch, api_base, headers):
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_1")
    assert route("openai/a", api_base).endpoint.headers == headers


def test_anthropics_token_chooses_claude(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token")
    assert choose(config.Settings()).why == "ANTHROPIC_AUTH_TOKEN is set"
