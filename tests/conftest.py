import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from copilot.cancel import CancelToken
from copilot.config import load
from copilot.context.prompt import Prompt
from copilot.conversation import Conversation, Setup
from copilot.errors import Refusal
from copilot.events import Decision, Verdict
from copilot.frontends.setup import open_model
from copilot.tools import toolbox
from copilot.tools.tool import Context
from copilot.workspace.changes.journal import Journal
from copilot.workspace.files import Workspace
from tests.provider import Provider
from tests.terminal import Terminal

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=10_000)
settings.load_profile("seeded")

BIN = Path(sys.executable).parent
COPILOT = str(BIN / "copilot")


def until(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def turn(conversation, text="go", options=None):
    """The events of one turn."""
    conversation.begin()
    return list(conversation.send(Prompt(text), options))


class Folder:
    """A project, and the tools run on it in this process."""

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def files(self):
        paths = [path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts]
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths}

    def git(self, *arguments, stdin=None):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=self.root, input=stdin, check=True, capture_output=True).stdout

    def tool(self, name, **arguments):
        """A call's result, with any patch approved."""
        workspace = Workspace(self.root)
        try:
            result = toolbox(envelope=False)[name].call(Context(workspace, CancelToken()), arguments).content
            if workspace.staged:
                Journal(self.root).write(list(workspace.staged.values()))
        except Refusal as refusal:
            return f"Error: {refusal}"
        return result


@dataclass
class Run:
    code: int
    raw: bytes
    err: str
    requests: list

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)


class Project(Folder):
    """A project, and the installed program run on it from outside."""

    def __init__(self, root, env):
        super().__init__(root)
        self.env = env
        self.opened, self.started = [], []

    def serve(self, script=()):
        self.opened.append(provider := Provider(script))
        return provider

    def start(self, *arguments, env=None, stdin=subprocess.DEVNULL, program=(COPILOT,)):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        env = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        self.started.append(
            subprocess.Popen([*program, *arguments], cwd=self.root, env=env, start_new_session=True, **pipes)
        )
        return self.started[-1]

    def run(self, *arguments, stdin=b"", **how):
        process = self.start(*arguments, stdin=subprocess.PIPE, **how)
        out, err = process.communicate(stdin, timeout=300)
        assert b"Traceback" not in err, err.decode()
        assert b"This is a bug" not in err or "program" in how, err.decode()
        return Run(process.returncode, out, err.decode(), [])

    def ask(self, script, *arguments, prompt="go", wire="openai", **how):
        provider = self.serve(script)
        run = self.run("ask", *provider.flags(wire), *arguments, prompt, **how)
        run.requests = provider.requests
        return run

    def converse(self, provider, ask=lambda *_: Decision(Verdict.DECLINED), session=None, **settings):
        """A conversation in this process."""
        _, model, _, api_base = provider.flags()
        setup = Setup(self.root, load({"model": model, "api_base": api_base} | settings), ask, open_model)
        self.opened.append(conversation := Conversation(setup, session))
        return conversation

    def terminal(self, *arguments, env=None, program=(COPILOT,), **size):
        self.opened.append(terminal := Terminal([*program, *arguments], self.root, self.env | (env or {}), **size))
        return terminal


@pytest.fixture(scope="session")
def home():
    """One for the whole run, so that the tests share a host."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children would inherit a background job's "ignore"
    path = Path(tempfile.mkdtemp(dir="/tmp"))  # short, for the socket's sake
    yield path
    subprocess.run([COPILOT, "host", "stop"], env={"HOME": path, "XDG_RUNTIME_DIR": path}, capture_output=True)
    shutil.rmtree(path)


@pytest.fixture(autouse=True)
def env(home, tmp_path, monkeypatch):
    """All that the program sees of an environment, in this process or another."""
    clean = {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(home),
        **{f"XDG_{kind.upper()}_HOME": str(tmp_path / kind) for kind in ("config", "state", "cache")},
        **{f"{name}_API_KEY": f"secret-{name.lower()}-key" for name in ("OPENAI", "ANTHROPIC", "GEMINI")},
        "GIT_CONFIG_NOSYSTEM": "1",
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
    }
    for name in [name for name in os.environ if not name.startswith("PYTEST")]:
        monkeypatch.delenv(name)
    for name, value in clean.items():
        monkeypatch.setenv(name, value)
    return clean


@pytest.fixture
def project(env, tmp_path):
    project = Project(tmp_path.resolve() / "project", env)
    yield project
    for process in project.started:
        process.kill()
        process.wait()
    for thing in project.opened:
        thing.close()
    assert not [fault for thing in project.opened for fault in getattr(thing, "faults", ())]
