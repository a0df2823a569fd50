import base64
import contextlib
import dataclasses
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from copilot.cancel import CancelToken
from copilot.errors import Interrupted
from copilot.model.host import connection, environment, imports, registry
from copilot.model.host.connection import Connection
from copilot.model.protocol import ModelError
from copilot.model.target import Target
from copilot.system import daemons
from copilot.system.locks import locked
from tests.conftest import until
from tests.provider import Handler, Server
from tests.wires import Call, Reply

# What a provider does, without litellm's second of importing: a host with these actions starts at once.
QUICK_PROVIDER = """
import asyncio, os, subprocess, sys, time, types

async def tell(target, send, expression):
    send({"type": "told", "value": eval(expression), "pid": os.getpid()})

async def tell_later(target, send, expression, when):
    open(when + ".waiting", "w").close()
    while not os.access(when, os.F_OK):
        await asyncio.sleep(0.01)
    await tell(target, send, expression)

sys.modules["copilot.model.provider"] = types.SimpleNamespace(ACTIONS={"tell": tell, "tell_later": tell_later})
"""


@pytest.fixture
def alone(project, home, monkeypatch):
    """A project with no host yet."""
    runtime = Path(tempfile.mkdtemp(prefix="", dir=home))
    project.env["XDG_RUNTIME_DIR"] = str(runtime)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    yield project
    registry.stop(registry.running())
    assert not list(runtime.rglob("*.sock"))


@pytest.fixture
def quick(alone, tmp_path, monkeypatch):
    """Hosts get the provider above. Returns a function that sets constants of their `server.py`."""
    (startup := tmp_path / "startup").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(startup))

    def configure(code="", **constants):
        # The host's module runs as `__main__`, and calls `gc.disable` once its constants are defined.
        setter = f"import gc\ngc.disable = lambda: vars(sys.modules['__main__']).update({constants!r})\n"
        (startup / "sitecustomize.py").write_text(QUICK_PROVIDER + setter + code)

    configure()
    return configure


def caller(env=None, **options):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        return Connection(Target("openai/fake"), **options)


def tell(line, expression="0", cancel=None, **later):
    arguments = {"expression": expression} | {name: str(value) for name, value in later.items()}
    events = line.exchange("tell_later" if later else "tell", arguments, cancel or CancelToken())
    with contextlib.closing(events):
        return next(events)


@contextlib.contextmanager
def waiting_call(line, expression, folder):
    """A call that is under way until the block ends."""
    with ThreadPoolExecutor() as pool:
        future = pool.submit(tell, line, expression, when=folder / "go")
        try:
            until((folder / "go.waiting").exists)
            yield future
        finally:
            (folder / "go").touch()


def pids():
    return [host.pid for host in registry.running()]


# Whose variables and files a call uses


def test_a_variable_that_is_read_is_the_callers_own_whatever_its_name(quick):
    values = [tell(caller({"ODD_NAME": value}), "os.environ['ODD_NAME']")["value"] for value in "abab"]
    assert values == list("abab")


def test_callers_who_differ_in_a_variable_that_is_read_keep_a_host_each(quick):
    hosts = [tell(caller({"ODD_NAME": value}), "os.getenv('ODD_NAME')")["pid"] for value in "abab"]
    assert hosts[:2] == hosts[2:]


def test_a_variable_of_the_starter_is_not_lent_to_a_caller_without_it(quick):
    tell(caller({"ODD_NAME": "the starter's"}))
    assert tell(caller(), "os.getenv('ODD_NAME')")["value"] is None


def test_a_call_that_has_begun_its_log_still_gets_its_own_variable(quick):
    tell(caller({"ODD_NAME": "the starter's"}))
    arguments = {"expression": "send({'type': 'sent'}) or os.environ['ODD_NAME']"}
    events = caller({"ODD_NAME": "mine"}).exchange("tell", arguments, CancelToken())
    assert next(event["value"] for event in events if event["type"] == "told") == "mine"


def test_a_call_under_way_does_not_get_a_value_that_another_call_put_in_a_cache(quick, tmp_path):
    cached = "vars(sys).get('cached') or vars(sys).setdefault('cached', os.environ['ODD_NAME'])"
    tell(first := caller({"ODD_NAME": "first"}))
    with waiting_call(caller({"ODD_NAME": "second"}), cached, tmp_path) as second:
        tell(first, cached)
    assert second.result()["value"] == "second"


def test_variables_that_nothing_reads_cost_no_other_host(quick):
    hosts = {tell(caller({"JOB": str(n), "JOB_TOKEN": str(n)}), "len(os.environ.copy())")["pid"] for n in range(3)}
    assert len(hosts) == 1


HELPER = "subprocess.getoutput('echo $VAULT_PROFILE')"


def test_a_credential_helper_gets_the_callers_variables(quick):
    assert [tell(caller({"VAULT_PROFILE": value}), HELPER)["value"] for value in "ab"] == ["a", "b"]


def test_shell_noise_costs_no_other_host_even_with_a_credential_helper(quick):
    noise = ("PWD", "SHLVL", "TERM", "PARALLEL_SEQ")
    assert len({tell(caller(dict.fromkeys(noise, value)), HELPER)["pid"] for value in "ab"}) == 1


def test_a_named_variable_reaches_the_host_though_it_looks_like_noise(quick):
    lines = [caller({"TERM_KEY": value}, variables=["TERM_KEY"]) for value in "ab"]
    assert [tell(line, "os.environ['TERM_KEY']")["value"] for line in lines] == ["a", "b"]


def test_a_relative_path_means_the_callers_file(quick, tmp_path, monkeypatch):
    (tmp_path / "key.json").write_text("mine")
    monkeypatch.chdir(tmp_path)
    line = caller({"GOOGLE_APPLICATION_CREDENTIALS": "key.json"})
    assert tell(line, "open(os.environ['GOOGLE_APPLICATION_CREDENTIALS']).read()")["value"] == "mine"


def test_a_projects_file_does_not_turn_a_switch_into_a_path(tmp_path, monkeypatch):
    (tmp_path / "true").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSL_VERIFY", "true")
    assert environment.for_host(Target("openai/fake"))["SSL_VERIFY"] == "true"


def test_a_projects_folder_does_not_turn_a_profile_into_a_path(tmp_path, monkeypatch):
    (tmp_path / "dev").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_PROFILE", "dev")
    assert environment.for_host(Target("openai/fake"))["AWS_PROFILE"] == "dev"


def read_once(file):
    content = f"os.path.isfile({str(file)!r}) and open({str(file)!r}).read()"
    return f"sys.cached if hasattr(sys, 'cached') else vars(sys).setdefault('cached', {content})"


@pytest.mark.parametrize("existed", [True, False])
def test_a_credential_file_is_used_as_it_is_now(quick, tmp_path, existed):
    file, line = tmp_path / "credentials", caller()
    if existed:
        file.write_text("old")
    tell(line, read_once(file))
    file.write_text("the new one")
    assert tell(line, read_once(file))["value"] == "the new one"


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="only Linux has this folder")
def test_so_is_one_that_is_kept_in_memory(quick):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        tell(caller(), read_once(file.name))
        Path(file.name).write_text("the new one")
        assert tell(caller(), read_once(file.name))["value"] == "the new one"


def test_a_folder_whose_entries_change_costs_no_other_host(quick, tmp_path):
    first = tell(caller(), f"os.path.exists({str(tmp_path)!r})")
    (tmp_path / "new").touch()
    assert tell(caller())["pid"] == first["pid"]


def test_a_rewritten_file_does_not_end_calls_under_way(quick, tmp_path):
    (file := tmp_path / "credentials").write_text("old")
    first = tell(caller(), read_once(file))
    with waiting_call(caller(), "0", tmp_path) as under_way:
        file.write_text("the new one")
        assert tell(caller(), read_once(file))["value"] == "the new one"
    assert under_way.result()["pid"] == first["pid"]


class Refusing(Handler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.signature = self.headers["Authorization"]
        self.send_json(403, {"message": "no"})


def test_a_rewritten_aws_credentials_file_signs_the_next_request(alone, tmp_path):
    alone.opened.append(bedrock := Server(Refusing))
    (file := tmp_path / ".aws/credentials").parent.mkdir()
    env = {"HOME": str(tmp_path), "AWS_REGION_NAME": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    for key in ("MADEUPOLDKEY", "MADEUPNEWKEY"):
        file.write_text(f"[default]\naws_access_key_id = {key}\naws_secret_access_key = made-up\n")
        alone.run("ask", "-m", "bedrock/anthropic.claude-sonnet-4-6", "--api-base", bedrock.url, "go", env=env)
    assert "MADEUPNEWKEY" in bedrock.signature


class Google(Refusing):
    """Its access token is the name of the account that asked for it."""

    def do_POST(self):
        if self.path != "/token":
            return super().do_POST()
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        claims = json.loads(base64.urlsafe_b64decode(form["assertion"][0].split(".")[1] + "=="))
        return self.send_json(200, {"access_token": claims["iss"], "expires_in": 3600})


def test_a_rewritten_gcloud_file_signs_the_next_request(alone, tmp_path):
    alone.opened.append(google := Server(Google))
    (file := tmp_path / ".config/gcloud/application_default_credentials.json").parent.mkdir(parents=True)
    key = rsa.generate_private_key(65537, 2048).private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    account = {"type": "service_account", "project_id": "made-up", "private_key": key.decode()}
    env = {"HOME": str(tmp_path), "NO_GCE_CHECK": "true", "VERTEXAI_PROJECT": "made-up", "VERTEXAI_LOCATION": "global"}
    env["HTTPS_PROXY"] = google.url  # nothing may leave this machine
    for name in ("old@example.com", "new@example.com"):
        file.write_text(json.dumps(account | {"client_email": name, "token_uri": f"{google.url}/token"}))
        alone.run("ask", "-m", "vertex_ai/gemini-2.5-flash", "--api-base", google.url, "go", env=env)
    assert google.signature == "Bearer new@example.com"


def test_many_callers_from_cold_start_one_host_whatever_else_differs(alone):
    provider = alone.serve(lambda request: Reply(request.body["messages"][-1]["content"][-2:]))
    numbers = range(10, 18)
    varying = [{"CI_JOB_TOKEN": str(n), "PATH": f"/venv-{n}/bin:{alone.env['PATH']}"} for n in numbers]
    callers = [alone.start("ask", *provider.flags(), env["CI_JOB_TOKEN"], env=env) for env in varying]
    assert [int(process.communicate()[0]) for process in callers] == list(numbers)
    (pid,) = pids()
    assert str(pid) in alone.run("host", "status").out


def test_the_proxy_is_used_but_not_for_loopback(alone):
    direct, proxy = alone.serve(lambda _: Reply("direct")), alone.serve(lambda _: Reply("proxied"))
    bases = (direct.url, "http://models.invalid")
    runs = [
        alone.run("ask", "-m", "openai/fake", "--api-base", at, "go", env={"HTTP_PROXY": proxy.url}) for at in bases
    ]
    assert [run.out for run in runs] == ["direct\n", "proxied\n"]


def test_nor_for_a_server_that_a_variable_names_as_servers_print_it(alone):
    direct, proxy = alone.serve([Reply("direct")]), alone.serve([Reply("proxied")])
    env = {"HTTP_PROXY": proxy.url, "OPENAI_BASE_URL": direct.url.replace("127.0.0.1", "0.0.0.0")}
    assert alone.run("ask", "-m", "openai/fake", "go", env=env).out == "direct\n"


def test_each_caller_has_its_own_proxy(quick):
    proxies = [tell(caller({"https_proxy": value}), "os.environ.copy()['https_proxy']")["value"] for value in "ab"]
    assert proxies == ["a", "b"]


def test_the_callers_own_exceptions_to_the_proxy_stay(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "inside.example")
    bypassed = environment.for_host(Target("openai/fake", "http://127.0.0.2:8000"))["no_proxy"].split(",")
    assert {"inside.example", "127.0.0.2", "localhost"} <= set(bypassed)


def test_callers_with_other_keys_share_the_embedded_model(monkeypatch):
    before = environment.for_host(Target("local"))
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert environment.for_host(Target("local")) == before


# How long a host lives


def test_beyond_four_hosts_the_least_recently_used_leave(quick):
    hosts = [tell(caller({"OPENAI_API_KEY": str(n)}))["pid"] for n in range(6)]
    until(lambda: sorted(pids()) == sorted(hosts[2:]))


def test_an_outdated_host_leaves(quick, monkeypatch):
    installation, _ = registry._installation()
    with monkeypatch.context() as patch:
        patch.setattr(registry, "_installation", lambda: (installation, "oldest"))
        tell(caller())
    current = tell(caller())["pid"]
    until(lambda: pids() == [current])


def test_a_changed_file_is_another_version_but_a_further_link_to_it_is_not(monkeypatch, tmp_path):
    (code := tmp_path / "code.py").write_text("old")
    monkeypatch.setattr(registry, "_sources", lambda *_, **__: [code])
    before = registry._installation.__wrapped__()
    CancelToken().sleep(0.02)  # a tick of the file system's clock
    os.link(code, tmp_path / "elsewhere.py")
    assert registry._installation.__wrapped__() == before
    code.write_text("new")
    assert registry._installation.__wrapped__() != before


def test_without_a_host_the_check_inherits_nothing_that_was_set_for_litellm(project):
    check, env = 'echo "[$LITELLM_MODE|$no_proxy]" > seen', {"COPILOT_HOST": "off", "no_proxy": "mine"}
    creating = Reply(calls=[Call("apply_patch", {"path": "new.txt", "old_text": "", "new_text": "x"})])
    project.ask([creating], "--yes", "--check", check, env=env)
    assert (project.root / "seen").read_text() == "[|mine]\n"


def test_a_host_leaves_after_its_idle_time(quick):
    tell(caller(idle_minutes=0.01))
    until(lambda: not pids())


def test_only_the_latest_host_outlasts_the_short_idle_time(quick):
    quick(SHORT_IDLE_SECONDS=0.2, _LATEST_CHECK_SECONDS=0.05)
    latest = [tell(caller({"OPENAI_API_KEY": key}))["pid"] for key in "ab"][-1]
    until(lambda: pids() == [latest])
    CancelToken().sleep(0.5)
    assert pids() == [latest]


def test_an_idle_host_unloads_the_embedded_model(quick, tmp_path):
    unloaded = tmp_path / "unloaded"
    spy = f"import copilot.model.local.process as local\nlocal.unload = lambda: os.mkdir({str(unloaded)!r})"
    quick(spy, SHORT_IDLE_SECONDS=0.2)
    host = tell(caller())["pid"]
    until(unloaded.exists)
    assert pids() == [host]


def test_the_host_holds_none_of_its_starters_directory(quick):
    assert tell(caller(), "os.getcwd()")["value"] == "/"


def test_the_host_is_not_held_to_its_starters_limit_of_open_files(quick):
    quick("import resource as r\nr.setrlimit(r.RLIMIT_NOFILE, (32, r.getrlimit(r.RLIMIT_NOFILE)[1]))")
    assert tell(caller(), "len([os.dup(0) for _ in range(100)])")["value"] == 100


def test_stop_ends_a_host_that_is_stopped(quick, alone):
    os.kill(pid := tell(caller())["pid"], signal.SIGSTOP)
    assert str(pid) in alone.run("host", "stop").out
    assert not pids()


def test_stop_ends_a_host_whose_starter_was_interrupted(quick, monkeypatch):
    start = daemons.start

    def interrupted(*arguments):
        start(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(daemons, "start", interrupted)
        caller().start()
    assert [tell(caller(idle_minutes=0.05))["pid"]] == pids()


# Faults


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 1.0)


@pytest.mark.parametrize("size", [1, 5_000_000])  # the larger does not fit the socket's buffer
def test_a_stopped_host_is_replaced(quick, impatient, size):
    os.kill(stopped := tell(caller())["pid"], signal.SIGSTOP)
    assert tell(caller(), "0" + " " * size)["pid"] not in (stopped, os.getpid())


def test_a_host_whose_loop_is_stuck_is_replaced(quick, impatient):
    quick(STUCK_SECONDS=0.5)
    stuck = tell(caller())["pid"]
    assert tell(caller(), f"os.getpid() == {stuck} and time.sleep(999)")["pid"] != stuck


def test_a_host_that_waits_for_a_slow_model_is_left_alone(quick, impatient, tmp_path):
    quick(_BEAT_SECONDS=0.1)
    host = tell(caller())["pid"]
    with waiting_call(caller(), "0", tmp_path) as slow:
        CancelToken().sleep(2.2)
    assert slow.result()["pid"] == host


def test_a_host_killed_in_mid_stream_is_replaced(alone):
    provider = alone.serve([Reply("the first try " * 9, hang_after=3), Reply("whole")])
    process = alone.start("ask", "--events", *provider.flags(), "go")
    process.stdout.readline()
    os.kill(pids()[0], signal.SIGKILL)
    events = [json.loads(line) for line in process.stdout]
    assert "retry" in [event["type"] for event in events]
    assert events[-1]["answer"] == "whole"


def test_a_removed_runtime_folder_is_made_again(quick):
    first = tell(line := caller())["pid"]
    subprocess.run(["rm", "-r", registry.private_folder()], check=True)
    second = tell(line)["pid"]
    os.kill(first, signal.SIGKILL)
    assert pids() == [second]


def test_a_host_whose_pid_file_was_removed_is_replaced(quick):
    """It could show no sign of life, so each request to a slow model would be given up and sent again."""
    tell(line := caller(idle_minutes=0.05))
    registry.pid_file(registry.running()[0].socket).unlink()
    assert [tell(line)["pid"]] == pids()


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
@pytest.mark.parametrize("events", [0, 3])
def test_a_killed_caller_closes_the_providers_stream(project, wire, events):
    provider = project.serve([Reply("words " * 99, hang_after=events)])
    process = project.start("ask", *provider.flags(wire), "go")
    until(lambda: provider.requests)
    process.kill()
    assert provider.client_left.wait(20)


def test_a_call_that_misses_its_cancellation_is_cancelled_again(quick, tmp_path):
    quick(f"""
async def deaf(target, send):
    send({{"type": "begun"}})
    for _ in range(2):
        try:
            await asyncio.sleep(999)
        except asyncio.CancelledError:
            pass
    os.mkdir({str(tmp_path / "ended")!r})

sys.modules["copilot.model.provider"].ACTIONS["deaf"] = deaf
""")
    with contextlib.closing(caller().exchange("deaf", {}, CancelToken())) as events:
        next(events)
    until((tmp_path / "ended").exists)


def test_an_error_of_the_host_is_told_in_words_without_keys(quick):
    with pytest.raises(ModelError, match=r"failed with KeyError: '\[hidden\]'"):
        tell(caller(), "{}[os.environ['OPENAI_API_KEY']]")


def test_a_broken_installation_is_told_in_words(quick):
    quick("del sys.modules['copilot.model.provider']\nsys.modules['litellm'] = None")
    with pytest.raises(ModelError, match=r"litellm.*Install copilot again"):
        tell(caller())


def test_with_a_log_too_the_hosts_error_is_what_is_told(quick, alone, tmp_path):
    run = alone.ask([], "--log", tmp_path / "log", env={"PYTHONPATH": os.environ["PYTHONPATH"]})
    assert "The model host failed with KeyError: 'describe'" in run.err


def test_a_model_that_cannot_get_ready_is_tried_once(project, tmp_path):
    project.ask([], "--log", log := tmp_path / "log", env={"OPENAI_API_KEY": "ключ"})
    assert [json.loads(line)["type"] for line in log.read_text().splitlines()] == ["start", "error"]


def test_the_next_turn_tries_it_again(quick, alone):
    quick("""
failures = [OSError()]

async def describe(target, send):
    if failures:
        raise failures.pop()
    send({"type": "traits", "traits": {"window": 5000}, "learned": {}, "way": {}})

sys.modules["copilot.model.provider"].ACTIONS["describe"] = describe
""")
    conversation = alone.converse(alone.serve())
    conversation.warm()
    conversation.warm()
    assert conversation.meter.window == 5000


def cancelled_soon():
    threading.Timer(0.2, (cancel := CancelToken()).cancel).start()
    return cancel


@pytest.mark.parametrize("size", [1, 5_000_000])
def test_cancelling_ends_the_wait_for_a_host_that_is_silent(quick, monkeypatch, size):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 999)
    os.kill(tell(caller())["pid"], signal.SIGSTOP)
    with pytest.raises(Interrupted):
        tell(caller(), "0" + " " * size, cancelled_soon())


def test_cancelling_ends_the_wait_for_another_caller_who_starts_the_host(quick, monkeypatch):
    monkeypatch.setattr(connection, "_START_SECONDS", 999)
    tell(caller())
    registry.stop(hosts := registry.running())
    with locked(registry.pid_file(hosts[0].socket)), pytest.raises(Interrupted):
        tell(caller(), cancel=cancelled_soon())


def test_start_does_not_fail_where_no_host_can_run(quick, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    caller().start()
    assert not pids()


def test_start_brings_up_the_host_that_is_then_used(quick):
    (line := caller()).start()
    started = pids()
    assert [tell(line)["pid"]] == started


def test_many_threads_share_one_connection(quick):
    line = caller()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda n: tell(line, str(n)), range(32)))
    assert [answer["value"] for answer in answers] == list(range(32))
    assert len(pids()) == 1


def test_an_unusable_home_and_runtime_folder_still_give_an_answer(project, tmp_path):
    (tmp_path / "file").touch()
    broken = str(tmp_path / "file" / ("long" * 40))
    env = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CONFIG_HOME"), broken)
    run = project.ask([], env=env)
    assert "Stopped host" in project.run("host", "stop", env=env).out
    assert (run.code, run.out) == (0, "done\n")


def test_without_a_host_the_same_code_runs_in_process(alone):
    assert alone.ask([], env={"COPILOT_HOST": "off"}).out == "done\n"
    assert not pids()


def test_where_hosts_die_at_once_the_same_code_runs_in_process(quick, alone):
    quick("if 'copilot.model.host.server' in sys.orig_argv: os._exit(1)\ndel sys.modules['copilot.model.provider']")
    assert alone.ask([], env={"PYTHONPATH": os.environ["PYTHONPATH"]}).out == "done\n"


def test_all_that_is_put_off_at_import_is_there_when_wanted():
    code = """
import gc, sys
from copilot.model.host import imports
imports.provider()
from pydantic import TypeAdapter
put_off = [thing for thing in gc.get_objects() if type(thing) is TypeAdapter and not thing.pydantic_complete]
assert put_off
assert all(adapter.rebuild() for adapter in put_off)
assert "openai.types.video" not in sys.modules
import openai.types
from openai.types.responses import *
assert Response.__module__ == "openai.types.responses.response"
assert openai.types.Video is openai.types.video.Video
assert openai.types.beta.Thread
assert not hasattr(openai.types, "Nothing")
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_dataclass_whose_methods_are_put_off_behaves_as_any_other():
    with imports._methods_compiled_on_first_use():
        point = dataclasses.make_dataclass("Point", ["x"], frozen=True, order=True)
    assert (repr(point(1)), len({point(1), point(1)}), point(1) < point(2)) == ("Point(x=1)", 1, True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        point(1).x = 2
