"""Work of litellm's that each request is spared. These count calls, since times would vary."""

import cProfile
import pstats

import pytest

from copilot.events import Text
from tests.services.conftest import MESSAGES, model_of, streamed
from tests.wires import Reply


def calls_made(fake, messages=MESSAGES):
    """How often each function is called for one request, by name."""
    import asyncio
    from concurrent.futures import Future, ThreadPoolExecutor

    from copilot.model import provider

    class SameThread(ThreadPoolExecutor):  # so that the profile sees it
        def submit(self, function, *arguments):
            (future := Future()).set_result(function(*arguments))
            return future

    async def twice():
        asyncio.get_running_loop().set_default_executor(SameThread())
        for start in (lambda: None, profile.enable):
            start()
            await provider.complete(target, lambda _: None, messages=messages, tools=[])
        profile.disable()

    profile, target = cProfile.Profile(), model_of(fake).target
    asyncio.run(twice())
    counts = {}
    for (_, _, name), (_, count, *_) in pstats.Stats(profile).stats.items():
        counts[name] = counts.get(name, 0) + count
    return counts


@pytest.mark.parametrize("name", ["llama.cpp", "anthropic", "openai"])
def test_a_reply_is_neither_built_again_nor_priced_for_a_log(serve, name):
    assert not {
        "chunk_creator",
        "stream_chunk_builder",
        "completion_cost",
        "async_success_handler",
        "token_counter",
        "_repair_surrogates",
        "remove_cache_control_flag_from_input_and_tools",
        "messages_within_cache_control_cap",
    } & set(calls_made(serve(name)))


def test_no_tokenizer_is_loaded(serve, monkeypatch):
    from copilot.model.library import litellm

    monkeypatch.delattr(litellm.main, "_load_module_encoding")
    assert streamed(model_of(serve("llama.cpp"))).reply.text == "done"


def test_a_plain_servers_history_is_not_walked(serve):
    exchange = [{"role": "assistant", "content": "And?"}, {"role": "user", "content": "More."}]
    fake = serve("llama.cpp")
    fake.kind = fake.kind._replace(rule=lambda *_: None)
    short, long = (sum(calls_made(fake, MESSAGES + exchange * count).values()) for count in (1, 2000))
    assert long < short + 2000


@pytest.mark.parametrize("name", ["llama.cpp", "anthropic", "openai", "gemini", "azure-chat"])
def test_requests_share_a_connection(serve, name):
    model = model_of(fake := serve(name))
    streamed(model)
    opened = fake.connections
    for _ in range(3):
        streamed(model)
    assert fake.connections == opened


def test_pieces_that_arrive_together_are_passed_on_together(serve):
    result = streamed(model_of(serve("vllm", [Reply("word " * 2000, piece=5)])))
    assert result.text == "word " * 2000
    assert sum(isinstance(event, Text) for event in result.events) < 200


def test_a_history_arrives_whole_however_it_differs_from_the_last(serve):
    model = model_of(fake := serve("llama.cpp"))
    reply, more, other = (
        {"role": role, "content": text} for role, text in [("assistant", "And?"), ("user", "Mère\n"), ("user", '"]}')]
    )
    histories = [
        MESSAGES,
        [*MESSAGES, reply, more],
        [*MESSAGES, reply, other],
        MESSAGES,
        MESSAGES,
        [MESSAGES[0], other],
    ]
    for history in histories:
        streamed(model, history)
    assert [request.body["messages"] for request in fake.requests] == histories


def test_a_message_is_encoded_for_the_host_only_once(monkeypatch):
    from copilot.model.host import argument_lines

    lines, encoded = argument_lines.ArgumentLines(), []
    lines.line_of({"messages": MESSAGES})
    monkeypatch.setattr(argument_lines, "_encoded", lambda value: encoded.append(value) or b"{}")
    lines.line_of({"messages": [*MESSAGES, new := {"role": "assistant", "content": "And?"}]})
    assert encoded == [{"messages": []}, new]


@pytest.mark.parametrize("name", ["llama.cpp", "ollama"])
@pytest.mark.parametrize("odd", [str(10**30), '"\\ud800"', '"\ud800"'], ids=ascii)
def test_a_call_that_a_quick_encoder_refuses_does_not_end_the_session(serve, name, odd):
    call = {"id": "call_1", "type": "function", "function": {"name": "look", "arguments": f'{{"path": {odd}}}'}}
    exchange = [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "No."},
    ]
    assert streamed(model_of(serve(name)), MESSAGES + exchange).reply.text == "done"
