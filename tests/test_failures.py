"""Whatever goes wrong, and whenever a signal comes, a run ends with a message and its exit code."""

import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys

import pytest

from copilot.events import Status, Text
from copilot.system.locks import try_lock
from copilot.system.processes import output_text
from tests.conftest import COPILOT, turn, until
from tests.editing import Editing, replace
from tests.wires import Call, Reply

CREATE = Reply(calls=[Call("apply_patch", replace("a.txt", "", "x"))])
LONG = Reply("word " * 60_000, piece=100_000)


def with_a_bug(module, name):
    """The program, with a function of its own broken."""
    breaking = f"import {module} as module; module.{name} = lambda *_, **__: 1 / 0"
    return [sys.executable, "-c", f"{breaking}; from copilot.__main__ import main; main()"]


def test_a_bug_inside_a_turn_still_gives_the_object_with_what_was_written(project):
    run = project.ask([CREATE], "--json", "-y", program=with_a_bug("copilot.agent.runner", "folder_instructions"))
    assert (run.code, run.json["status"], run.json["changed"]) == (1, "error", ["a.txt"])
    assert "ZeroDivisionError" in run.err


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("copilot.config", "load"),
        ("copilot.turn", "system_prompt"),
        ("copilot.workspace.changes.git_patch", "for_git"),
    ],
)
def test_a_bug_before_or_after_a_turn_still_gives_the_object(project, module, name):
    run = project.ask([CREATE], "--json", "--diff", program=with_a_bug(module, name))
    assert (run.code, run.json["status"]) == (1, "error")


def test_a_check_that_cannot_start_ends_the_turn_with_the_cause(project):
    editing = Editing(project.root, check="true")
    done = editing.turn([replace("a.txt", "", "x")], lambda: shutil.rmtree(project.root) or []).done
    assert (done.status, done.changed) == (Status.ERROR, ("a.txt",))
    assert "No such file" in done.error


def test_a_bug_in_a_command_does_not_end_the_repl(project):
    terminal = project.terminal(
        *project.serve().flags(), program=with_a_bug("copilot.conversation", "Conversation.undo")
    )
    terminal.enter("/undo")
    terminal.wait("ZeroDivisionError")
    terminal.enter("go")
    terminal.wait("done")


def test_a_message_is_sent_whatever_comes_of_its_mention(project):
    project.write({"src/a.txt": "x"})
    provider = project.serve()
    terminal = project.terminal(*provider.flags(), program=with_a_bug("copilot.conversation", "Conversation.look"))
    terminal.enter("see @src/ now")
    terminal.until(lambda: provider.requests)
    assert "see @src/ now" in provider.requests[0]


@pytest.mark.parametrize("flags", [[], ["--json"], ["--events"]])
def test_a_reader_that_takes_nothing_cannot_hold_off_sigterm(project, flags):
    process = project.start("ask", *flags, *project.serve([LONG]).flags(), "go")
    assert select.select([process.stdout], [], [], 60)[0]
    process.send_signal(signal.SIGTERM)
    assert process.wait(10) == 143


def test_a_signal_after_the_object_adds_no_second_one(project):
    late = "ask.ask = lambda *given, ask=ask.ask: (ask(*given), os.kill(os.getpid(), 15), time.sleep(0.1))[0]"
    code = (
        f"import os, time; from copilot.frontends.script import ask; {late}; from copilot.__main__ import main; main()"
    )
    run = project.ask([], "--json", program=[sys.executable, "-c", code])
    assert (run.code, run.json["status"]) == (0, "ok")


def test_a_pipe_that_does_not_block_gets_the_whole_answer(project):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    command = [COPILOT, "ask", "-n", *project.serve([LONG]).flags(), "go"]
    project.started.append(subprocess.Popen(command, cwd=project.root, stdout=writing))
    until(lambda: not select.select([], [writing], [], 0)[1])
    os.close(writing)
    with open(reading) as pipe:
        assert len(pipe.read()) == len(LONG.text) + 1


def test_input_that_breaks_off_is_not_taken_for_all_of_it(project):
    provider = project.serve()
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as ours:
        sender, _ = server.accept()
        sender.sendall(b"the first half")
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        sender.close()
        process = project.start("ask", *provider.flags(), "go", stdin=ours)
    assert (process.wait(60), provider.requests) == (2, [])


def test_a_reply_that_ends_as_it_is_cancelled_is_stored_once(project):
    editing = Editing(project.root)
    whole_reply = editing.model.stream

    def stream(request, cancel):
        yield Text("Finished.")
        cancel.cancel()
        return (yield from whole_reply(request, cancel))

    editing.model.stream = stream
    turn(editing.conversation)
    assert [message.content for message in editing.conversation.messages] == ["go", "Finished."]


def test_a_null_byte_does_not_cost_a_check_its_output():
    assert "expected 1" in output_text(b"got \0\nexpected 1\n")


def test_a_terminal_that_closes_ends_the_check(project):
    holding = "import fcntl, time; fcntl.flock(file := open('a.txt'), 2); open('held', 'w'); time.sleep(30)"
    terminal = project.terminal(*project.serve([CREATE]).flags(), "-y", "--check", f'python -c "{holding}"')
    terminal.enter("go")
    terminal.until((project.root / "held").exists)
    terminal.hang_up()
    with open(project.root / "a.txt") as file:
        until(lambda: try_lock(file.fileno()), 10)
