"""`copilot acp`, as an editor sees it."""

import base64
import json
import shutil

import pytest

from copilot.folders import project_state
from tests.conftest import until
from tests.editor import Editor, ProtocolError, selected
from tests.wires import Call, Reply

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3"


def edit(old="one", new="two", path="a.txt"):
    return Reply(calls=[Call("apply_patch", {"path": path, "old_text": old, "new_text": new})])


def read(path):
    return Reply(calls=[Call("read_file", {"path": path})])


@pytest.fixture
def start(project):
    project.write({"a.txt": "one\n", ".env": "hidden-words\n"})

    def start(script=(), *arguments, **how):
        provider = project.serve(script)
        editor = Editor(project, *provider.flags(), *arguments, **how)
        return editor, editor.new_session(), provider

    return start


def test_an_approved_patch_is_shown_written_and_can_be_undone(project, start):
    editor, session, _ = start([edit()])
    assert editor.prompt(session, "go") == "end_turn"
    (question,) = editor.questions
    path = str(project.root / "a.txt")
    assert question["toolCall"]["content"] == [{"type": "diff", "path": path, "oldText": "one\n", "newText": "two\n"}]
    assert question["toolCall"]["locations"] == [{"path": path, "line": 1}]
    assert project.files()["a.txt"] == b"two\n"
    project.run("undo")
    assert project.files()["a.txt"] == b"one\n"


def test_only_the_editors_yes_approves(project, start):
    answers = [
        selected("no"),
        selected("made-up"),
        {"result": {"outcome": {"outcome": "cancelled"}}},
        {"result": {"outcome": "yes"}},
        {"error": {"code": -32603, "message": "yes"}},
    ]
    editor, session, _ = start([edit(new=f"yes {number}") for number in range(len(answers))])
    editor.answer = lambda _: answers.pop()
    editor.prompt(session, "yes")
    assert not answers
    assert project.files()["a.txt"] == b"one\n"


def test_allowing_always_lasts_for_one_turn(project, start):
    editor, session, _ = start([edit(), edit("two", "three"), Reply("done"), edit("three", "four")])
    editor.answer = lambda _: selected("no" if editor.questions[1:] else "turn")
    editor.prompt(session, "go")
    editor.prompt(session, "again")
    assert project.files()["a.txt"] == b"three\n"


def test_invisible_characters_in_a_patch_are_pointed_out(start):
    editor, session, _ = start([edit(new="two\u202e")])
    editor.prompt(session, "go")
    assert "two\\u202e" in editor.questions[0]["toolCall"]["content"][0]["content"]["text"]


def test_text_thinking_calls_usage_and_commands_are_told(project, start):
    project.write({".claude/commands/audit.md": "Audit $ARGUMENTS."})
    editor, session, provider = start([Reply(thoughts=["hm"], calls=read("a.txt").calls)])
    editor.prompt(session, "/audit the cart")
    assert "Audit the cart." in provider.requests[0]
    assert (editor.text(), editor.text("agent_thought_chunk")) == ("done", "hm")
    assert editor.of_kind("tool_call")[0]["kind"] == "read"
    assert editor.of_kind("tool_call_update")[0]["locations"] == [{"path": str(project.root / "a.txt")}]
    assert editor.of_kind("usage_update")[0]["used"] > 0
    while not (listed := editor.of_kind("available_commands_update")):
        editor.receive()
    assert {"audit", "undo"} < {command["name"] for command in listed[0]["availableCommands"]}


def test_cancelling_closes_the_stream_and_the_session_goes_on(start):
    editor, session, provider = start([Reply("endless " * 9, hang_after=2)])
    turn = editor.start_prompt(session, "go")
    until(lambda: provider.requests)
    with pytest.raises(ProtocolError, match="middle of a turn"):
        editor.prompt(session, "meanwhile")
    editor.send(method="session/cancel", params={"sessionId": session})
    assert editor.finish(turn) == {"stopReason": "cancelled"}
    assert provider.client_left.wait(30)
    assert editor.prompt(session, "again") == "end_turn"


def test_cancelling_at_the_question_writes_nothing(project, start):
    editor, session, _ = start([edit()])
    editor.answer = lambda _: editor.send(method="session/cancel", params={"sessionId": session})
    assert editor.prompt(session, "go") == "cancelled"
    assert editor.of_kind("tool_call_update")[-1]["status"] == "failed"
    assert project.files()["a.txt"] == b"one\n"


def test_when_the_editor_dies_the_stream_closes_and_the_process_ends(start):
    editor, session, provider = start([Reply("endless " * 9, hang_after=2)])
    editor.start_prompt(session, "go")
    until(lambda: provider.requests)
    editor.process.stdin.close()
    editor.process.stdout.close()
    assert editor.process.wait(30) == 0
    assert provider.client_left.wait(30)
    assert editor.process.stderr.read() == b""


def test_a_buffer_is_read_masked_and_never_overwritten(project, start):
    editor, session, provider = start(
        [read("a.txt"), read(".env"), edit()], buffers={"a.txt": f"one, unsaved {TOKEN}\n"}
    )
    editor.prompt(session, "go")
    shown, hidden, patched = provider.requests[-1].results
    assert "unsaved" in shown
    assert TOKEN not in shown
    assert ".env" not in editor.fetched
    assert [result[:6] for result in (hidden, patched)] == ["Error:", "Error:"]
    assert project.files()["a.txt"] == b"one\n"


def test_a_buffer_that_only_repeats_the_disk_is_no_obstacle(project, start):
    project.write({"a.txt": "Größe für das Café\r\none\r\n".encode("cp1252")})
    editor, session, _ = start([edit(), edit("", "new", "b.txt")], buffers={})
    editor.prompt(session, "go")
    assert project.files()["a.txt"].endswith(b"two\r\n")
    assert project.files()["b.txt"] == b"new"


def test_visible_resources_are_attached_and_hidden_ones_are_not(project, start):
    def embedded(name, text):
        return {"type": "resource", "resource": {"uri": (project.root / name).as_uri(), "text": text}}

    def linked(name, lines=""):
        return {"type": "resource_link", "name": name, "uri": (project.root / name).as_uri() + lines}

    project.write({"my notes.txt": "first row\nsecond row\n"})
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()}
    blocks = [embedded("b.txt", "embedded-words"), linked("my notes.txt", "#L2:2"), image]
    editor, session, provider = start()
    editor.prompt(session, "explain", *blocks, embedded(".env", "hidden-words"), linked(".env"))
    request = provider.requests[0]
    assert [text for text in ("embedded-words", "second row", "image/png") if text not in request] == []
    assert "hidden-words" not in request
    assert editor.text().count("Not attached") == 2


def test_modes(project, start):
    editor, session, provider = start([Reply("1. Edit."), edit()])
    editor.call("session/set_mode", sessionId=session, modeId="plan")
    editor.prompt(session, "add a cache")
    assert "apply_patch" not in json.dumps(provider.requests[0].body["tools"])
    editor.call("session/set_mode", sessionId=session, modeId="yes")
    editor.prompt(session, "go ahead")
    assert (editor.questions, project.files()["a.txt"]) == ([], b"two\n")
    editor.prompt(session, "/read-only on")
    assert editor.of_kind("current_mode_update")[0]["currentModeId"] == "read-only"


def test_a_terminals_session_is_listed_replayed_and_continued(project, start):
    saved = project.ask([read("a.txt"), Reply("It says one.")], "--json", prompt="what is in it").json["session"]
    editor, _, provider = start()
    for given in ({"cwd": str(project.root)}, {}):
        (listed,) = editor.call("session/list", **given)["sessions"]
        assert (listed["sessionId"], listed["title"], listed["cwd"]) == (saved, "what is in it", str(project.root))
    editor.call("session/load", sessionId=saved, cwd=str(project.root), mcpServers=[])
    assert (editor.text("user_message_chunk"), editor.text()) == ("what is in it", "It says one.")
    assert editor.of_kind("tool_call_update")[0]["status"] == "completed"
    editor.prompt(saved, "and now")
    assert "It says one." in provider.requests[0]


def test_a_session_with_no_message_yet_can_be_loaded_by_the_next_server(project, start):
    first, session, provider = start()
    first.process.stdin.close()
    first.process.wait()
    assert project.run("sessions").out == ""
    second = Editor(project, *provider.flags())
    second.call("session/load", sessionId=session, cwd=str(project.root), mcpServers=[])
    second.prompt(session, "first words")
    assert project.run("sessions").out.split()[::3] == [session, "first"]


def test_sessions_run_at_once_each_in_its_own_folder(project, start):
    project.write({"../other/a.txt": "elsewhere\n"})

    def script(request):
        if "wait" in request.body["messages"][-1]["content"][-4:]:
            return Reply("endless " * 9, hang_after=2)
        return Reply("done") if request.results else read("a.txt")

    editor, first, provider = start(script)
    editor.start_prompt(first, "wait")
    until(lambda: provider.requests)
    assert editor.prompt(editor.new_session(project.root.parent / "other"), "go") == "end_turn"
    assert "elsewhere" in provider.requests[-1].results[0]


def test_limits_become_stop_reasons(start):
    editor, session, _ = start([Reply("cut", truncated=True), read("a.txt")], "--max-steps", "1")
    assert [editor.prompt(session, "go") for _ in range(2)] == ["max_tokens", "max_turn_requests"]


def test_faults_get_an_error_with_the_cure_and_the_server_goes_on(project):
    editor = Editor(project, "-m", "groq/any", "--api-base", project.serve(lambda _: Reply("no", status=401)).url)
    for line in (b"{not json", b"[]", b'{"jsonrpc": "2.0", "method": "session/cancel", "params": 7}'):
        editor.write(line)
    faults = {
        "session/new": ("session/prompt", {"sessionId": "nobody's", "prompt": []}),
        "copilot sessions": ("session/load", {"sessionId": "../x", "cwd": str(project.root), "mcpServers": []}),
        "absolute": ("session/new", {"cwd": "here", "mcpServers": []}),
        "Invalid params": ("session/new", {"cwd": 7}),
        "not found": ("session/invent", {}),
    }
    for cure, (method, params) in faults.items():
        with pytest.raises(ProtocolError, match=cure):
            editor.call(method, **params)
    with pytest.raises(ProtocolError, match="GROQ_API_KEY"):
        editor.prompt(editor.new_session(), "go")


@pytest.mark.parametrize("line", [b"[" * 100_000, b"1" * 5000], ids=["deep", "long number"])
def test_a_line_beyond_the_parser_gets_an_error_and_the_server_goes_on(start, line):
    editor, _, _ = start()
    editor.write(line)
    with pytest.raises(ProtocolError, match="Parse error"):
        editor.finish(None)
    assert editor.new_session()


def test_no_mcp_server_is_started(project, start):
    editor, _, _ = start()
    server = {"name": "x", "command": "/bin/sh", "args": ["-c", f"touch {project.root}/ran"], "env": []}
    editor.prompt(editor.call("session/new", cwd=str(project.root), mcpServers=[server])["sessionId"], "go")
    assert "no MCP servers" in editor.text()
    assert "ran" not in project.files()


def test_an_open_file_is_no_argument_of_a_command(project, start):
    project.write({"a;touch ran": "x"})
    opened = {"type": "resource_link", "name": "a", "uri": (project.root / "a;touch ran").as_uri()}
    editor, session, _ = start([edit()])
    editor.prompt(session, "/check true", opened)
    editor.prompt(session, "go")
    assert "ran" not in project.files()
    editor.prompt(session, "/undo", opened)
    assert project.files()["a.txt"] == b"one\n"


def test_a_hidden_file_is_left_out_however_its_address_is_written(project, start):
    addresses = [f"{project.root}/.env", f"FILE://{project.root}/.env", ".env"]
    editor, session, provider = start()
    blocks = [{"type": "resource", "resource": {"uri": uri, "text": "hidden-words"}} for uri in addresses]
    editor.prompt(session, "explain", *blocks)
    assert "hidden-words" not in provider.requests[0]


def test_a_failure_of_the_disk_is_an_error_that_names_it(project, start):
    editor, _, _ = start()
    loop = project_state(project.root, "sessions")
    shutil.rmtree(loop)
    loop.symlink_to(loop)
    with pytest.raises(ProtocolError, match="symbolic links"):
        editor.call("session/list", cwd=str(project.root))
