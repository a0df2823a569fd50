"""The choice of a model, `doctor` and `models`."""

import json

import pytest

from copilot import config
from copilot.model.choose import choose
from copilot.model.services import DEFAULTS
from tests.services.fake import Fake
from tests.wires import Call, Reply

NO_KEYS = dict.fromkeys(DEFAULTS)


def test_a_key_comes_first():
    assert choose(config.Settings()).model == DEFAULTS["ANTHROPIC_API_KEY"]


def test_ollama_comes_next_with_a_model_that_calls_tools(project):
    ollama = project.serve()
    ollama.ollama_models = {"embedder": ["embedding"], "coder:7b": ["completion", "tools"]}
    run = project.run("ask", "go", env=NO_KEYS | {"OLLAMA_HOST": ollama.url.removeprefix("http://")})
    assert run.out == "done\n"
    assert ollama.requests[0].body["model"] == "coder:7b"
    assert "coder:7b" in run.err


def test_with_nothing_set_up_and_no_terminal_the_ways_are_listed(project):
    run = project.run("ask", "go", env=NO_KEYS | {"OLLAMA_HOST": project.serve().url})
    assert run.code == 2
    assert "--model local" in run.err
    assert "ANTHROPIC_API_KEY" in run.err


@pytest.mark.parametrize(
    ("model", "code", "cure"),
    [("gpt-nine-thousand-x", 2, "openai/NAME"), ("groq/any", 1, "GROQ_API_KEY"), ("local/no.gguf", 2, "GGUF")],
)
def test_a_model_that_cannot_work_says_why(project, model, code, cure):
    run = project.run("ask", "-m", model, "go")
    assert run.code == code
    assert cure in run.err


def test_doctor_tries_a_real_call(project):
    good = project.run("doctor", *project.serve([Reply(calls=[Call("read_file", {"path": "hello.txt"})])]).flags())
    assert good.code == 0
    assert "works" in good.out
    assert "--model" in good.out
    assert project.run("doctor", *project.serve().flags()).code == 1


def test_ollamas_cloud_models_are_not_picked(project, monkeypatch):
    project.opened.append(ollama := Fake("ollama"))
    ollama.pages["/api/tags"] = {"models": [{"name": "big", "remote_host": "https://cloud.test"}, {"name": "small"}]}
    ollama.pages["/api/show"] = {"capabilities": ["tools"]}
    for variable in DEFAULTS:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    assert choose(config.Settings()).model == "ollama_chat/small"


def test_doctor_names_headers_and_keys_without_their_values(project):
    env = {"COPILOT_HEADERS": '{ X-Team = "abc" }', "COPILOT_API_KEY_ENV": "PASS", "PASS": "made-up-pass"}
    run = project.run("doctor", *project.serve().flags(), env=env)
    assert "X-Team (values not shown)" in run.out
    assert "key        PASS" in run.out
    assert "made-up-pass" not in run.out


def test_models_lists_what_the_keys_and_ollama_reach(project):
    ollama = project.serve()
    ollama.ollama_models = {"embedder": ["embedding"], "coder:7b": ["completion", "tools"]}
    lines = project.run("models", env={"OLLAMA_HOST": ollama.url}).out.splitlines()
    rows = {name: cells for name, *cells in map(str.split, lines[1:])}
    assert {name.partition("/")[0] for name in rows} == {"anthropic", "openai", "gemini", "ollama_chat"}
    assert rows["anthropic/claude-sonnet-5-5"] == ["1,000,000", "2.00", "10.00"]
    assert "ollama_chat/embedder" not in rows


def test_models_asks_a_gateway_and_narrows_by_words(project):
    project.opened.append(gateway := Fake("vllm"))
    gateway.pages["/models"] = {"data": [{"id": "Team-Coder", "max_model_len": 9000}, {"id": "team-writer"}]}
    run = project.run("models", "--api-base", gateway.url, "coder", "team", env={"OLLAMA_HOST": gateway.url})
    assert run.out.split()[6:] == ["openai/Team-Coder", "9,000", "?", "?"]


def test_models_with_nothing_set_up_says_what_to_do(project):
    run = project.run("models", env=NO_KEYS | {"OLLAMA_HOST": project.serve().url})
    assert run.code == 1
    assert "Set a key" in run.err


@pytest.fixture
def log(project, tmp_path):
    script = [Reply("key secret-openai-key, team-token", status=500, headers={"Retry-After": "0"})]
    script += [Reply(calls=[Call("list_dir")]), Reply("forty-two")]
    env = {"COPILOT_HEADERS": '{ X-Team = "team-token" }'}
    project.ask(script, "--log", str(tmp_path / "log"), prompt="six times seven", env=env)
    return tmp_path / "log"


def test_the_log_has_each_message_once_with_replies_and_errors(log):
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert log.read_text().count("six times seven") == 1
    assert {"request", "sent", "host_error", "error"} < {record["type"] for record in records}
    assert records[-1]["text"] == "forty-two"


def test_the_log_is_private_and_has_no_key_or_header(log):
    assert log.stat().st_mode & 0o777 == 0o600
    assert "secret-openai-key" not in log.read_text()
    assert "team-token" not in log.read_text()


def test_a_log_that_cannot_be_written_is_a_usage_error(project):
    run = project.ask([], "--log", "no/such/folder")
    assert (run.code, run.requests) == (2, [])
