"""`ask` as a script sees it."""

import json
import re
import signal
import subprocess
from itertools import groupby

import pytest

from copilot.frontends.script.plain import first_fenced_block
from tests.conftest import until
from tests.wires import Call, Reply

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C3"


@pytest.mark.parametrize(
    "arguments",
    [["--max-steps", "many"], ["--max-steps", "0"], ["--nonsense"], ["-C", "nowhere"], ["-f", "missing"],
     ["--diff", "--read-only"], ["--tool-choice", "shell"], ["--schema", "missing"], ["--resume", "../x"]],
)  # fmt: skip
def test_wrong_usage_is_exit_2_and_still_one_object(project, arguments):
    run = project.ask([], "--json", *arguments)
    assert (run.code, run.json["status"], run.requests) == (2, "error", [])
    assert run.json["error"] in run.err


def test_a_retry_event_voids_the_text(project):
    lines = project.ask([Reply("half " * 30, end_after=3), Reply("whole")], "--events").out.splitlines()
    runs_of_one_type = groupby(json.loads(line)["type"] for line in lines)
    assert [kind for kind, _ in runs_of_one_type] == ["text", "retry", "text", "done"]


def test_outside_text_is_raw_on_a_pipe_and_harmless_on_stderr(project):
    run = project.ask([Reply(calls=[Call("read_file", {"path": "a\x1b[2J"})]), Reply("\x1b[1m\n\n")])
    assert run.out == "\x1b[1m\n"
    assert "\x1b" not in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_input_reads_in_any_encoding(project, encoding):
    text = "Die Größe der Datei für das Café ist überprüft.\r\n"
    project.write({"note.txt": text.encode(encoding)})
    content = project.ask([], "-f", "note.txt", stdin=text.encode(encoding)).requests[0].body["messages"][1]["content"]
    assert content.count(text.strip()) == 2
    assert "\ufeff" not in content


def test_ctrl_c_still_gives_the_object(project):
    provider = project.serve([Reply("endless", hang_after=2)])
    process = project.start("ask", "--json", *provider.flags(), "go")
    until(lambda: provider.requests)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["status"] == "error"
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("schema", "arguments", "value"),
    [
        ({"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}, {"value": [1]}, [1]),
        ({"type": "array", "items": {"$ref": "#"}}, {"value": [[], [[]]]}, [[], [[]]]),
        ({"type": "null"}, {"value": None}, None),
    ],
)
def test_a_schema_that_is_no_object_is_wrapped(project, schema, arguments, value):
    project.write({"s.json": json.dumps(schema).encode("utf-8-sig")})
    run = project.ask([Reply(calls=[Call("answer", arguments)])], "--schema", "s.json")
    assert (run.code, run.json) == (0, value)


def test_a_schema_is_strict_only_where_it_can_be(project):
    def is_strict(schema):
        project.write({"s.json": json.dumps(schema)})
        run = project.ask([Reply(calls=[Call("answer", {"n": 1})])], "--schema", "s.json", "-m", "openai/gpt-4.1")
        return run.requests[0].body["tools"][-1]["function"].get("strict", False)

    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    assert not is_strict(schema)
    assert is_strict(schema | {"additionalProperties": False})


def test_an_invalid_answer_gets_two_more_tries_and_no_reference_is_fetched(project):
    elsewhere = project.serve()
    project.write({"s.json": '{"type": "integer"}', "remote.json": json.dumps({"$ref": f"{elsewhere.url}/schema"})})
    run = project.ask(lambda _: Reply(calls=[Call("answer", {"value": "x"})]), "--schema", "s.json")
    assert (run.code, run.out, len(run.requests)) == (1, "", 3)
    assert project.ask([Reply(calls=[Call("answer", {"value": 1})])], "--schema", "remote.json").code == 2


def test_a_diff_from_a_subfolder_applies_byte_for_byte(project):
    project.git("init")
    start = {"web/wide.txt": "a\r\nb\r\n".encode("utf-16"), 'web/é "q".txt': b"caf\xe9 a\rb", "web/run.sh": b"x\n"}
    project.write(start)
    (project.root / "web/run.sh").chmod(0o755)
    calls = [Call("apply_patch", {"path": name[4:], "old_text": "b", "new_text": "c"}) for name in list(start)[:2]]
    calls.append(Call("apply_patch", {"patch": "*** Update File: run.sh\n*** Move to: bin/go.sh\n*** Add File: empty"}))
    run = project.ask([Reply(calls=calls)], "--diff", "-C", "web")
    assert project.files() == start
    assert "done" in run.err
    project.git("-C", "web", "apply", stdin=run.raw)
    assert project.files() == {
        "web/wide.txt": "a\r\nc\r\n".encode("utf-16"),
        'web/é "q".txt': b"caf\xe9 a\rc",
        "web/bin/go.sh": b"x\n",
        "web/empty": b"",
    }
    assert (project.root / "web/bin/go.sh").stat().st_mode & 0o100


def test_a_failed_run_prints_no_half_diff(project):
    create = Call("apply_patch", {"path": "a", "old_text": "", "new_text": "x"})
    run = project.ask([Reply(calls=[create]), Reply("no", status=400)], "--diff")
    assert (run.code, run.out) == (1, "")


def test_closed_streams_are_no_crash(project):
    provider = project.serve()
    run = project.run("-c", f"copilot ask {' '.join(provider.flags())} go <&- >&- 2>&-", program=["sh"])
    assert run.code == 0
    assert len(provider.requests) == 1


def test_every_way_of_starting(project):
    project.write({"json.py": "raise SystemExit(9)", "typer.py": "raise SystemExit(9)"})
    for program in (["repo-copilot"], ["python", "-m", "copilot"]):
        assert project.run("--version", program=program).out.startswith("copilot ")
    completing = {"_COPILOT_COMPLETE": "complete_bash", "COMP_WORDS": "copilot se", "COMP_CWORD": "1"}
    assert project.run(env=completing).out.split() == ["sessions"]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_a_termination_still_gives_the_object_with_what_was_written(project, number, code):
    create = Call("apply_patch", {"path": "a", "old_text": "", "new_text": "x"})
    provider = project.serve([Reply(calls=[create]), Reply("endless", hang_after=2)])
    process = project.start("ask", "--json", "-y", *provider.flags(), "go")
    until(lambda: len(provider.requests) == 2)
    process.send_signal(number)
    assert json.loads(process.communicate()[0])["changed"] == ["a"]
    assert process.returncode == code


def test_a_closed_pipe_ends_the_run_quietly(project):
    process = project.start("ask", "-q", *project.serve().flags(), "go")
    process.stdout.close()
    assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize(
    ("answer", "extracted"),
    [
        ("No block.", "No block."),
        ("Here:\n```py\n  x = 1\n```\n```\nsecond\n```", "  x = 1"),
        ("````md\n```\ninner\n```\n````", "```\ninner\n```"),
        ("1. Run:\n   ~~~\n   make\n   ~~~", "make"),
        ("Use ```this``` one:\n```\r\nreal\r\n```\r\n", "real"),
    ],
)
def test_extracting_the_first_block(answer, extracted):
    assert first_fenced_block(answer).rstrip("\r\n") == extracted


def test_an_empty_block_is_no_answer_to_extract(project):
    run = project.ask([Reply("Here:\n```\n```")], "-x")
    assert (run.code, run.out) == (1, "")


def test_extract_prints_the_block_and_no_save_keeps_nothing(project):
    run = project.ask([Reply("Here:\n```\nFix it\n```")], "-x", "--no-save")
    assert (run.out, project.run("sessions").out) == ("Fix it\n", "")


@pytest.mark.parametrize("size", [1 << 20, 20 << 20])
def test_input_that_is_too_large_is_refused_with_both_sizes(project, size):
    run = project.ask([], stdin=b"word " * (size // 5))
    assert (run.code, run.requests) == (2, [])
    assert len(re.findall(r"\d+(?:,\d{3})+", run.err)) == 2


def test_a_budget_counts_tokens_and_not_characters(project):
    assert project.ask([], "--context-window", "8000", stdin="語".encode() * 9000).code == 2


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "pattern": "^(a|aa)+$"}, "a" * 60 + "!"),
        ({"patternProperties": {"^(a|aa)+$": {}}, "additionalProperties": False}, {"a" * 60 + "!": 1}),
    ],
)
def test_a_schemas_pattern_cannot_hang(project, schema, value):
    project.write({"s.json": json.dumps(schema)})
    assert project.ask(lambda _: Reply(calls=[Call("answer", {"value": value})]), "--schema", "s.json").code == 1


@pytest.mark.parametrize("text", ['{"items":' * 300 + "{}" + "}" * 300, "[" * 99_999, '{"$ref": "#"}'])
def test_a_bottomless_schema_is_wrong_usage(project, text):
    project.write({"s.json": text})
    assert project.ask([Reply(calls=[Call("answer", {"value": 1})])], "--schema", "s.json").code == 2


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["sesions"], "`sessions`"),
        (["-p", "hi"], "copilot ask"),
        (["--json", "ask", "hi"], "copilot ask --json"),
        (["ask", "--schema"], "requires an argument"),
    ],
)
def test_a_slip_on_the_command_line_gets_a_hint(project, arguments, cure):
    run = project.run(*arguments)
    assert run.code == 2
    assert cure in run.err


def test_without_a_terminal_a_first_message_is_asked_with_stdin(project):
    provider = project.serve()
    assert project.run("sum this up", *provider.flags(), stdin=b"piped words").out == "done\n"
    assert "piped words\n</stdin>\n\nsum this up" in provider.requests[0]


def test_a_plain_ask_imports_nothing_heavy(project):
    project.ask([])  # starts the host
    run = project.ask([], env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.err.splitlines()}
    assert "copilot" in imported
    assert not imported & {
        "typer",
        "litellm",
        "acp",
        "pydantic",
        "rich",
        "prompt_toolkit",
        "asyncio",
        "jsonschema",
        "yaml",
        "string",
    }


def echoing_the_last_word(request):
    prompt = request.body["messages"][1]["content"]
    return Reply(calls=[Call("answer", {"value": prompt.split()[-1]})])


@pytest.mark.parametrize(("rule", "code"), [({"pattern": "^ghp_"}, 0), ({"maxLength": 30}, 1), ({"const": TOKEN}, 0)])
def test_a_schema_holds_for_the_answer_with_its_secrets_back(project, rule, code):
    project.write({"s.json": json.dumps({"type": "string"} | rule)})
    run = project.ask(echoing_the_last_word, "--schema", "s.json", prompt=f"repeat {TOKEN}")
    assert (run.code, run.out) == (code, "" if code else f'"{TOKEN}"\n')
    assert TOKEN not in run.requests[-1]


@pytest.mark.parametrize("flag", ["--check", "-m", "-f", "--resume", "--log", "--tool-choice", "--profile", "--"])
def test_bytes_that_are_no_text_in_an_argument_are_no_crash(project, flag):
    run = project.ask([], "--json", flag, "openai/\udcff\x1b", prompt="caf\udce9")
    assert "bug" not in (run.json["error"] or "")


def test_a_refused_request_does_not_displace_the_last_session(project):
    project.ask([], prompt="the zebra")
    assert project.ask(lambda _: Reply("prompt is too long", status=400), prompt="word " * 999).code == 2
    assert "the zebra" in project.ask([], "-c").requests[0]


@pytest.mark.parametrize("text", ['{"$schema": 3}', '{"maximum": NaN}', '{"pattern": "("}', '{"type": "word"}'])
def test_a_malformed_schema_is_wrong_usage(project, text):
    project.write({"s.json": text})
    assert project.ask([], "--schema", "s.json").code == 2


def test_a_schemas_pattern_may_name_a_class_of_letters(project):
    project.write({"s.json": json.dumps({"type": "string", "pattern": r"^\p{L}+$"})})
    assert project.ask([Reply(calls=[Call("answer", {"value": "é"})])], "--schema", "s.json").code == 0


@pytest.mark.parametrize("prompt", ["/undo", "/clear", "/review no-such-branch"])
def test_a_command_that_ask_cannot_carry_out_is_wrong_usage(project, prompt):
    project.git("init")
    run = project.ask([], prompt=prompt)
    assert (run.code, run.requests) == (2, [])


def test_slow_stdin_is_pointed_out_and_read_to_its_end(project):
    provider = project.serve()
    process = project.start("ask", *provider.flags(), "go", stdin=subprocess.PIPE)
    assert b"-n" in process.stderr.readline()
    process.communicate(b"late words")
    assert "late words" in provider.requests[0]


def test_no_stdin_leaves_it_unread(project):
    assert "piped words" not in project.ask([], "-n", stdin=b"piped words").requests[0]
