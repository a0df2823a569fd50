"""A real Ollama and a real llama.cpp server, for those who opt in. With `ollama` and `llama-server` on PATH:

TEST_GGUF=SmolLM3-3B-Q4_0.gguf unshare -rn sh -c 'ip link set lo up && pytest -n0 tests/test_real_servers.py'

The file is the one that `--model local` converts. Ollama reports home, so it runs only where there is no network.
conda-forge has both. Give each a prefix of its own, or Ollama loads llama.cpp's libraries and crashes.
"""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from urllib.request import urlopen

import pytest

from tests.conftest import until

WEIGHTS = os.path.abspath(os.environ["TEST_GGUF"]) if os.environ.get("TEST_GGUF") else None
NO_KEYS = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"))
WINDOW = 8192
THREADS = max((os.cpu_count() or 1) // 2, 1)  # with one for each core, they starve each other on a busy machine
# Ollama does not read a GGUF file's Jinja template. This is the same one in Go's notation.
OLLAMA_TEMPLATE = """<|im_start|>system
## Metadata

Reasoning Mode: /no_think

## Custom Instructions

{{ .System }}

{{ if .Tools }}### Tools

You may call one or more functions to assist with the user query.
You are provided with function signatures within <tools></tools> XML tags:

<tools>
{{ range .Tools }}{{ json .Function }}
{{ end }}</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>

{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
<think>

</think>
"""

pytestmark = pytest.mark.skipif(not WEIGHTS, reason="set TEST_GGUF to SmolLM3's file")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def answers(url):
    with contextlib.suppress(OSError), urlopen(url, timeout=5):
        return True
    return False


@contextlib.contextmanager
def serving(program, *arguments, env, ready_at):
    path = shutil.which(program) or pytest.skip(f"{program} is not on PATH")
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([path, *arguments], env=env, start_new_session=True, **quiet) as server:
        try:
            until(lambda: answers(ready_at), 120)
            yield path
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def ollama():
    """The variables that lead to it. No model is named, so it has to be detected."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("Ollama runs only in a network namespace with nothing but loopback")
    address = free_address()
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
        with serving("ollama", "serve", env=env, ready_at=f"http://{address}/api/tags") as program:
            for name, template in (("smollm3", OLLAMA_TEMPLATE), ("newer-without-tools", "{{ .Prompt }}")):
                with open(modelfile := f"{home}/Modelfile", "w") as file:
                    file.write(f'FROM {WEIGHTS}\nTEMPLATE """{template}"""\n')
                    file.write(f"PARAMETER temperature 0\nPARAMETER num_thread {THREADS}\n")
                subprocess.run([program, "create", name, "-f", modelfile], env=env, check=True, capture_output=True)
            yield NO_KEYS | {"OLLAMA_HOST": address}


@pytest.fixture(scope="module")
def llama_cpp():
    host, port = (address := free_address()).split(":")
    arguments = ("-m", WEIGHTS, "--host", host, "--port", port, "-c", str(WINDOW), "-np", "1", "--jinja", "--temp", "0")
    with serving("llama-server", *arguments, "-t", str(THREADS), env={}, ready_at=f"http://{address}/health"):
        yield NO_KEYS | {"COPILOT_MODEL": "openai/any-name", "COPILOT_API_BASE": f"http://{address}/v1"}


def test_doctor_detects_ollamas_model_that_calls_tools(project, ollama):
    report = project.run("doctor", env=ollama)
    assert "ollama_chat/smollm3:latest (Ollama runs at" in report.out
    assert "tool call  works" in report.out, report.err


def test_doctor_learns_the_window_from_llama_cpp(project, llama_cpp):
    report = project.run("doctor", env=llama_cpp)
    assert f"{WINDOW:,} tokens" in report.out
    assert "tool call  works" in report.out, report.err


@pytest.mark.parametrize("server", ["ollama", "llama_cpp"])
def test_a_turn_with_a_tool_call(project, request, server):
    # The first request names no file of a dependency, so the model has to call the tool.
    project.write({".gitignore": "vendor/\n", "vendor/zebra7351.txt": ""})
    arguments = ("--events", "--read-only", "--max-steps", "3")
    prompt = "Call list_dir with the path vendor, then tell me the name of the file in it."
    out, _ = project.start("ask", *arguments, prompt, env=request.getfixturevalue(server)).communicate(timeout=900)
    events = [json.loads(line) for line in out.splitlines()]
    assert any("7351" in event["content"] for event in events if event["type"] == "tool_result"), out
    assert "7351" in events[-1]["answer"], out
