"""How to set up and invoke each peer for one prompt: (home, base_url, model, prompt) -> (argv, env).

Each writes its settings under the scratch `home`, and gets an environment with none of the caller's keys.
"""

import json
import os
from pathlib import Path

from benchmarks.process import clean_environment

WINDOW = 16384
MAX_REPLY_TOKENS = 2048
KEY = "unused"  # peers insist on one; the endpoints they are given here don't

Invocation = tuple[list[str], dict[str, str]]


def pi(home: Path, base_url: str, model: str, prompt: str, window: int = WINDOW) -> Invocation:
    models = [{"id": model, "contextWindow": window, "maxTokens": MAX_REPLY_TOKENS}]
    provider = {"baseUrl": base_url, "api": "openai-completions", "apiKey": KEY, "models": models}
    _write(home / ".pi/agent/models.json", json.dumps({"providers": {"bench": provider}}))
    # The default reserve is the whole of a small window, which would make pi compact after every reply.
    compaction = {"reserveTokens": MAX_REPLY_TOKENS, "keepRecentTokens": window // 2}
    _write(home / ".pi/agent/settings.json", json.dumps({"compaction": compaction}))
    argv = ["pi", "--provider", "bench", "--model", model, "-p", prompt]
    return argv, clean_environment(home) | {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


def aider(home: Path, base_url: str, model: str, prompt: str) -> Invocation:
    name = f"openai/{model}"
    limits = {"max_input_tokens": WINDOW, "max_output_tokens": MAX_REPLY_TOKENS, "max_tokens": MAX_REPLY_TOKENS}
    metadata = {name: limits | {"litellm_provider": "openai", "mode": "chat"}}
    _write(home / ".aider.model.metadata.json", json.dumps(metadata))
    argv = ["aider", "--no-analytics", "--no-check-update", "--no-show-release-notes", "--yes-always"]
    argv += ["--no-gitignore", "--no-auto-commits"]  # or it would change a file in every task, and pay for a message
    argv += ["--model", name, "--message", prompt]
    settings = {"OPENAI_API_BASE": base_url, "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    return argv, clean_environment(home) | settings


def codex(home: Path, base_url: str, model: str, prompt: str) -> Invocation:
    """Needs an endpoint that speaks the Responses API."""
    settings = [
        f'model = "{model}"',
        'model_provider = "bench"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "[model_providers.bench]",
        'name = "bench"',
        f'base_url = "{base_url}"',
        'env_key = "BENCH_KEY"',
        'wire_api = "responses"',
    ]
    _write(home / ".codex/config.toml", "\n".join(settings))
    return ["codex", "exec", prompt], clean_environment(home) | {"BENCH_KEY": KEY}


def search_path(prefix: Path) -> str:
    """A PATH for the peers that npm installed in `prefix`: codex's native binary, not its launcher; pi and its node."""
    modules = prefix.resolve() / "node_modules"
    folders = [*modules.glob("@openai/codex-*/vendor/*/bin"), modules / ".bin"]
    return os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")
