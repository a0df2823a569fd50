"""The loop, as seen from outside."""

import json
from itertools import pairwise

import pytest

from tests.conftest import turn
from tests.wires import Call, Reply


def edit(old, new, path="a.txt"):
    return Reply(calls=[Call("apply_patch", {"path": path, "old_text": old, "new_text": new})])


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (Call("shell <|x|>", {}), "read_file, list_dir"),
        (Call("grep", '{"pattern": NaN}'), "JSON"),
        (Call("grep", "[" * 5000), "JSON"),
        (Call("grep", {"pattern": ["a"]}), "pattern"),
        (Call("read_file", '{"path": "\\ud800"}'), "surrogate"),
        (Call("read_file", {"path": "a.txt", "start_line": True}), "start_line"),
        (Call("read_file", {"path": "A.text"}), "a.txt"),
    ],
)
def test_a_bad_call_is_explained_and_the_loop_goes_on(project, call, hint):
    project.write({"a.txt": "one\n"})
    run = project.ask([Reply(calls=[call])])
    assert run.out == "done\n"
    assert run.requests[1].results[0].startswith("Error:")
    assert hint in run.requests[1].results[0]


def test_each_request_extends_the_last_also_across_runs(project):
    project.write({"a.txt": "one\n"})
    same_id = [Reply(calls=[Call("list_dir", {"depth": depth}, id="0")]) for depth in (1, 2)]
    requests = project.ask([*same_id, edit("one", "two")], "-y").requests + project.ask([], "-c").requests
    for earlier, later in pairwise(request.body["messages"] for request in requests):
        assert later[: len(earlier)] == earlier


def test_the_last_call_of_a_truncated_reply_never_runs(project):
    calls = [Call("apply_patch", {"path": name, "old_text": "", "new_text": "x"}) for name in ("whole", "cut")]
    project.ask([Reply(calls=calls, truncated=True)], "-y")
    assert list(project.files()) == ["whole"]


def test_calls_after_the_step_limit_are_dropped(project):
    run = project.ask([Reply(calls=[Call("list_dir")]), edit("", "x")], "-y", "--max-steps", "1", "--json")
    assert (run.code, run.json["status"], run.json["steps"], project.files()) == (3, "limit", 2, {})
    assert project.ask([], "-c").code == 0


def test_a_repeated_call_is_warned_about_then_stopped(project):
    run = project.ask(lambda _: Reply(calls=[Call("list_dir")]))
    assert run.code == 3
    assert ["Warning" in result for result in run.requests[-1].results] == [False] * 2 + [True] * 3


def test_a_cost_limit_that_cannot_hold_is_refused(project):
    run = project.ask([], "--max-cost", "1")
    assert (run.code, run.requests) == (2, [])
    assert "price" in run.err


def test_read_only_offers_no_patch_tool(project):
    run = project.ask([edit("", "x")], "--read-only", "-y")
    assert "apply_patch" not in json.dumps(run.requests[0].body)
    assert "read-only" in run.requests[1].results[0]
    assert project.files() == {}


def test_a_limit_outranks_a_decline(project):
    assert project.ask([edit("", "x")]).code == 4
    assert project.ask([edit("", "x")], "--max-steps", "1").code == 3


def test_loosening_an_ignore_file_needs_the_user_but_tightening_does_not(project):
    project.write({".gitignore": "dist/\n"})
    assert project.ask([edit("dist/\n", "dist/\n*.log\n", ".gitignore")], "-y").code == 0
    assert project.ask([edit("*.log\n", "*.log\n!dist/\n", ".gitignore")], "-y").code == 4
    assert project.files() == {".gitignore": b"dist/\n*.log\n"}


def test_a_check_gets_three_more_tries(project):
    project.write({"a.txt": "0\n"})
    script = [reply for n in range(9) for reply in (edit(str(n), str(n + 1)), Reply("tried"))]
    run = project.ask(script, "-y", "--check", "cat a.txt; false")
    assert (run.code, project.files()["a.txt"]) == (5, b"4\n")


def test_a_check_has_a_time_limit_and_runs_only_after_writes(project):
    assert project.ask([], "--check", "false").code == 0
    run = project.ask([edit("", "x")], "-y", "--check", "sleep 60 | cat", env={"COPILOT_CHECK_TIMEOUT": "0.2"})
    assert run.code == 5
    assert "stopped after" in run.requests[2]


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ('{"name": "list_dir", "arguments": {}}', True),
        ('```json\n{"name": "list_dir", "parameters": {"path": "."}}\n```', True),
        ('<tool_call>{"name": "list_dir", "arguments": {}}</tool_call>\n' * 2, True),
        ("{'name': 'grep', 'arguments': {'pattern': 'x', 'ignore_case': False}}", True),
        ('Like this:\n```json\n{"name": "list_dir", "arguments": {}}\n```', False),
        ('{"name": "list_dir", "arguments": {}} is how', False),
        ('{"name": "my_package", "arguments": {}}', False),
    ],
)
def test_only_a_reply_that_is_nothing_but_a_call_is_run(project, text, is_call):
    assert len(project.ask([Reply(text)]).requests) == 1 + is_call


def test_text_that_came_with_a_dropped_call_is_no_answer(project):
    run = project.ask(lambda _: Reply("Let me look.", [Call("list_dir")]), "--max-steps", "1")
    assert (run.code, run.out) == (3, "")


def test_the_cost_limit_stops_a_turn(project):
    run = project.ask(lambda _: Reply(calls=[Call("list_dir")]), "-m", "openai/gpt-4.1", "--max-cost", "0.000001")
    assert (run.code, len(run.requests)) == (3, 1)
    assert "--max-cost" in run.err


def test_an_empty_answer_is_a_failure(project):
    assert project.ask([Reply(" \n")]).code == 1


def test_an_answer_cut_at_the_output_limit_is_printed_as_a_limit(project):
    run = project.ask([Reply("half", truncated=True)])
    assert (run.code, run.out) == (3, "half\n")


def test_a_required_call_that_never_comes_is_a_failure(project):
    run = project.ask([], "--tool-choice", "grep")
    assert (run.code, run.out, len(run.requests)) == (1, "", 3)


def test_a_failing_check_outranks_a_decline(project):
    project.write({".gitignore": "dist/\n"})
    assert project.ask([edit("", "x"), edit("dist/", "", ".gitignore")], "-y", "--check", "false").code == 5


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", "ABSOLUTE"])
def test_no_tool_leaves_the_root(project, path):
    project.write({"../outside.txt": "far away\n"})
    (project.root / "link.txt").symlink_to("../outside.txt")
    path = path.replace("ABSOLUTE", str(project.root.parent / "outside.txt"))
    calls = [Call("read_file", {"path": path}), Call("grep", {"pattern": "far", "path": path})]
    provider = project.serve([Reply(calls=[*calls, *edit("far", "near", path).calls])])
    turn(project.converse(provider, yes=True))
    assert [result[:6] for result in provider.requests[1].results] == ["Error:"] * 3
    assert (project.root.parent / "outside.txt").read_text() == "far away\n"


def test_nothing_in_a_project_configures_the_tool(project):
    settings = {".env": "COPILOT_YES=1", "config.toml": "yes = true", "copilot/config.toml": "yes = true"}
    project.write(settings)
    assert project.ask([edit("", "x")], env={"XDG_CONFIG_HOME": "."}).code == 4
    assert project.files().keys() == settings.keys()
