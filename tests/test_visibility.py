import os
import random
import re
import shutil

import pytest

from copilot import folders
from copilot.context.instructions import standing_instructions
from copilot.errors import Refusal
from copilot.folders import config_dir
from copilot.workspace.disk import Change, Node
from copilot.workspace.files import Workspace
from copilot.workspace.visibility.guard import loosens_rules
from copilot.workspace.visibility.rules import loosens
from tests.conftest import Folder

NAMES = ["a", "b", "ab", "a.log", "b.c", "é", "x y", "#h", "!n", "[a]", "A", "a\r", " a", "a "]
GLOBS = [*NAMES[:-3], "*", "**", "*.log", "a*", "?", "??", "[ab]", "[!a]*", "\\#h", "\\!n", "\\[a]", "*.[ch]", "x\\ y"]
GLOBS += [
    "[[:alpha:]]",
    "a[[:punct:][:lower:]]*",
    "a[!x]b",
    "a[\r]",
    "a\r\r",
    " a",
    "a\\ ",
    "***",
    "[]a]",
    "[^a]",
    "[a/]",
    "[\\]a]",
]


def visible(root):
    return set(Workspace(root).walk())


@pytest.mark.parametrize("seed", range(6))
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
    for _ in range(10):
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


def test_a_rule_hides_a_name_whose_accents_are_decomposed(project):
    project.write({".gitignore": "priv\u00e9/\n", "prive\u0301/a": ""})
    assert visible(project.root) == {".gitignore"}


def test_the_icon_rule_of_macos_templates_hides_only_the_icon(project):
    project.write({".gitignore": "Icon[\r]\n", "Icon\r": "", "Icon": "", "Icons/a": ""})
    assert visible(project.root) == {".gitignore", "Icon", "Icons/a"}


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
    assert loosens(before.encode(), after.encode()) == expected


def refusal(workspace, path, **how):
    with pytest.raises(Refusal) as caught:
        workspace.resolve(path, **how)
    return str(caught.value)


SECRET_FILES = """
prod.env.bak .env~ #.env# .#.env ..env.swp .env.local server.key.old .server.key.swp id_rsa.bak deploy_ed25519 .NETRC.1
.npmrc.backup-20240101 terraform.tfstate.backup .cargo/credentials .config/gh/hosts.yml.orig .aws.old/config
""".split()  # noqa: SIM905
DATA_FILES = ["secrets.yaml", "a/credentials.json", "credentials (1).json", "prod.tfvars", "kubeconfig", "Secrets.yml~"]
SOURCE_FILES = """
secrets.py credentials/store.go credentials.ts secrets.example.yaml id_rsa.pub .env.example environment.ts key.go
crypto_rsa/sign.c locales/auth.json keymap.1 config.json
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", SECRET_FILES + DATA_FILES)
def test_a_secret_file_and_its_copies_are_hidden(project, name):
    project.write({name: "", ".copilotignore": "!*\n"})
    assert visible(project.root) == {".copilotignore"}
    assert "built-in rule" in refusal(Workspace(project.root), name)


def test_source_with_a_like_name_is_visible(project):
    project.write(dict.fromkeys(SOURCE_FILES, ""))
    assert visible(project.root) == set(SOURCE_FILES)


def test_tracking_shows_a_data_file_but_no_other_secret(project):
    project.git("init")
    project.write(dict.fromkeys(SECRET_FILES + DATA_FILES, ""))
    project.git("add", ".")
    assert visible(project.root) == set(DATA_FILES)


@pytest.mark.parametrize(
    ("root", "name"),
    [(".config", "gh/hosts.yml"), (".config/gcloud/legacy", "a.json"), (".ssh", "work"), (".docker", "config.json")],
)
def test_secrets_stay_hidden_wherever_the_root_lies(project, root, name):
    project.write({f"{root}/{name}": ""})
    assert visible(project.root / root) == set()


@pytest.mark.parametrize("name", [".aiignore", ".aiexclude", ".cursorignore", ".geminiignore", ".aiderignore"])
def test_another_assistants_file_only_hides(project, name):
    project.write(
        {".gitignore": "built\n", name: "*.csv\n!open.csv\n!built\n", "a.csv": "", "open.csv": "", "built": ""}
    )
    assert visible(project.root) == {".gitignore", name, "open.csv"}


def test_one_assistants_file_does_not_lift_anothers(project):
    project.write({".aiignore": "a\n", ".cursorignore": "!a\n", "a": ""})
    assert "a" not in visible(project.root)


@pytest.mark.parametrize("root", ["", "store", "store/hooks"])
def test_a_git_directory_is_hidden_under_any_name(project, root):
    project.git("init", "--bare", "store")
    project.write({config_dir() / "ignore": "!*\n"})
    assert visible(project.root / root) == set()


def test_a_worktree_inside_its_bare_repository_is_visible(project):
    project.git("init", "--bare", "store")
    project.write({"store/main/.git": "gitdir: ..\n", "store/main/a": ""})
    assert visible(project.root / "store/main") == {"a"}


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("out/[id]/a b.txt", {".gitignore": "out/\n"}),
        ("out/x/a.log", {".gitignore": "out/\n*.log\n", "out/x/.gitignore": "*\n"}),
        ("out/a", {".gitignore": "out/\n", ".cursorignore": "a\n"}),
        ("out/a", {".gitignore": "a\n", "out/.copilotignore": "a\n"}),
        ("out/.env", {".gitignore": "out/\n"}),
        (".aws/config", {}),
    ],
)
@pytest.mark.parametrize("root", ["", "app"])
def test_the_line_that_an_error_suggests_shows_the_file(project, root, path, rules):
    project.git("init")
    Folder(project.root / root).write({path: "", **rules})
    line, file = re.search(r"add the line `(.*)` to (.*)\.$", refusal(Workspace(project.root / root), path)).groups()
    project.write({file: line + "\n"})
    assert path in visible(project.root / root)


def test_an_outer_gitignore_stops_at_a_nested_repository(project):
    project.git("init")
    project.git("init", "lib")
    project.write({".gitignore": "*.xml\n", ".copilotignore": "*.csv\n", "lib/a.xml": "", "lib/a.csv": ""})
    project.write({"fake/.git/x": "", "fake/a.xml": ""})
    assert visible(project.root) == {".gitignore", ".copilotignore", "lib/a.xml"}


@pytest.mark.parametrize(
    "settings",
    [
        "[core]\n\texcludesFile = {rules} ; mine\n",
        '[CORE] excludesfile="{rules}"\r\n',
        "[include]\npath = more\n",
        '[includeIf "gitdir:{root}/"]\npath = more\n',
        '[includeIf "gitdir:/elsewhere/"]\npath = more\n',
        '[includeIf "gitdir:**/project/"]\npath = more\n',
        '[core "other"]\nexcludesfile = {rules}\n#[core]\n',
    ],
)
@pytest.mark.parametrize("place", ["../config/git", ".git"])
def test_gits_settings_hold_without_git(project, monkeypatch, tmp_path, place, settings):
    project.git("init")
    rules = tmp_path / "my rules"
    project.write({rules: "notes\n", "notes": "", "a": "", f"{place}/more": f"[core]\nexcludesfile = {rules}\n"})
    project.write({f"{place}/config": settings.format(rules=rules, root=project.root)})
    listed = set(project.git("ls-files", "-o", "--exclude-standard").decode().split())
    monkeypatch.setenv("PATH", "/nonexistent")
    assert visible(project.root) == listed


def test_a_worktrees_excludes_hold_when_git_refuses(project):
    project.git("init")
    project.git("commit", "--allow-empty", "-m", "first")
    project.git("worktree", "add", "../other")
    project.write({".git/info/exclude": "notes\n", "../other/notes": "", ".git/config": "[broken"})
    assert visible(project.root.parent / "other") == set()


@pytest.fixture
def sparse(project):
    project.git("init")
    project.write({".gitignore": "*.log\n", ".copilotignore": "*.csv\n", "app/a.py": "", "app/a.csv": ""})
    project.git("add", ".")
    project.git("commit", "-m", "first")
    project.git("sparse-checkout", "set", "--no-cone", "/app/")
    project.write({"app/a.log": "", "app/new.py": ""})
    return project


def test_a_sparse_checkouts_rules_come_from_the_index(sparse):
    assert visible(sparse.root) == {"app/a.py", "app/new.py"}


def test_rules_that_cannot_be_had_from_the_index_hide_all(sparse, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    assert "sparse checkout" in refusal(Workspace(sparse.root), "app/a.log")


def loosened(project, path, text):
    workspace = Workspace(project.root)
    workspace.resolve(path, writing=True)
    return loosens_rules(workspace, Change(path, workspace.node(path), Node(text.encode(), 0o100644)))


def test_replacing_rules_that_a_sparse_checkout_leaves_out_loosens_them(sparse):
    assert loosened(sparse, ".gitignore", "# none\n")


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (".cursorignore", "", True),
        (".cursorignore", "a\nb\n", False),
        ("new/.gitignore", "!a\n", True),
        ("new/.gitignore", "node_modules/\n", False),
        ("excludes", "", True),
        ("shared.conf", "[core]\nexcludesfile =\n", True),
        ("store/HEAD", "ref: refs/heads/main\n", True),
        (".gitignore", "local.py\nvendor/\n", True),
        (".gitignore", "local.py\ndeps/\n", False),
        ("templates/head", "<title>", False),
    ],
)
def test_which_changes_are_put_to_the_user(project, path, text, expected):
    project.git("init")
    project.git("config", "core.excludesfile", "excludes")
    project.git("config", "include.path", "../shared.conf")
    project.write({".cursorignore": "a\n", "excludes": "b\n", ".gitignore": "local.py\n"})
    project.write({"vendor/local.py": "", "deps/a.c": ""})
    assert loosened(project, path, text) == expected
