"""The embedded model's download, against a small fake hub, and the real model for those who opt in."""

import contextlib
import hashlib
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
import pytest

from copilot.model.local.weights import QWEN, QWEN_FILE, SMOLLM, SMOLLM_FILE
from tests.conftest import until
from tests.provider import Handler, Server

REAL_MODEL = os.environ.get("TEST_GGUF")
WEIGHTS = bytes(range(256)) * 4096
DOWNLOAD = """
from copilot.errors import CopilotError
from copilot.model.local.weights import download
try:
    print(download(lambda *_: None))
except CopilotError as error:
    raise SystemExit(error)
"""


class Hub(Handler):
    def do_HEAD(self):
        data = self.server.files.get(self.path.replace("/resolve/main", ""))
        digest = self.server.digest or hashlib.sha256(data or b"").hexdigest()
        self.start(403 if data is None else 200, {"Content-Length": len(data or b""), "X-Linked-Etag": f'"{digest}"'})

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        data = self.server.files[self.path.replace("/resolve/main", "")][start:]
        self.server.starts.append(start)
        self.start(206 if start else 200, {"Content-Length": len(data), "Connection": "close"})
        self.wfile.write(data[: self.server.cut])


@pytest.fixture
def hub(project):
    project.opened.append(hub := Server(Hub))
    hub.files, hub.starts, hub.cut, hub.digest = {f"/{QWEN}/{QWEN_FILE}": WEIGHTS}, [], None, None
    project.env["HF_ENDPOINT"] = hub.url
    return hub


def download(project, before=""):
    return project.run("-c", before + DOWNLOAD, program=[sys.executable])


def test_an_interrupted_download_goes_on_and_happens_once(project, hub):
    hub.cut = 300_000
    assert "goes on where it stopped" in download(project).err
    hub.cut = None
    with open(download(project).out.strip(), "rb") as file:
        assert file.read() == WEIGHTS
    assert download(project).code == 0
    assert hub.starts == [0, 300_000]


def test_damaged_weights_are_not_kept(project, hub):
    hub.digest = "0" * 64
    assert "damaged" in download(project).err
    hub.digest = None
    assert download(project).code == 0
    assert hub.starts == [0, 0]


def test_a_full_disk_is_told_plainly(project, hub):
    run = download(project, f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (9999, 9999))")
    assert run.code == 1
    assert "disk is too full" in run.err


def test_naming_local_is_consent_and_a_bad_file_is_a_clear_error(project, hub):
    run = project.run("ask", "-m", "local", "go")
    assert hub.starts == [0]
    assert run.code == 1
    assert "Cannot load" in run.err
    assert "small model" in run.err


def test_the_substitute_is_converted_where_the_default_is_not_served(project, hub):
    rows = np.arange(64, dtype=np.float32)[:, None].repeat(32, axis=1)
    data = (rows.view(np.uint32) >> 16).astype(np.uint16).tobytes()
    name = "model.layers.0.self_attn.q_proj.weight"
    header = json.dumps({name: {"dtype": "BF16", "shape": [64, 32], "data_offsets": [0, len(data)]}}).encode()
    sizes = ("num_hidden_layers", "max_position_embeddings", "intermediate_size", "num_key_value_heads", "eos_token_id")
    config = dict.fromkeys(sizes, 1) | {"hidden_size": 64, "num_attention_heads": 2, "vocab_size": 2, "bos_token_id": 0}
    tokenizer = {"model": {"vocab": {"a": 0}, "merges": [["a", "a"]]}}
    files = {
        "config.json": config | {"rms_norm_eps": 1e-6, "rope_theta": 1e4},
        "tokenizer.json": tokenizer | {"added_tokens": [{"id": 1, "content": "<end>", "special": True}]},
        "model.safetensors.index.json": {"weight_map": {name: "one.safetensors"}},
    }
    hub.files = {f"/{SMOLLM}/{file}": json.dumps(value).encode() for file, value in files.items()}
    hub.files[f"/{SMOLLM}/one.safetensors"] = len(header).to_bytes(8, "little") + header + data
    run = download(project)
    assert run.code == 0, run.err
    path = run.out.strip()
    (tensor,) = gguf.GGUFReader(path).tensors
    assert tensor.name == "blk.0.attn_q.weight"
    assert sorted(os.listdir(os.path.dirname(path))) == [SMOLLM_FILE, "lock"]
    assert gguf.dequantize(tensor.data, tensor.tensor_type)[:4, 0].round().tolist() == [0, 16, 1, 17]


# In llama.cpp's place: it answers with the text of its weights. For `slow`, it first waits for a file.
STAND_IN = """
import os, pathlib, time, types
from tests.provider import Provider
from tests.wires import Reply

def CommonParams():
    return types.SimpleNamespace(model=types.SimpleNamespace(), sampling=types.SimpleNamespace())

def Server(params):
    weights = pathlib.Path(params.model.path)
    text = weights.read_text()

    def reply(_):
        weights.with_suffix(".asked").touch()
        while text == "slow" and not weights.with_suffix(".go").exists():
            time.sleep(0.01)
        return Reply(text)

    return types.SimpleNamespace(listening_address=Provider(reply).url)
"""


@pytest.fixture
def stand_in(project, tmp_path):
    (tmp_path / "xllamacpp.py").write_text(STAND_IN)
    project.env |= {"PYTHONPATH": f"{tmp_path}{os.pathsep}{Path(__file__).parents[1]}", "COPILOT_ASSIST": "off"}


def test_weights_that_were_replaced_are_loaded_anew(project, stand_in):
    for text in ("old", "retrained"):
        project.write({"mine.gguf": text})
        run = project.run("ask", "-m", "local/mine.gguf", "go")
    assert run.out == "retrained\n"


def test_a_caller_with_other_weights_waits_for_the_reply_under_way(project, stand_in, tmp_path):
    project.write({"first.gguf": "slow", "second.gguf": "second"})
    first = project.start("ask", "-m", "local/first.gguf", "go")
    until((project.root / "first.asked").exists)
    second = project.start("ask", "-m", "local/second.gguf", "--log", tmp_path / "log", "go")
    until((tmp_path / "log").exists)
    with contextlib.suppress(subprocess.TimeoutExpired):
        first.wait(1)
    project.write({"first.go": ""})
    assert [process.communicate() for process in (first, second)] == [(b"slow\n", b""), (b"second\n", b"")]


@pytest.mark.skipif(not REAL_MODEL, reason="set TEST_GGUF to a model file")
def test_the_real_model_calls_a_tool_and_answers(project):
    project.write({"settings.py": "LISTEN_PORT = 7351\n"})
    arguments = ("--events", "--tool-choice", "read_file", "Which port does settings.py set?")
    events = [json.loads(line) for line in project.run("ask", "-m", f"local/{REAL_MODEL}", *arguments).out.splitlines()]
    assert "tool_result" in [event["type"] for event in events]
    assert "7351" in events[-1]["answer"]
