"""The choice of a model, `doctor` and `models`."""

import pytest

from copilot import config
from copilot.model.choose import DEFAULTS, choose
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
