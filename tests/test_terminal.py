"""`copilot ask` and its question, on a real pseudo-terminal."""

import re
import shlex
import signal

import pytest

from tests.conftest import COPILOT
from tests.wires import Call, Reply


def edit(new="changed", path="a.txt"):
    return Call("apply_patch", {"path": path, "old_text": "original", "new_text": new})


@pytest.fixture(autouse=True)
def files(project):
    project.write({"a.txt": "original\n", "b.txt": "original\n"})


@pytest.mark.parametrize(("keys", "code"), [("YES\r", 0), ("y please\r", 4), ("y\x04", 4), ("\x04", 4), ("\x03", 130)])
def test_only_yes_then_enter_approves(project, keys, code):
    terminal = project.terminal("ask", *project.serve([Reply(calls=[edit("a\u202eb\rc")])]).flags(), "go")
    terminal.send("y\r")
    terminal.wait("[y/N]")
    assert "a\\u202eb" in terminal.text
    terminal.send(keys)
    assert terminal.exit_code() == code
    assert (project.files()["a.txt"] == b"original\n") == bool(code)


def test_parallel_runs_ask_one_at_a_time(project):
    providers = [project.serve([Reply(calls=[edit(path=name)])]) for name in ("a.txt", "b.txt")]
    lines = "\n".join(shlex.join([*provider.flags(), "go"]) for provider in providers)
    terminal = project.terminal("-c", f"echo '{lines}' | xargs -P 2 -L 1 {COPILOT} ask -nq | cat", program=["sh"])
    terminal.until(lambda: all(provider.requests for provider in providers) and "[y/N]" in terminal.text)
    (first,) = re.findall(r"Apply to (\S+)\?", terminal.text)
    terminal.send("y\r")
    terminal.wait("[y/N]", 2)
    terminal.send("n\r")
    terminal.exit_code()
    assert [name for name, data in project.files().items() if data == b"changed\n"] == [first]


LINES = "".join(f"line {number}\n" for number in range(40))


def asking(project, *calls, **how):
    provider = project.serve([Reply(calls=list(calls))])
    return provider, project.terminal("ask", *provider.flags(), "go", **how)


def in_shell(project, provider):
    """An interactive shell, and the command line of a run."""
    terminal = project.terminal("--norc", "-i", program=["bash"], env={"PS1": "ready$ "})
    terminal.wait("ready$")
    return terminal, shlex.join([COPILOT, "ask", *provider.flags(), "go"]) + "\r"


@pytest.mark.parametrize(
    ("answers", "first", "second", "created"),
    [("n y n", False, True, False), ("y q", True, False, False), ("n a", False, True, True)],
)
def test_hunks_are_picked(project, answers, first, second, created):
    project.write({"a.txt": LINES})
    calls = [
        Call("apply_patch", {"path": "a.txt", "old_text": f"line {n}\n", "new_text": f"new {n}\n"}) for n in (2, 30)
    ]
    _, terminal = asking(project, *calls, Call("apply_patch", {"path": "c.txt", "old_text": "", "new_text": "c\n"}))
    for answer in ["p", *answers.split()]:
        terminal.answer(answer)
    terminal.exit_code()
    files = project.files()
    assert (b"new 2" in files["a.txt"], b"new 30" in files["a.txt"], "c.txt" in files) == (first, second, created)


def test_the_reason_for_leaving_a_hunk_reaches_the_model(project):
    provider, terminal = asking(project, edit(), edit(path="b.txt"))
    for answer in ("p", "y", "b is generated"):
        terminal.answer(answer)
    terminal.exit_code()
    assert "b is generated" in provider.requests[1]


def test_e_edits_the_new_text_and_asks_again(project):
    _, terminal = asking(project, edit(), env={"EDITOR": "printf 'my own\\n' >"})
    terminal.answer("e")
    terminal.wait("+ my own")
    assert project.files()["a.txt"] == b"original\n"
    terminal.answer("y")
    terminal.exit_code()
    assert project.files()["a.txt"] == b"my own\n"


def test_an_editor_that_fails_leads_back_to_the_question(project):
    _, terminal = asking(project, edit(), env={"EDITOR": "false"})
    terminal.answer("e")
    terminal.wait("exited with 1")
    terminal.answer("y")
    assert terminal.exit_code() == 0


def test_the_reason_has_a_line_editor(project):
    provider, terminal = asking(project, edit())
    terminal.answer("tabs\x01use ")
    terminal.exit_code()
    assert "use tabs" in provider.requests[1]


@pytest.mark.parametrize(
    ("text", "marked"), [("y", True), ("y\n", True), ("y\ny\n", False), ("y\x1b[201~\x15y\n", True)]
)
def test_a_paste_cannot_approve(project, text, marked):
    _, terminal = asking(project, edit())
    terminal.wait("[y/N]")
    terminal.paste(text, marked)
    terminal.wait("[y/N] y")
    terminal.send("\r")
    assert terminal.exit_code() == 4


@pytest.mark.parametrize("marked", [True, False])
def test_a_pasted_reason_is_taken_whole_and_leaves_nothing_for_the_shell(project, marked):
    provider = project.serve([Reply(calls=[edit()])])
    terminal, command = in_shell(project, provider)
    terminal.send(command)
    terminal.wait("[y/N]")
    terminal.paste("no, it should say:\necho oops > a.txt\n", marked)
    terminal.wait("oops")
    terminal.send("\r")
    terminal.wait("declined.")
    terminal.send("echo $((6*7))th\r")
    terminal.wait("42th")
    assert "say:\necho oops" in provider.requests[1]
    assert project.files()["a.txt"] == b"original\n"


def test_what_was_typed_ahead_can_be_recalled_as_the_reason(project):
    provider, terminal = asking(project, edit())
    terminal.send("use tabs\r")
    terminal.wait("[y/N]")
    terminal.send("\x1b[A")
    terminal.wait("[y/N] use tabs")
    terminal.send("\r")
    terminal.exit_code()
    assert "use tabs" in provider.requests[1]


def test_a_suspended_run_does_not_hold_up_the_next(project):
    terminal, command = in_shell(project, project.serve([Reply(calls=[edit()]), Reply(calls=[edit(path="b.txt")])]))
    terminal.send(command)
    terminal.wait("[y/N]")
    terminal.send("\x1a")
    terminal.wait("Stopped")
    terminal.send(command)
    terminal.answer("y", "b.txt")
    terminal.wait("done")
    terminal.send("fg\r")
    terminal.answer("y", "a.txt")
    terminal.wait("done", 2)
    assert set(project.files().values()) == {b"changed\n"}


def test_sigterm_ends_the_question_and_restores_the_terminal(project):
    _, terminal = asking(project, edit())
    terminal.wait("[y/N]")
    terminal.process.send_signal(signal.SIGTERM)
    assert terminal.exit_code() == 143
    assert terminal.is_restored


def test_a_terminal_without_escape_codes_gets_none(project):
    _, terminal = asking(project, edit(), env={"TERM": "dumb"})
    terminal.answer("y")
    assert terminal.exit_code() == 0
    assert b"\x1b" not in terminal.raw


def test_a_call_written_as_text_shows_as_the_call_alone(project):
    script = [Reply('{"name": "list_dir", "arguments": {}}', piece=2, pause=0.01), Reply('{"name": "an answer"}')]
    terminal = project.terminal("ask", *project.serve(script).flags(), "go")
    terminal.wait("an answer")
    assert "● list_dir" in terminal.lines
    assert "arguments" not in terminal.text
