import os
import re
import signal
from pathlib import Path

import pytest

from copilot.model.host import environment, registry
from tests.conftest import until
from tests.wires import Reply


@pytest.fixture
def alone(project, home, monkeypatch):
    """A project with no host yet."""
    runtime = home / os.urandom(2).hex()
    runtime.mkdir()
    project.env["XDG_RUNTIME_DIR"] = str(runtime)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    yield project
    project.run("host", "stop")
    assert not registry.running()
    assert not list(runtime.rglob("*.sock"))


def test_many_callers_from_cold_start_one_host_whatever_else_differs(alone):
    provider = alone.serve(lambda request: Reply(request.body["messages"][-1]["content"][-2:]))
    numbers = range(10, 22)
    callers = [
        alone.start("ask", *provider.flags(), str(n), env={"JOB": str(n), "CI_JOB_TOKEN": str(n)}) for n in numbers
    ]
    assert [int(caller.communicate()[0]) for caller in callers] == list(numbers)
    assert len(registry.running()) == 1
    assert str(registry.running()[0].pid) in alone.run("host", "status").out


def test_each_caller_uses_its_own_proxy(alone):
    direct, proxy = alone.serve(lambda _: Reply("direct")), alone.serve(lambda _: Reply("proxied"))
    answers = [alone.run("ask", *direct.flags(), "go", env=env).out for env in ({"HTTP_PROXY": proxy.url}, {})]
    assert answers == ["proxied\n", "direct\n"]


def test_a_host_killed_in_mid_stream_is_replaced(alone):
    provider = alone.serve([Reply("the first try " * 9, hang_after=3), Reply("whole")])
    caller = alone.start("ask", "--events", *provider.flags(), "go")
    caller.stdout.readline()
    os.kill(registry.running()[0].pid, signal.SIGKILL)
    rest = caller.stdout.read()
    assert b'"retry"' in rest
    assert b'"answer": "whole"' in rest
    assert caller.wait() == 0


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
@pytest.mark.parametrize("events", [0, 3])
def test_a_killed_caller_closes_the_providers_stream(project, wire, events):
    provider = project.serve([Reply("words " * 99, hang_after=events)])
    caller = project.start("ask", *provider.flags(wire), "go")
    until(lambda: provider.requests)
    caller.kill()
    assert provider.client_left.wait(20)


def test_an_outdated_host_leaves(alone):
    alone.ask([])
    (old,) = registry.running()
    installation, _, environment_part = old.socket.name.split("-")
    registry.retire_others(old.socket.with_name(f"{installation}-newer-{environment_part}"))
    until(lambda: not registry.running())
    assert alone.ask([]).out == "done\n"


def test_an_unusable_home_and_runtime_folder_still_give_an_answer(project, tmp_path):
    (tmp_path / "file").touch()
    broken = str(tmp_path / "file" / ("long" * 40))
    env = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"), broken)
    run = project.ask([], env=env)
    assert "Stopped host" in project.run("host", "stop", env=env).out
    assert (run.code, run.out) == (0, "done\n")
    assert "could not be saved" in run.err


def test_without_a_host_the_same_code_runs_in_process(alone):
    assert alone.ask([], env={"COPILOT_HOST": "off"}).out == "done\n"
    assert not registry.running()


@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "azure", "bedrock", "gemini", "groq", "ollama", "openrouter", "vertex_ai"]
)
def test_the_host_gets_every_variable_that_litellm_reads_for_a_provider(provider, monkeypatch):
    from importlib.util import find_spec

    folder = Path(find_spec("litellm").origin).parent / "llms" / provider
    sources = [*folder.glob("*.py"), *folder.glob("chat/*.py")]
    pattern = r'(?:getenv|environ\.get|get_secret\w*)\(\s*"([A-Z0-9_]+)"'
    names = {name for source in sources for name in re.findall(pattern, source.read_text())}
    for name in names:
        monkeypatch.setenv(name, "set")
    assert names
    assert names <= set(environment.for_host(f"{provider}/model"))
