"""Instructions, commands and skills."""

from pathlib import Path

import pytest

from copilot.context.commands import commands
from copilot.context.instructions import standing_instructions
from copilot.context.system_prompt import Situation, system_prompt
from copilot.folders import config_dir
from copilot.workspace.files import Workspace
from tests.conftest import turn
from tests.wires import Call, Reply

SKILL = "---\nname: release\ndescription: How we cut a release\n---\nTag with a leading v.\n"


def instructions(root):
    return standing_instructions(Workspace(root))[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_users_come_first_then_those_from_the_git_top_down(project, encoding):
    project.git("init")
    project.write({"AGENTS.md": "Die Größe für das Café\r\n".encode(encoding), "CLAUDE.md": "unused"})
    project.write({"web/.github/copilot-instructions.md": "inner", config_dir() / "AGENTS.md": "mine"})
    assert list(instructions(project.root / "web").values()) == ["mine", "Die Größe für das Café\n", "inner"]


def test_imports_are_followed_once_and_only_to_visible_files(project):
    project.write({"docs/style.md": "See @more.md and @../AGENTS.md", "docs/more.md": "x", "quoted.md": "x"})
    project.write({".env": "x", "../outside.md": "x", "ignored.md": "x", ".gitignore": "ignored.md"})
    (project.root / "link.md").symlink_to(".env")
    project.write({"AGENTS.md": "@docs/style.md. @.env @../outside.md @ignored.md @link.md `@quoted.md` a@quoted.md"})
    assert list(instructions(project.root)) == ["AGENTS.md", "docs/style.md", "docs/more.md"]


def test_long_instructions_are_cut_with_a_remark_and_short_ones_are_spared(project):
    project.write({"AGENTS.md": "@short.md " + "word " * 9000, "short.md": "All of this stays."})
    text, remarks = system_prompt(Workspace(project.root), Situation(), budget=4000)
    assert len(text) < 6000
    assert "All of this stays." in text
    assert remarks == ["AGENTS.md is too long for this model's window; only its start is sent."]


def test_an_edit_to_the_instructions_counts_from_the_next_turn(project):
    conversation = project.converse(provider := project.serve())
    turn(conversation)
    project.write({"AGENTS.md": "New rule."})
    turn(conversation)
    assert ["New rule." in request for request in provider.requests] == [False, True]


def test_a_subfolders_own_go_once_also_across_runs(project):
    project.write({"web/AGENTS.md": "Never use var.", "web/a/b.js": "b", "web/c.js": "c"})
    reads = [Reply(calls=[Call("read_file", {"path": path})]) for path in ("web/a/b.js", "web/c.js")]
    first = project.ask(reads).requests
    later = project.ask(reads, "-c").requests[-1]
    assert "Never use var." not in first[0]
    assert ["Never use var." in result for result in later.results] == [True, False, False, False]


@pytest.mark.parametrize(
    ("situation", "words"),
    [(Situation(check="make test"), "`make test`"), (Situation(piped=True), "A script reads")],
)
def test_the_prompt_tells_of_a_check_or_a_pipe_only_where_there_is_one(project, situation, words):
    workspace = Workspace(project.root)
    assert words in system_prompt(workspace, situation, 9000)[0]
    assert words not in system_prompt(workspace, Situation(), 9000)[0]


@pytest.mark.parametrize("model", ["openai/fake", "openai/gpt-4.1"])
def test_the_fixed_part_of_a_request_is_small(project, model):
    assert project.ask([], "-m", model).requests[0].size < 5400


@pytest.mark.parametrize("path", [".claude/commands/audit.md", ".github/prompts/audit.prompt.md", "OWN"])
def test_a_command_is_sent_with_its_arguments_and_titles_the_session(project, path):
    text = "\ufeff---\r\ndescription: Look: closely\r\nargument-hint: [a] [b]\r\n---\r\nAudit $ARGUMENTS now.\r\n"
    project.write({config_dir() / "commands/audit.md" if path == "OWN" else path: text})
    assert (
        project.ask([], prompt="/audit the cart").requests[0].body["messages"][1]["content"].endswith("the cart now.")
    )
    assert project.run("sessions").out.endswith("/audit the cart\n")


def test_a_command_runs_nothing_attaches_nothing_and_displaces_no_built_in(project):
    project.write(
        {".claude/commands/a.md": "!`touch ran` @.env", ".claude/commands/plan.md": "usurper", ".env": "hush"}
    )
    assert "hush" not in project.ask([], prompt="/a").requests[0]
    assert "ran" not in project.files()
    assert "Plan the following" in project.ask([], prompt="/plan it").requests[0]


def test_piped_text_is_never_a_command(project):
    project.write({".claude/commands/audit.md": "Expanded."})
    provider = project.serve()
    project.run("ask", *provider.flags(), stdin=b"/audit")
    assert provider.requests[0].body["messages"][1]["content"].endswith("/audit")


def test_review_sends_the_diff_with_edits_off(project):
    project.write({"a.py": "old_line\n"})
    for command in ("init", "add .", "commit -m start"):
        project.git(*command.split())
    project.write({"a.py": "new_line\n"})
    (request,) = project.ask([], prompt="/review").requests
    assert "-old_line\n+new_line" in request
    assert len(request.body["tools"]) == 3


@pytest.mark.parametrize("prompt", ["/review", "/review HEAD"])
def test_a_review_of_no_changes_asks_no_model(project, prompt):
    project.write({"a.py": "old_line\n"})
    for command in ("init", "add .", "commit -m start"):
        project.git(*command.split())
    run = project.ask([], prompt=prompt)
    assert (run.code, run.requests) == (2, [])
    assert "nothing to review" in run.err


@pytest.mark.parametrize(
    "front", ["description: >\n  Cut a\n  release", 'description: "Cut a release"', "description: Cut a\n  release"]
)
def test_a_description_is_read_in_each_form(project, front):
    project.write({".agents/skills/release/SKILL.md": f"---\n{front}\nname: release\n---\nText."})
    assert commands(Workspace(project.root))[0]["release"].description == "Cut a release"


@pytest.mark.parametrize(
    "text",
    ["No front matter.", "---\ndescription: x\nText.", "---\ndescription: [x\n---\nText.", b"\0\1\2\xff\0\0\0\0"],
)
def test_a_malformed_skill_is_named_and_skipped(project, text):
    project.write({".agents/skills/bad/SKILL.md": text, ".claude/skills/release/SKILL.md": SKILL})
    prompt, (remark,) = system_prompt(Workspace(project.root), Situation(), 9000)
    assert ".agents/skills/bad/SKILL.md" in remark
    assert "How we cut a release" in prompt
    assert "skills/bad" not in prompt


def test_a_skill_that_is_named_is_sent_once(project):
    project.write({".claude/skills/release/SKILL.md": SKILL})
    (request,) = project.ask([], prompt="/release now").requests
    assert request.raw.count(b"Tag with a leading v.") == 1


def test_hidden_commands_and_skills_are_not_offered(project):
    project.write(
        {".copilotignore": ".claude/", ".claude/skills/release/SKILL.md": SKILL, ".claude/commands/a.md": "x"}
    )
    assert commands(Workspace(project.root)) == ({}, {})


def test_a_skill_of_the_home_folder_is_named_and_can_be_read_but_not_its_neighbours(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    skill = Path.home().resolve() / ".claude/skills/release/SKILL.md"
    project.write({skill: SKILL, Path.home() / ".claude/notes.md": "private"})
    paths = [str(skill), str(Path.home() / ".claude/notes.md")]
    provider = project.serve([Reply(calls=[Call("read_file", {"path": path}) for path in paths])])
    turn(project.converse(provider))
    assert str(skill) in provider.requests[0]
    assert "leading v" not in provider.requests[0]
    read, refused = provider.requests[1].results
    assert "leading v" in read
    assert refused.startswith("Error:")


def test_a_review_says_how_to_read_on_in_a_long_diff(project):
    project.git("init")
    project.git("commit", "--allow-empty", "-m", "start")
    project.write({"a.py": "line\n" * 9000})
    (request,) = project.ask([], prompt="/review HEAD").requests
    assert '<diff path="." git="diff" revision="HEAD">' in request


def test_the_users_own_file_may_be_a_link_to_any_name(project):
    project.write({"../dotfiles/agents": "my-own-rule"})
    config_dir().mkdir(parents=True)
    (config_dir() / "AGENTS.md").symlink_to(project.root.parent / "dotfiles/agents")
    assert "my-own-rule" in project.ask([]).requests[0]
