import os
import random
import shutil

import pytest

from copilot import folders
from copilot.context.instructions import standing_instructions
from copilot.folders import config_dir
from copilot.workspace.files import Workspace
from copilot.workspace.visibility.rules import loosens
from tests.conftest import Folder

NAMES = ["a", "b", "ab", "a.log", "b.c", "é", "x y", "#h", "!n", "[a]", "A"]
GLOBS = [*NAMES, "*", "**", "*.log", "a*", "?", "??", "[ab]", "[!a]*", "\\#h", "\\!n", "\\[a]", "*.[ch]", "x\\ y"]
GLOBS += ["[[:alpha:]]", "a[[:punct:][:lower:]]*", "a[!x]b"]


def visible(root):
    return set(Workspace(root).walk())


@pytest.mark.parametrize("seed", range(12))
def test_the_visible_files_are_those_that_git_lists(project, seed):
    rng = random.Random(seed)
    project.git("init")

    def rules():
        patterns = ("/".join(rng.choices(GLOBS, k=rng.choice([1, 1, 1, 2, 3]))) for _ in range(rng.randint(1, 5)))
        return "".join(
            rng.choice(["", "", "!", "/", "!/"]) + p + rng.choice(["", "", "", "/", "/", " ", "[a-"]) + "\n"
            for p in patterns
        )

    for _ in range(40):
        path = project.root.joinpath(*rng.choices(NAMES, k=rng.randint(1, 4)))
        if not any(parent.is_file() for parent in path.parents) and not path.exists():
            project.write({path: ""})
    project.git("--literal-pathspecs", "add", *rng.sample(sorted(project.files()), 3))
    folders = sorted({project.root} | {(project.root / name).parent for name in project.files()})
    for _ in range(15):
        project.write({project.root / ".gitignore": rules(), rng.choice(folders) / ".gitignore": rules()})
        project.write({".git/info/exclude": rules(), config_dir().parent / "git/ignore": rules()})
        listed = set(os.fsdecode(project.git("ls-files", "-zco", "--exclude-standard")).split("\0")[:-1])
        assert visible(project.root) == listed
        workspace = Workspace(project.root)
        assert {name for name in project.files() if workspace.is_visible(name)} == listed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", [".gitignore", ".copilotignore"])
def test_rules_hold_however_they_were_saved(project, name, encoding):
    project.write(
        {name: "privé/  \r\n# Größe für das Café\r\n*.log\t\r\n".encode(encoding), "privé/a": "", "b.log": "", "c": ""}
    )
    assert visible(project.root) == {name, "c"}


def test_later_layers_override_earlier_ones_but_no_project_lifts_a_secret(project):
    project.write(
        dict.fromkeys(["build/api.py", "build/junk", ".env", ".env.example", "x.pem", "keep.pem", "mine"], "")
    )
    project.write({".gitignore": "build/\n.env*\n", ".copilotignore": "!build/api.py\n!x.pem\n!.env\n"})
    project.write({config_dir() / "ignore": "!keep.pem\nmine\n.*ignore\n"})
    assert visible(project.root) == {"build/api.py", "keep.pem"}
    assert "`build/` in .gitignore" in project.tool("read_file", path="build/junk")


def test_a_parents_rule_that_would_hide_the_root_is_skipped(project):
    project.git("init")
    project.write({".gitignore": "*\n*.log\n", "work/a.py": "", "work/b.log": ""})
    assert visible(project.root / "work") == {"a.py"}


def test_a_nested_repository_keeps_its_own_index_and_excludes(project):
    inner = Folder(project.root / "inner")
    inner.git("init")
    inner.write(
        {".gitignore": "*.gen\n", "tracked.gen": "", "other.gen": "", "mine": "", ".git/info/exclude": "mine\n"}
    )
    inner.git("add", "-f", "tracked.gen")
    assert visible(project.root) == {"inner/.gitignore", "inner/tracked.gen"}


def test_the_tools_own_files_stay_hidden_when_the_project_holds_them(project, tmp_path):
    project.write({config_dir() / "config.toml": "", folders.state_dir() / "x": "", "../.copilotignore": "!*"})
    assert visible(tmp_path.resolve()) == {".copilotignore"}
    assert "always hidden" in Folder(tmp_path.resolve()).tool(
        "apply_patch", path="config/copilot/ignore", new_text="!*"
    )


def test_no_name_for_the_rules_is_writable(project):
    project.write({"rules.txt": "secret\n"})
    (project.root / ".copilotignore").symlink_to("rules.txt")
    assert "only the user" in project.tool("apply_patch", path="rules.txt", old_text="secret", new_text="")
    assert "only the user" in project.tool("apply_patch", path="sub/.CopilotIgnore", old_text="", new_text="!x")


@pytest.mark.parametrize("link", [".copilotignore", "sub/.copilotignore"])
def test_rules_cannot_be_planted_behind_a_link(project, link):
    project.write({".gitignore": "private\n", "sub/private": "canary"})
    (project.root / link).symlink_to(project.root / "rules.txt")
    project.tool("apply_patch", path="rules.txt", old_text="", new_text="!private\n")
    assert "canary" not in project.tool("read_file", path="sub/private")


def test_a_stray_byte_disables_no_rule(project):
    project.write({".gitignore": b"# caf\xe9\n" + "données/\n".encode(), "données/a": ""})
    assert visible(project.root) == {".gitignore"}


@pytest.mark.parametrize("link", ["AGENTS.md", "packages/app/AGENTS.md"])
@pytest.mark.parametrize("target", [".aws/credentials", ".git/config", "private/notes"])
def test_linked_instructions_bring_in_nothing_hidden(project, link, target):
    project.git("init")
    project.write({".gitignore": "private/\n", ".aws/credentials": "x", "private/notes": "x", "packages/app/a": ""})
    (project.root / link).symlink_to(project.root / target)
    assert standing_instructions(Workspace(project.root / "packages/app"))[0] == {}


def test_hints_and_the_head_start_show_nothing_hidden(project):
    project.write(
        {".gitignore": "vault/\n", "vault/passwords.py": "def load_password(): return 'canary'\n", ".env": "canary"}
    )
    (project.root / "AGENTS.md").symlink_to(".env")
    assert "vault" not in project.tool("read_file", path="passwords.py") + project.tool("grep", pattern="load_passwd")
    assert "canary" not in project.ask([], prompt="Show load_password in vault/passwords.py and .env").requests[0]


def test_nothing_that_a_repository_configures_is_run(project, monkeypatch):
    project.git("init")
    trap = f"#!/bin/sh\ntouch '{project.root}/ran'\n"
    project.write({".gitignore": "x\n", "x": "", "bin/git": trap})
    (project.root / "bin/git").chmod(0o755)
    project.git("config", "core.fsmonitor", str(project.root / "bin/git"))
    monkeypatch.setenv("PATH", f"bin:{project.root}/bin:{os.path.dirname(shutil.which('git'))}")
    monkeypatch.chdir(project.root)
    assert visible(project.root) == {".gitignore", "bin/git"}
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a\n", "a\nb\n# note\n", False),
        ("a\n!b\n", "a\n", False),
        ("a\n", "#a\n", True),
        ("!b\n*\n", "*\n!b\n", True),
        ("", "!a", True),
    ],
)
def test_what_loosens_an_ignore_file(before, after, expected):
    assert loosens(before, after) == expected
