"""Settings, and the choice of a model."""

import pytest

from copilot import config
from copilot.errors import UsageError
from copilot.folders import config_dir
from copilot.model.choose import DEFAULTS, choose
from tests.wires import Call, Reply

NO_KEYS = dict.fromkeys(DEFAULTS)


def save(data):
    config_dir().mkdir(parents=True, exist_ok=True)
    (config_dir() / "config.toml").write_bytes(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_however_it_was_saved(encoding):
    save('# Größe für das Café\r\nmodel = " a/b "  \r\n max_steps = 7\r\n'.encode(encoding))
    assert config.load({})[:1] == ("a/b",)
    assert config.load({}).max_steps == 7


def test_flags_beat_variables_which_beat_the_file(monkeypatch):
    save(b'model = "file"\nmax_steps = 1\ntimeout = 1')
    for name, value in {"COPILOT_MAX_STEPS": "2", "COPILOT_TIMEOUT": "2", "COPILOT_GITHUB_TOKEN": "x"}.items():
        monkeypatch.setenv(name, value)
    settings = config.load({"timeout": 3})
    assert (settings.model, settings.max_steps, settings.timeout) == ("file", 2, 3)


@pytest.mark.parametrize(
    "line", ["modle = 1", "max_steps = true", "yes = 2", "api_base = 'x'", "max_cost = nan", "[model]"]
)
def test_a_bad_setting_is_named_with_its_file(line):
    save(line.encode())
    with pytest.raises(UsageError, match=rf"config\.toml: {line.split()[0].strip('[]')} "):
        config.load({})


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
