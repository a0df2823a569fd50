"""What is stored, and a history that stays valid whatever happens to it."""

import contextlib
import hashlib
import json
import random
import shutil
import sys
from pathlib import Path

import pytest

from copilot.agent import sessions
from copilot.agent.history import History
from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.sessions import Session
from copilot.config import Settings
from copilot.context.prompt import Prompt
from copilot.conversation import Conversation, Setup
from copilot.errors import UsageError
from copilot.events import Decision, Verdict
from copilot.folders import project_key, project_state
from copilot.frontends.setup import open_model
from copilot.masking.masker import Masker
from tests.conftest import turn, until
from tests.wires import Call, Reply, check_openai_history

NAMED = {"model": "the test"}
SAMPLES = Path(__file__).parent / "samples"


def install(project, kind, sample):
    (folder := project_state(project.root, kind)).mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(SAMPLES / sample, folder))


def test_a_session_of_format_1_opens_whole(project):
    install(project, "sessions", "session-1.jsonl")
    assert project.run("sessions").out.split()[::3] == ["session-1", "Raise"]
    request = project.ask([], "--resume", "session-1", wire="anthropic").requests[0]
    kept = (
        "they set the port",
        "LIMIT = 3",
        "Raise the limit",
        "Call one of",
        "c2ln",
        "Edited a.py",
        "image/png",
        "Raised.",
    )
    assert [text for text in kept if text not in request] == []
    assert "before the summary" not in request


def test_an_undo_record_of_format_1_restores(project):
    install(project, "undo", "undo-1.jsonl")
    project.write({"a.py": "LIMIT = 4\n", "new/b": "b\n"})
    for name in project.files():
        (project.root / name).chmod(0o644)
    assert project.run("undo").code == 0
    assert project.files() == {"a.py": b"LIMIT = 3\r\n"}
    assert not (project.root / "new").exists()


def test_a_session_cut_at_any_byte_gives_a_valid_request(project):
    path = install(project, "sessions", "session-1.jsonl")
    data = path.read_bytes()
    for size in range(0, len(data), 7):
        path.write_bytes(data[:size])
        session, messages, _ = sessions.resume(project.root, "session-1")
        History(session, Masker(), messages).add(UserMessage("next"))
        session.close()
        session, messages, _ = sessions.resume(project.root, "session-1")
        session.close()
        wire = History(session, Masker(), messages).wire("system", "another model")
        check_openai_history(wire)
        assert "next" in str(wire[-1])


@pytest.mark.parametrize("seed", range(3))
def test_an_interrupt_at_any_event_leaves_a_valid_history(project, seed):
    rng = random.Random(seed)
    project.write({"a.txt": "words\n" * 500})

    def script(_):
        create = Call("apply_patch", {"path": f"{rng.random()}", "old_text": "", "new_text": "x"})
        calls = rng.choices([Call("read_file", {"path": "a.txt"}), Call("grep", "{"), create], k=rng.randint(0, 3))
        return Reply(rng.choice(["", "words"]), calls, thoughts=["hm"], truncated=rng.random() < 0.1, piece=99)

    def ask(_, cancel):
        if rng.random() < 0.3:
            cancel.cancel()
        return Decision(Verdict.APPROVED if rng.random() < 0.7 else Verdict.DECLINED)

    provider = project.serve(script)
    settings = Settings("openai/fake", provider.url, max_steps=3, check="false", context_window=5000, origins=NAMED)
    setup = Setup(project.root, settings, ask, open_model)
    conversation = Conversation(setup)
    for stop_after in rng.sample(range(30), 30):
        conversation.begin()
        with contextlib.closing(conversation.send(Prompt("go"))) as events:
            list(zip(range(stop_after), events, strict=False))
            if rng.random() < 0.5:
                conversation.cancel()
                list(events)
        if conversation.is_saved and rng.random() < 0.4:  # as after a kill
            conversation.close()
            conversation = Conversation(setup, conversation.session_id)
    assert len(provider.requests) > 20
    assert not provider.faults


def test_a_second_run_on_an_open_session_goes_on_in_a_copy(project):
    first = project.ask([], "--json", prompt="the start").json["session"]
    busy = project.serve([Reply("x", hang_after=1)])
    project.start("ask", "-c", *busy.flags(), "one branch")
    until(lambda: busy.requests)
    second = project.ask([], "--resume", first, "--json", prompt="another branch").json["session"]
    assert second != first
    assert "the start" in project.ask([], "--resume", second).requests[0]
    assert "another branch" not in project.ask([], "--resume", first).requests[0]


def long_history(project):
    history = History(Session(project.root), Masker())
    for n in range(200):
        history.add(UserMessage(f"question {n} " * 50))
        history.add(AssistantMessage(f"answer {n} " * 50))
    history.session.close()


@pytest.mark.parametrize("window", ["4000", "900000"])
def test_a_history_many_times_too_large_is_summarised(project, window):
    def script(request):
        if request.size > 16_000:
            return Reply("prompt is too long", status=400)
        return Reply("done" if "tools" in request.body else "the gist")

    long_history(project)
    project.write({"AGENTS.md": "House rule."})
    run = project.ask(script, "-c", "--context-window", window, prompt="The latest request.")
    assert run.out == "done\n"
    assert "Compacted" in run.err
    assert all(text in run.requests[-1] for text in ("The latest request.", "House rule."))
    assert project.ask([], "-c").requests[0].size < 17_000


def test_compaction_cannot_loop(project):
    long_history(project)
    run = project.ask(lambda _: Reply("prompt is too long", status=400), "-c")
    assert run.code in (1, 2)
    assert len(run.requests) <= 16


def test_one_round_larger_than_the_window_is_cut(project):
    project.write({f"{n}.txt": "some words\n" * 500 for n in range(20)})
    run = project.ask(
        [Reply(calls=[Call("read_file", {"path": f"{n}.txt"}) for n in range(20)])], "--context-window", "8000"
    )
    assert run.code == 0
    assert run.requests[1].size < 32_000
    assert len(run.requests[1].results) == 20


@pytest.mark.parametrize(
    "record",
    [
        {"message": 7},
        {"message": {"role": "robot", "content": "x"}},
        {"message": {"role": "user", "content": ["x"]}},
        {"message": {"role": "user", "content": "x", "images": [1]}},
        {"message": {"role": "tool", "content": "x"}},
        {"message": {"role": "assistant", "content": "", "calls": [{"id": "1", "name": "grep", "arguments": "{"}]}},
    ],
)
def test_a_damaged_message_is_skipped_with_a_remark(project, record):
    path = install(project, "sessions", "session-1.jsonl")
    path.write_text(path.read_text() + json.dumps(record) + "\n")
    conversation = project.converse(provider := project.serve(), session="session-1")
    assert "1 damaged message" in conversation.take_remarks()[0]
    turn(conversation)
    assert "Raised." in provider.requests[0]


def test_a_session_is_named_by_any_unique_start_of_its_id(project):
    for name in ("abc", "abd"):
        install(project, "sessions", "session-1.jsonl").rename(
            project_state(project.root, "sessions") / f"{name}1.jsonl"
        )
    assert sessions.named(project.root, "abd") == "abd1"
    with pytest.raises(UsageError, match="2 sessions"):
        sessions.named(project.root, "ab")


def test_a_script_does_not_displace_the_interactive_session(project):
    session = Session(project.root, interactive=True)
    session.append(UserMessage("mine"))
    session.close()
    scripted = project.ask([], "--json").json["session"]
    assert sessions.latest(project.root, interactive=True) == session.id
    assert sessions.latest(project.root, interactive=False) == scripted


def test_a_failed_save_is_told_and_displaces_nothing(project):
    saved = project.ask([], "--json").json["session"]
    command = f"ulimit -f 0; copilot ask -q --json {' '.join(project.serve().flags())} go"
    run = project.run("-c", command, program=["sh"])
    assert "could not be saved" in run.err
    assert (run.json["session"], sessions.latest(project.root, interactive=False)) == (None, saved)


def test_a_title_is_what_the_user_typed_and_the_file_is_private(project):
    project.write({"a.txt": "attached"})
    project.ask([], "-f", "a.txt", prompt="write the message", stdin=b"piped")
    assert project.run("sessions").out.endswith("  write the message\n")
    (file,) = project_state(project.root, "sessions").iterdir()
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("missing", [(), ("_sha2", "_sha256")])
def test_a_projects_folder_has_one_name_on_every_python(monkeypatch, missing):
    for name in missing:
        monkeypatch.setitem(sys.modules, name, None)
    assert project_key(Path("/home/me/shop")) == hashlib.sha256(b"/home/me/shop").hexdigest()[:16]
