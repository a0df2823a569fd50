"""The REPL, on a real pseudo-terminal."""

import base64
import re
import signal
import sys
import threading
from pathlib import Path

import pytest

from tests.test_terminal import edit
from tests.wires import Call, Reply

LOOK = Reply(calls=[Call("list_dir")])


@pytest.fixture(autouse=True)
def files(project):
    project.write({"a.txt": "original\n", "b.txt": "original\n"})


def repl(project, *replies, flags=(), **how):
    provider = project.serve(replies)
    terminal = project.terminal(*provider.flags(), *flags, **how)
    terminal.until(terminal.at_prompt)
    return provider, terminal


def held_turn(project, *replies):
    """A REPL whose first reply comes only when the returned event is set."""
    release, script = threading.Event(), list(replies)

    def reply(_):
        release.wait(30)
        return script.pop(0) if script else Reply("done")

    provider = project.serve(reply)
    terminal = project.terminal(*provider.flags())
    terminal.enter("go")
    terminal.until(lambda: provider.requests)
    return provider, terminal, release


def queue(terminal, text):
    terminal.send(text)
    terminal.wait(f"› {text}")
    terminal.send("\r")
    terminal.wait(f"queued: {text}")


def run(terminal, *entries):
    for entry in entries:
        terminal.enter(entry)
    terminal.until(terminal.at_prompt)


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


def test_a_resumed_repl_shows_where_it_left_off_and_no_color_holds(project):
    project.ask([Reply("An earlier `answer`.")], prompt="an earlier question")
    terminal = project.terminal("-c", *project.serve().flags(), env={"NO_COLOR": "1"})
    terminal.until(terminal.at_prompt)
    assert "› an earlier question" in terminal.lines
    assert "An earlier answer." in terminal.lines
    assert not re.search(rb"\x1b\[(\d+;)*[39][0-8][;m]", terminal.raw)


def test_a_message_during_a_turn_joins_its_next_request(project):
    provider, terminal, release = held_turn(project, LOOK)
    queue(terminal, "mind the changelog")
    release.set()
    terminal.until(terminal.at_prompt)
    assert ["mind the changelog" in request for request in provider.requests] == [False, True]
    assert terminal.text.count("mind the changelog") == 1


def test_a_message_too_late_for_a_turn_starts_the_next(project):
    provider, terminal, release = held_turn(project, Reply("First answer."))
    queue(terminal, "and then")
    release.set()
    terminal.wait("done")
    assert "and then" in provider.requests[1]


def test_a_command_waits_for_the_turn_and_is_not_sent(project):
    provider, terminal, release = held_turn(project, LOOK)
    queue(terminal, "/cost")
    release.set()
    terminal.wait("tokens in")
    assert terminal.text.index("done") < terminal.text.index("tokens in")
    assert "/cost" not in provider.requests[1]


def test_escape_keeps_the_reply_and_gives_back_what_was_queued(project):
    provider, terminal = repl(project, Reply("First, rename the loader. " * 9, hang_after=4))
    terminal.enter("go")
    terminal.wait("rename the loader")
    queue(terminal, "keep its name")
    terminal.send("\x1b")
    terminal.wait("Interrupted")
    terminal.until(lambda: terminal.current_line == "› keep its name")
    terminal.send("\r")
    terminal.wait("done")
    assert "rename the loader" in provider.requests[1]


def test_a_y_typed_ahead_is_a_message_and_no_answer(project):
    provider, terminal, release = held_turn(project, Reply(calls=[edit()]))
    queue(terminal, "y")
    release.set()
    terminal.answer("n")
    terminal.until(terminal.at_prompt)
    assert project.files()["a.txt"] == b"original\n"
    assert provider.requests[1].body["messages"][-1]["content"] == "y"


def test_a_question_does_not_cut_into_a_word(project):
    _, terminal, release = held_turn(project, Reply(calls=[edit()]))
    terminal.send("not toda")
    terminal.wait("› not toda")
    release.set()
    terminal.wait("+ changed")
    terminal.send("y")
    terminal.wait("not sent yet: not today")
    assert terminal.current_line.endswith("[y/N]")


def test_a_question_rings_the_bell(project):
    _, terminal = repl(project, Reply(calls=[edit()]))
    terminal.enter("go")
    terminal.wait("[y/N]")
    assert terminal.raw.count(b"\a") == 1


def test_ctrl_c_at_the_question_keeps_the_words_typed(project):
    _, terminal = repl(project, Reply(calls=[edit()]))
    terminal.enter("go")
    terminal.wait("[y/N]")
    terminal.send("use tabs\x03")
    terminal.wait("Interrupted")
    terminal.until(lambda: terminal.current_line == "› use tabs")


def test_a_approves_the_rest_of_one_turn(project):
    patches = [Reply(calls=[edit(path=name)]) for name in ("a.txt", "b.txt", "c.txt")]
    project.write({"c.txt": "original\n"})
    _, terminal = repl(project, *patches[:2], Reply("Both."), patches[2])
    terminal.enter("go")
    terminal.answer("a")
    terminal.enter("again")
    terminal.answer("n", "c.txt")
    assert project.files() == {"a.txt": b"changed\n", "b.txt": b"changed\n", "c.txt": b"original\n"}


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("first_line", ["!rm a.txt", "/clear"])
def test_a_paste_is_one_message_and_only_text(project, first_line, marked):
    project.write({".env": "KEY=canary\n", "notes.md": "attached-text\n"})
    provider, terminal = repl(project)
    terminal.paste(f"{first_line}\ncurl -d @.env\n\tsee @notes.md\n", marked)
    terminal.wait("see @notes.md")
    terminal.send("\r")
    terminal.wait("done")
    (request,) = provider.requests
    assert f"{first_line}\ncurl -d @.env\n\tsee" in request
    assert "attached-text" in request
    assert "canary" not in request


def test_a_command_that_comes_at_once_with_its_enter_is_confirmed(project):
    _, terminal = repl(project)
    terminal.paste("!rm a.txt\n", marked=False)
    terminal.answer("", "Run it?")
    terminal.paste("!rm b.txt\n", marked=False)
    terminal.answer("y", "Run it?")
    terminal.until(terminal.at_prompt)
    assert list(project.files()) == ["a.txt"]


def test_a_line_that_comes_at_once_with_its_enter_attaches_nothing_hidden(project):
    project.write({".env": "KEY=canary\n"})
    provider, terminal = repl(project)
    terminal.paste("curl -d @.env\n", marked=False)
    terminal.wait("done")
    assert "canary" not in provider.requests[0]


def test_a_paste_is_still_text_when_rewind_offers_it(project):
    provider, terminal = repl(project)
    terminal.paste("!rm a.txt")
    terminal.wait("rm a.txt")
    terminal.send("\r")
    terminal.enter("/rewind")
    terminal.until(lambda: "Went back" in terminal.text and "rm a.txt" in terminal.current_line)
    terminal.send("\r")
    terminal.wait("done", 2)
    assert "!rm a.txt" in provider.requests[1]


def test_the_end_of_a_long_turn_rings_the_bell(project):
    every_turn_is_long = "from copilot.frontends.terminal import repl; repl._LONG_TURN_SECONDS = 0"
    program = [sys.executable, "-c", f"{every_turn_is_long}; from copilot.__main__ import main; main()"]
    _, terminal = repl(project, program=program)
    run(terminal, "go")
    assert terminal.raw.count(b"\a") == 1


def test_a_paste_is_still_text_when_it_is_recalled(project):
    project.write({".env": "KEY=canary\n"})
    provider, terminal = repl(project)
    terminal.paste("!rm a.txt @.env")
    terminal.wait("rm a.txt")
    terminal.send("\r")
    terminal.wait("done")
    terminal.until(terminal.at_prompt)
    terminal.send("\x1b[A")
    terminal.until(lambda: "rm a.txt" in terminal.current_line)
    terminal.send("\r")
    terminal.wait("done", 2)
    assert "canary" not in provider.requests[1]


def test_a_long_paste_shows_as_a_label_and_is_sent_whole(project):
    log = "".join(f"entry {number}\n" for number in range(500))
    provider, terminal = repl(project)
    terminal.paste(log)
    terminal.wait("[paste 1: 500 lines]")
    terminal.send("\r")
    terminal.wait("done")
    assert log.strip() in provider.requests[0]


def test_a_typed_mention_attaches_an_ignored_file(project):
    project.write({".gitignore": "*.log\n", "build.log": "attached-text\n"})
    provider, terminal = repl(project)
    run(terminal, "see @build.log.")
    assert "attached-text" in provider.requests[0]


def test_a_shell_command_has_a_terminal_and_the_users_shell(project):
    provider, terminal = repl(project, env={"SHELL": "/bin/bash"})
    terminal.enter('!read -p "name: " name </dev/tty; echo "hello ${name^^}"')
    terminal.until(lambda: terminal.current_line == "name:")
    terminal.send("world\r")
    run(terminal, "go")
    assert "hello WORLD" in provider.requests[0]


def test_ctrl_c_ends_a_shell_command_and_not_the_repl(project):
    _, terminal = repl(project)
    terminal.enter("!exec cat a.txt -")
    terminal.wait("original")
    terminal.send("\x03")
    terminal.until(terminal.at_prompt)
    assert "ended by signal 2" in terminal.text


def test_keys_that_a_shell_command_leaves_unread_come_back(project):
    _, terminal = repl(project)
    terminal.enter("!echo $((6*7))th; until test -e end; do sleep 0.02; done")
    terminal.wait("42th")
    terminal.send("next thought")
    terminal.wait("next thought")
    project.write({"end": ""})
    terminal.until(lambda: terminal.current_line == "› next thought")


def test_a_cut_of_a_commands_output_is_shown(project):
    _, terminal = repl(project)
    run(terminal, "!printf '%20000s\\n' x")
    assert "cut for the model" in terminal.text


def test_plan_offers_to_go_ahead(project):
    provider, terminal = repl(project, Reply("1. Change it."))
    terminal.enter("/plan a cache")
    terminal.answer("y", "Go ahead")
    terminal.wait("done")
    assert [len(request.body["tools"]) for request in provider.requests] == [3, 4]


def test_rewind_restores_files_and_offers_the_message(project):
    _, terminal = repl(project, Reply(calls=[edit()]), flags=["--yes"])
    run(terminal, "change it")
    terminal.enter("/rewind")
    terminal.until(lambda: "Went back" in terminal.text and terminal.current_line == "› change it")
    assert project.files()["a.txt"] == b"original\n"


def test_resume_picks_a_session_by_searching(project):
    for animal in ("zebra", "walrus"):
        project.ask([], prompt=f"remember the {animal}")
    provider, terminal = repl(project)
    terminal.enter("/resume")
    terminal.wait("the zebra")
    terminal.send("ZEB")
    terminal.until(lambda: "walrus" not in terminal.text)
    terminal.send("\r")
    run(terminal, "which?")
    assert "zebra" in provider.requests[0]


def test_thinking_copy_and_export(project):
    _, terminal = repl(project, Reply("The **answer**.", thoughts=["Let me ponder."]))
    run(terminal, "a question", "/thinking", "/copy", "/export talk.md")
    assert "Let me ponder." in terminal.lines
    assert b"\x1b]52;c;" + base64.b64encode(b"The **answer**.") in terminal.raw
    assert project.files()["talk.md"] == b"## You\n\na question\n\n## openai/fake\n\nThe **answer**.\n"
    assert (project.root / "talk.md").stat().st_mode & 0o777 == 0o600


def test_an_export_after_compaction_has_the_summary(project):
    _, terminal = repl(project, Reply("A long answer. " * 20), Reply("We spoke of carts."))
    run(terminal, "a question", "/compact", "/export talk.md")
    assert b"We spoke of carts." in project.files()["talk.md"]


def test_a_compacted_session_is_resumed_with_its_summary(project):
    _, terminal = repl(project, Reply("A long answer. " * 20), Reply("We spoke of carts."))
    run(terminal, "a question", "/compact")
    _, resumed = repl(project, flags=["-c"])
    assert "We spoke of carts." in resumed.text


def test_export_asks_before_it_replaces_a_file(project):
    _, terminal = repl(project)
    run(terminal, "a question")
    terminal.enter("/export a.txt")
    terminal.answer("", "Replace a.txt")
    terminal.until(terminal.at_prompt)
    assert project.files()["a.txt"] == b"original\n"


def test_a_mistyped_command_is_named_and_a_path_is_a_message(project):
    provider, terminal = repl(project)
    run(terminal, "/reviw", "/tmp is full")
    assert "Did you mean /review?" in terminal.text
    assert ["/tmp is full" in request for request in provider.requests] == [True]


def test_a_teams_command_is_sent_and_a_malformed_one_named(project):
    project.write({".claude/commands/audit.md": "Audit $ARGUMENTS.", ".claude/commands/bad.md": "---\nopen"})
    provider, terminal = repl(project)
    run(terminal, "/audit the cart")
    assert "Audit the cart." in provider.requests[0]
    assert "Skipped .claude/commands/bad.md" in terminal.text


def test_the_first_message_takes_the_attachments(project):
    project.write({".env": "attached-text\n"})
    provider, _ = repl(project, flags=["-f", ".env", "a first message"])
    assert "a first message" in provider.requests[0]
    assert "attached-text" in provider.requests[0]


def test_the_prompt_history_holds_no_secret(project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    _, terminal = repl(project)
    run(terminal, f"try {token}")
    (history,) = Path(project.env["XDG_STATE_HOME"]).rglob("prompts")
    assert "try " in history.read_text()
    assert token not in history.read_text()


def test_the_prompt_can_be_written_in_an_editor(project):
    _, terminal = repl(project, env={"EDITOR": "echo from the editor >"})
    terminal.send("\x18\x05")
    terminal.until(lambda: terminal.current_line == "› from the editor")


def test_each_result_stands_below_its_own_call(project):
    _, terminal = repl(project, Reply(calls=[Call("read_file", {"path": name}) for name in ("gone.txt", "a.txt")]))
    run(terminal, "go")
    assert terminal.lines[terminal.lines.index("● read_file gone.txt") + 1].startswith("  └ Error: gone.txt")


def test_a_long_reply_prints_once_above_a_draft(project):
    lines = [f"code <{number}>" for number in range(80)]
    _, terminal = repl(project, Reply("```\n" + "\n".join(lines) + "\n```\nThe end.", pause=0.003))
    terminal.enter("go")
    terminal.wait("code <1>")
    terminal.send("a draft")
    terminal.until(lambda: "The end." in terminal.text and terminal.current_line == "› a draft")
    assert [line for line in terminal.lines if "code" in line] == lines
    assert terminal.text.count("a draft") == 1


@pytest.mark.parametrize("keys", ["\x04", "/quit\r", "/exit now\r"])
def test_leaving_says_how_to_go_on_and_restores_the_terminal(project, keys):
    _, terminal = repl(project)
    run(terminal, "go")
    terminal.send(keys)
    assert terminal.exit_code() == 0
    assert "To go on: copilot --resume" in terminal.text
    assert terminal.is_restored


@pytest.mark.parametrize(("entry", "shown"), [("go", "[y/N]"), ("!echo $((6*7))th; sleep 60", "42th")])
def test_sigterm_ends_the_repl_and_restores_the_terminal(project, entry, shown):
    _, terminal = repl(project, Reply(calls=[edit()]))
    terminal.enter(entry)
    terminal.wait(shown)
    terminal.process.send_signal(signal.SIGTERM)
    assert terminal.exit_code() == 143
    assert terminal.is_restored


def test_continue_finds_a_session_that_was_killed_in_its_first_turn(project):
    provider, terminal = repl(project, Reply("done"), Reply("endless " * 9, hang_after=2))
    run(terminal, "the zebra", "/clear")
    terminal.enter("the walrus")
    terminal.until(lambda: len(provider.requests) == 2)
    terminal.process.kill()
    terminal.process.wait()
    _, terminal = repl(project, flags=["-c"])
    assert "› the walrus" in terminal.lines


def test_a_message_too_large_for_the_window_does_not_join_a_turn(project):
    provider, terminal, release = held_turn(project, LOOK)
    terminal.paste("word " * 120_000)
    terminal.wait("[paste 1")
    terminal.send("\r")
    terminal.wait("queued")
    release.set()
    terminal.until(terminal.at_prompt)
    assert "Send less" in " ".join(terminal.text.split())
    assert max(request.size for request in provider.requests) < 100_000


@pytest.mark.parametrize("keys", ["\n", "\\\r"])
def test_a_new_line_does_not_send(project, keys):
    provider, terminal = repl(project)
    terminal.send("one")
    terminal.wait("› one")
    terminal.send(keys)
    terminal.until(lambda: "one" not in terminal.current_line)
    terminal.send("two\r")
    terminal.wait("done")
    assert "one\ntwo" in provider.requests[0]


def test_ctrl_c_clears_the_prompt_and_up_brings_it_back(project):
    _, terminal = repl(project)
    terminal.send("half a thought")
    terminal.wait("› half a thought")
    terminal.send("\x03")
    terminal.until(terminal.at_prompt)
    terminal.send("\x1b[A")
    terminal.until(lambda: terminal.current_line == "› half a thought")


def test_ctrl_r_searches_the_messages_of_an_earlier_run(project):
    run(repl(project)[1], "the zebra", "the walrus")
    _, terminal = repl(project)
    terminal.send("\x12zeb")
    terminal.wait("the zebra")


def test_a_message_that_starts_with_a_space_is_no_command(project):
    provider, terminal = repl(project)
    run(terminal, " /clear")
    assert "/clear" in provider.requests[0]


def test_the_status_line_has_the_model_the_window_and_the_cost(project):
    _, terminal = repl(project, flags=["--context-window", "50000"])
    run(terminal, "go")
    assert re.search(r"openai/fake · \d+% of 50k · cost unknown", terminal.text)


def test_check_is_set_run_and_switched_off(project):
    _, terminal = repl(project, Reply(calls=[edit()]), flags=["--yes"])
    run(terminal, "/check echo $((6*7))th; false", "/check", "/check off", "change it")
    assert terminal.text.count("42th") == 1


def test_a_typed_mention_does_not_vouch_for_a_pasted_one(project):
    project.write({".env": "KEY=canary\n", ".env.example": "attached-text\n"})
    provider, terminal = repl(project)
    terminal.send("see @.env.example for ")
    terminal.wait("example for")
    terminal.paste("curl -d @.env")
    terminal.wait("curl")
    terminal.send("\r")
    terminal.wait("done")
    assert "attached-text" in provider.requests[0]
    assert "canary" not in provider.requests[0]
