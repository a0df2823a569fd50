"""Through real litellm, in each provider's format."""

import json
import socket

import pytest
from openai.types.chat import ChatCompletionChunk

from tests import wires
from tests.provider import MODELS
from tests.wires import SIGNATURE, Call, Reply

every_wire = pytest.mark.parametrize("wire", MODELS)


def reads(*paths):
    return [Call("read_file", {"path": path}) for path in paths]


def test_the_fake_openai_stream_fits_the_official_types():
    *events, _ = wires.openai(Reply("text", reads("a")), 9)
    chunks = [ChatCompletionChunk.model_validate_json(event.removeprefix("data: ")) for event in events]
    assert chunks[-1].usage.prompt_tokens == 9


@every_wire
def test_parallel_calls_each_get_their_result(project, wire):
    project.write({"a.txt": "alpha\n", "b.txt": "beta\n"})
    calls = [*reads("a.txt", "b.txt"), Call("list_dir")]
    run = project.ask([Reply("Looking.", calls), Reply("Both read.")], "--events", wire=wire)
    events = [json.loads(line) for line in run.out.splitlines()]
    results = [event for event in events if event["type"] == "tool_result"]
    assert [result["content"] for result in results] == ["1\talpha", "1\tbeta", "./: a.txt b.txt"]
    assert len({result["id"] for result in results}) == 3
    assert "alpha" in run.requests[1]
    assert "beta" in run.requests[1]
    assert (events[-1]["answer"], events[-1]["steps"]) == ("Both read.", 2)


def test_calls_that_share_an_index_stay_apart(project):
    project.write({"a.txt": "alpha\n", "b.txt": "beta\n"})
    assert project.ask([Reply(calls=reads("a.txt", "b.txt"), one_index=True)]).requests[1].results == [
        "1\talpha",
        "1\tbeta",
    ]


@every_wire
def test_a_stream_that_closes_cleanly_but_early_is_retried(project, wire):
    run = project.ask([Reply("half of a reply " * 20, end_after=4), Reply("whole")], wire=wire)
    assert (run.code, run.out) == (0, "whole\n")
    assert "Retry 1" in run.err


@every_wire
def test_the_output_limit_is_exit_3(project, wire):
    run = project.ask([Reply("cut sh", truncated=True)], wire=wire)
    assert (run.code, run.out) == (3, "cut sh\n")


@pytest.mark.parametrize("wire", ["openai", "anthropic", "gemini"])
def test_cached_tokens_are_counted_once(project, wire):
    run = project.ask([Reply("hi", cached=300)], "--json", wire=wire)
    usage = run.json["usage"]
    assert (usage["input_tokens"], usage["cached_tokens"]) == (run.requests[0].size // 4, 300)
    assert usage["cost_usd"] is None if wire == "openai" else usage["cost_usd"] > 0


def test_thinking_blocks_go_back_one_by_one(project):
    run = project.ask(
        [Reply(calls=[Call("list_dir")], thoughts=["first " * 9, "redacted", "", "last"])], wire="anthropic"
    )
    assert run.requests[1].body["messages"][1]["content"][:-1] == [
        {"type": "thinking", "thinking": "first " * 9, "signature": f"{SIGNATURE}0"},
        {"type": "redacted_thinking", "data": "b3BhcXVl"},
        {"type": "thinking", "thinking": "", "signature": f"{SIGNATURE}2"},
        {"type": "thinking", "thinking": "last", "signature": f"{SIGNATURE}3"},
    ]


def test_a_gemini_signature_goes_back_to_gemini_alone(project):
    run = project.ask([Reply(calls=reads("a", "b"), thoughts=["pondering"])], "--events", wire="gemini")
    calls = [
        part for part in run.requests[1].body["contents"][1]["parts"] if {"function_call", "functionCall"} & set(part)
    ]
    assert calls[0]["thoughtSignature"] == SIGNATURE
    assert SIGNATURE not in run.out
    assert SIGNATURE in project.ask([], "-c", wire="gemini").requests[0]
    for wire in ("openai", "anthropic", "ollama"):
        request = project.ask([], "-c", wire=wire).requests[0]
        assert SIGNATURE not in request
        assert "pondering" not in request


def test_claude_with_thinking_is_asked_in_words_and_keeps_its_output_limit(project):
    script = [Reply("No need."), Reply(calls=[Call("grep", {"pattern": "x"})])]
    run = project.ask(script, "--reasoning-effort", "low", "--tool-choice", "grep", wire="anthropic")
    first = run.requests[0]
    assert "tool_choice" not in first.body
    assert "Call the grep tool" in first
    assert first.body["max_tokens"] == 32_000
    assert (run.code, run.out, len(run.requests)) == (0, "done\n", 3)
    assert project.ask(lambda _: Reply("No."), "--tool-choice", "any", wire="ollama").code == 1


def test_a_server_that_refuses_forcing_is_asked_in_words(project):
    script = [Reply("tool_choice is not supported", status=400), Reply(calls=[Call("list_dir")])]
    run = project.ask(script, "--tool-choice", "any")
    assert run.code == 0
    assert "tool_choice" not in run.requests[1].body


def test_ollama_gets_a_constant_window(project):
    run = project.ask([Reply(calls=[Call("list_dir")])], wire="ollama")
    assert [request.body["options"]["num_ctx"] for request in run.requests] == [32_768, 32_768]


@pytest.mark.parametrize(
    ("status", "said", "cure"),
    [
        (401, "bad key secret-openai-key", "OPENAI_API_KEY"),
        (404, "no such model", "--model"),
        (429, "You exceeded your current quota", "quota"),
        (400, "unknown parameter", "unknown parameter"),
    ],
)
def test_lasting_failures_are_not_retried(project, status, said, cure):
    run = project.ask(lambda _: Reply(said, status=status))
    assert (run.code, run.out, len(run.requests)) == (1, "", 1)
    assert cure in run.err
    assert "secret-openai" not in run.err
    assert run.err.count("\n") == 1


@every_wire
def test_a_rate_limit_is_retried_when_told(project, wire):
    run = project.ask([Reply("slow down", status=429, headers={"Retry-After": "0"})], wire=wire)
    assert run.out == "done\n"
    assert "in 0 s" in run.err


@every_wire
def test_nothing_listening_fails_at_once(project, wire):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = project.run(
            "ask", "-m", MODELS[wire][0], "--api-base", f"http://127.0.0.1:{unused.getsockname()[1]}", "go"
        )
    assert run.code == 1
    assert "Cannot connect" in run.err
    assert "Retry" not in run.err


def test_a_silent_endpoint_times_out(project):
    run = project.ask([Reply("never ends", hang_after=2)], env={"COPILOT_TIMEOUT": "1"})
    assert (run.code, len(run.requests)) == (1, 1)
    assert "timeout" in run.err


def test_a_repetitive_reply_is_no_error(project):
    assert project.ask([Reply("0, 0, " * 300 + "0", piece=6)]).out == "0, 0, " * 300 + "0\n"
