"""What gateways and users' own servers do that no vendor does."""

import contextlib

import pytest

from copilot.cancel import CancelToken
from copilot.model.protocol import ModelError
from tests.services.conftest import MESSAGES, model_of, streamed
from tests.services.fake import KINDS
from tests.wires import Reply

LONE_END = "Hm.\n</think>\n\nYes."


def redirect(location, status=307):
    return Reply(status=status, headers={"Location": location})


@pytest.mark.parametrize("name", KINDS)
def test_a_redirect_to_another_server_is_told_and_not_followed(serve, name):
    elsewhere = serve("vllm")
    fake = serve(name, lambda _: redirect(f"{elsewhere.url}/chat/completions?token=secret"))
    with pytest.raises(ModelError, match=f"redirects to {elsewhere.url}/chat/completions, "):
        streamed(model_of(fake))
    assert elsewhere.connections == 0
    assert len(fake.requests) == 1


def test_a_redirect_within_the_server_is_followed(serve):
    assert streamed(model_of(serve("vllm", [redirect("/v2/chat/completions")]))).reply.text == "done"


def test_a_redirect_to_a_page_to_sign_in_is_told(serve):
    with pytest.raises(ModelError, match=r"redirects to .*/login, "):
        streamed(model_of(serve("vllm", [redirect("/login", 302)])))


def test_a_download_in_the_same_process_still_follows_redirects(serve):
    import httpx

    store = serve("vllm")
    hub = serve("vllm", [Reply("first"), redirect(f"{store.url}/chat/completions")])
    streamed(model_of(hub))
    httpx.post(f"{hub.url}/chat/completions", json=hub.requests[0].body, follow_redirects=True)
    assert len(store.requests) == 1


@pytest.mark.parametrize("name", ["llama.cpp", "vllm", "openai", "groq", "openrouter", "ollama"])
@pytest.mark.parametrize("header", ["Authorization", "authorization"])
def test_the_users_own_authorization_header_is_the_one_sent(serve, name, header):
    fake = serve(name)
    fake.kind = fake.kind._replace(credential=None)
    streamed(model_of(fake, headers={header: "Basic bWU6cHc="}))
    assert fake.requests[0].headers["authorization"] == "Basic bWU6cHc="


def test_hanging_up_after_a_whole_reply_loses_nothing(serve, monkeypatch):
    from tests.provider import Handler

    def start(self, status, headers, usual=Handler.start):
        self.close_connection = True
        usual(self, status, headers | {"Content-Length": headers["Content-Length"] + 1})

    monkeypatch.setattr(Handler, "start", start)
    assert streamed(model_of(serve("llama.cpp", [Reply("Whole.")]))).reply.text == "Whole."


def test_a_gateway_that_never_lists_its_models_is_waited_for_once(serve, monkeypatch):
    def hang(handler):
        with contextlib.suppress(ConnectionError):
            handler.rfile.read(1)

    monkeypatch.setattr("copilot.model.listings.GATEWAY_PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr("copilot.model.listings._kept", {})
    fake = serve("llama.cpp")
    fake.pages["/models"] = hang
    assert [streamed(model_of(fake)).reply.text for _ in range(2)] == ["done", "done"]
    assert len(fake.pages_asked) <= 1


def test_a_list_without_end_is_passed_over(serve, monkeypatch):
    monkeypatch.setattr("copilot.model.listings._MAX_PAGE_BYTES", 50)
    assert model_of(serve("llama.cpp")).fetch_traits(CancelToken()).window == 128_000


@pytest.mark.parametrize(
    "odd", [{"pricing": [1]}, {"meta": "a"}, {"capabilities": {"thinking": True}}, {"max_model_len": 1}]
)
def test_an_odd_field_in_a_list_spoils_no_other(serve, odd):
    fake = serve("llama.cpp")
    fake.pages["/models"] = {"data": [{"id": "coder", "context_length": 8192} | odd]}
    assert model_of(fake).fetch_traits(CancelToken()).window == 8192


def test_a_price_for_a_million_tokens_is_not_taken_for_that_of_one(serve):
    fake = serve("llama.cpp")
    fake.pages["/models"] = {"data": [{"id": "coder", "pricing": {"prompt": 0.3, "completion": 0.9}}]}
    assert streamed(model_of(fake)).reply.usage.cost_usd is None


def test_text_before_a_lone_closing_tag_is_no_part_of_the_answer(serve):
    assert streamed(model_of(serve("vllm", [Reply(LONE_END)]))).reply.text == "Yes."


@pytest.mark.parametrize("answer", [LONE_END, "<think> opens it."])
def test_an_answer_about_think_tags_is_kept_whole(serve, answer):
    messages = [MESSAGES[0], {"role": "user", "content": "What does strip() do with <think>?"}]
    assert streamed(model_of(serve("vllm", [Reply(answer)])), messages).reply.text == answer


def test_llama_cpp_is_held_to_one_forced_call(serve):
    streamed(model_of(fake := serve("llama.cpp")), tool_choice="look")
    assert fake.requests[0].body["parallel_tool_calls"] is False
