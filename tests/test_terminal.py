"""The question and the REPL, on a real pseudo-terminal."""

import io
import re
import shlex

import pytest

from copilot.frontends.terminal.markdown import Markdown
from copilot.frontends.terminal.screen import Screen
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


def test_the_commands(project):
    provider = project.serve([Reply(calls=[edit()]), Reply("Edited it. " * 40), Reply("the gist")])
    terminal = project.terminal(*provider.flags())
    for typed, shown in [
        ("/help", "Ctrl-R"),
        ("/nope", "no command /nope"),
        ("/yes", "without asking"),
        ("change it", "Edited it."),
        ("/diff", "edit a.txt"),
        ("/cost", "tokens in"),
        ("/undo", "Restored a.txt"),
        ("/compact", "Compacted"),
        ("/model groq/x", "GROQ_API_KEY"),
        ("/model openai/other", "The model is openai/other"),
        ("/read-only", "cannot edit"),
        ("!echo $((6*7))th", "42th"),
        ("and now?", "done"),
        ("/clear", "new conversation"),
    ]:
        seen = terminal.text.count(shown)
        terminal.enter(typed)
        terminal.wait(shown, seen + 1)
    terminal.enter("/exit")
    last = provider.requests[-1]
    assert terminal.exit_code() == 0
    assert last.body["model"] == "other"
    assert len(last.body["tools"]) == 3
    assert "the gist" in last
    assert "42th" in last
    assert project.files()["a.txt"] == b"original\n"


def test_completion_offers_visible_files_and_attaches(project):
    project.write({"deep/down/notes.md": "attached-text", "deep/notes.pem": ""})
    provider = project.serve()
    terminal = project.terminal(*provider.flags())
    terminal.until(terminal.at_prompt)
    terminal.send("see @notes")
    terminal.wait("deep/down/notes.md")
    assert "notes.pem" not in terminal.text
    terminal.send("\t")
    terminal.wait("@deep/down/notes.md")
    terminal.send(" now\x1b\rsecond line\r")
    terminal.wait("done")
    assert "attached-text" in provider.requests[0]
    assert "now\nsecond line" in provider.requests[0]


def test_a_call_shows_while_it_streams_and_ctrl_c_closes_the_stream(project):
    provider = project.serve([Reply(calls=[edit("x" * 999, "slow.txt")], hang_after=6)])
    terminal = project.terminal(*provider.flags())
    terminal.enter("go")
    terminal.wait("apply_patch slow.txt")
    terminal.send("\x03")
    terminal.until(terminal.at_prompt)
    assert provider.client_left.wait(20)


def test_a_call_written_as_text_shows_as_the_call_alone(project):
    script = [Reply('{"name": "list_dir", "arguments": {}}', piece=2, pause=0.01), Reply('{"name": "an answer"}')]
    terminal = project.terminal("ask", *project.serve(script).flags(), "go")
    terminal.wait("an answer")
    assert "● list_dir" in terminal.lines
    assert "arguments" not in terminal.text


def test_a_resumed_repl_shows_where_it_left_off_and_no_color_holds(project):
    project.ask([Reply("An earlier `answer`.")], prompt="an earlier question")
    terminal = project.terminal("-c", *project.serve().flags(), env={"NO_COLOR": "1"})
    terminal.until(terminal.at_prompt)
    assert "› an earlier question" in terminal.lines
    assert "An earlier answer." in terminal.lines
    assert not re.search(rb"\x1b\[(\d+;)*[39][0-8][;m]", terminal.raw)


SOURCE = """\
# Title
Call `f(**kw)` with *args, **kwargs, a * b, __init__, t[0](x) and **Vec<String>**.

1. a list item that is long enough to be wrapped at this width, twice over
   ```py
   if a:
   \tb = "a line of code that is longer than the screen and must not be wrapped"
   ```
| name | n |
|---|--:|
| `a` | 1 |
"""


@pytest.mark.parametrize("piece", [1, 7, 999])
def test_markdown_is_the_same_however_it_arrives(piece, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    markdown = Markdown(Screen(io.StringIO()))
    lines = [line for at in range(0, len(SOURCE), piece) for line in markdown.feed(SOURCE[at : at + piece])]
    assert [line.plain for line in lines + markdown.close()] == [
        "Title",
        "Call f(**kw) with *args, **kwargs, a * b, __init__, t[0](x)",
        "and Vec<String>.",
        "",
        "1. a list item that is long enough to be wrapped at this",
        "   width, twice over",
        "",
        "if a:",
        '\tb = "a line of code that is longer than the screen and must not be wrapped"',
        "",
        "name   n",
        "────────",
        "a      1",
    ]
