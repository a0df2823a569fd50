"""Git through read_file."""

import base64
import random
import shutil

import pytest

from copilot.cancel import CancelToken
from copilot.tools import toolbox
from copilot.tools.tool import Context
from copilot.workspace.files import Workspace
from copilot.workspace.git.status import working_state
from tests.conftest import Folder

CANARY = "canary-4417"
VIEWS = [
    {"path": ".", "git": "diff"},
    {"path": ".", "git": "diff", "revision": "staged"},
    {"path": ".", "git": "diff", "revision": "HEAD~1"},
    {"path": ".", "git": "diff", "revision": "HEAD~1..HEAD"},
    {"path": ".", "git": "show"},
    {"path": ".", "git": "show", "revision": "HEAD~1"},
    {"path": ".", "git": "log"},
    {"path": "a.txt", "git": "log"},
    {"path": "a.txt", "git": "blame"},
    {"path": "a.txt", "revision": "HEAD~1"},
    {"path": "a.txt", "revision": "staged"},
]


def commit(folder, message, files=None):
    folder.write(files or {})
    folder.git("add", "--all", "--force")
    folder.git("commit", "--allow-empty", "-m", message)


@pytest.fixture
def repo(project):
    project.git("init", "-b", "main")
    commit(project, "Start", {"a.txt": "one\ntwo\n"})
    return project


def read(folder, path=".", **arguments):
    return folder.tool("read_file", path=path, **arguments)


def changed_lines(result):
    return [line for line in result.split("\n") if line[:1] in "+-" and line[:3] not in ("+++", "---", "")]


def all_views(folder):
    return "\n".join(folder.tool("read_file", **view) for view in VIEWS)


def test_diff_holds_staged_unstaged_and_new_files(repo):
    repo.write({"b.txt": "staged\n"})
    repo.git("add", "b.txt")
    repo.write({"a.txt": "one\n2\n", "new/c d.txt": "fresh\n"})
    assert changed_lines(read(repo, git="diff")) == ["-two", "+2", "+staged", "+fresh"]


def test_diff_of_the_index(repo):
    repo.write({"a.txt": "one\nstaged\n"})
    repo.git("add", "a.txt")
    repo.write({"a.txt": "later\n"})
    assert changed_lines(read(repo, git="diff", revision="staged")) == ["-two", "+staged"]


def test_diff_against_a_branch_starts_at_the_fork(repo):
    repo.git("branch", "work")
    commit(repo, "Elsewhere", {"other.txt": "theirs\n"})
    repo.git("checkout", "work")
    commit(repo, "Mine", {"b.txt": "committed\n"})
    repo.write({"c.txt": "fresh\n"})
    assert changed_lines(read(repo, git="diff", revision="main")) == ["+committed", "+fresh"]


def test_a_file_that_is_only_meant_to_be_added(repo):
    repo.write({"b.txt": "meant\n"})
    repo.git("add", "-N", "b.txt")
    assert changed_lines(read(repo, git="diff")) == ["+meant"]


def test_a_file_that_was_only_touched_is_no_change(repo):
    (repo.root / "a.txt").unlink()
    repo.write({"a.txt": "one\ntwo\n"})
    assert read(repo, git="diff").startswith("No visible file changed")


def test_a_rename_is_not_shown_line_by_line(repo):
    repo.git("mv", "a.txt", "b.txt")
    assert read(repo, git="diff").endswith("--- a/a.txt\n+++ b/b.txt\n[The content is the same.]")


def test_before_the_first_commit_all_files_are_new(project):
    project.git("init")
    project.write({"a.txt": "one\n"})
    assert changed_lines(read(project, git="diff")) == ["+one"]
    assert "no commits yet" in read(project, git="log")


def test_outside_git(project):
    assert "not in a git repository" in read(project, git="diff")


def test_a_long_diff_is_paged_without_loss(repo):
    repo.write({f"{n:03}.txt": f"{n}\n" * 40 for n in range(120)})
    lines, page = [], "Go on with start_line=1,"
    while "Go on with" in page:
        page = read(repo, git="diff", start_line=page.rpartition("start_line=")[2].partition(",")[0])
        lines += changed_lines(page)
    assert lines == [f"+{n}" for n in range(120) for _ in range(40)]


def test_a_lock_file_does_not_crowd_out_the_rest(repo):
    repo.write({"package-lock.json": "pinned\n" * 5000, "src/a.js": "mine\n"})
    assert "+mine" in read(repo, git="diff")


def test_show_gives_the_message_and_the_change(repo):
    commit(repo, "Count in digits\n\nWords were too long.", {"a.txt": "one\n2\n"})
    result = read(repo, git="show")
    assert "Words were too long." in result
    assert changed_lines(result) == ["-two", "+2"]


def test_show_without_a_revision_takes_the_paths_last_commit(repo):
    commit(repo, "Unrelated", {"other.txt": "x\n"})
    assert changed_lines(read(repo, "a.txt", git="show")) == ["+one", "+two"]


def test_log_follows_a_rename(repo):
    commit(repo, "Unrelated", {"other.txt": ""})
    repo.git("mv", "a.txt", "b.txt")
    commit(repo, "Rename")
    assert [line.partition(": ")[2] for line in read(repo, "b.txt", git="log").split("\n")] == ["Rename", "Start"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blame_numbers_the_lines_as_they_are_now(repo, encoding):
    commit(repo, "First", {"b.txt": "one\r\ntwo\r\n".encode(encoding)})
    commit(repo, "Second", {"b.txt": "one\r\n2\r\n".encode(encoding)})
    repo.write({"b.txt": "zero\r\none\r\n2\r\n".encode(encoding)})
    lines = [line.rpartition(": ")[2] for line in read(repo, "b.txt", git="blame").split("\n")]
    assert lines == ["[not committed yet]", "1\tzero", "First]", "2\tone", "Second]", "3\t2"]


def test_a_deleted_file_is_read_as_it_was(repo):
    repo.git("rm", "a.txt")
    commit(repo, "Remove")
    assert read(repo, "a.txt", revision="HEAD~1") == "1\tone\n2\ttwo"


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"revision": "mian"}, "Did you mean main?"),
        ({"revision": "master"}, "Did you mean main?"),
        ({"revision": "HEAD~5"}, "the oldest is HEAD~0"),
        ({"revision": "HEAD", "path": "aa.txt"}, "Did you mean a.txt?"),
        ({"git": "log", "path": "aa.txt"}, "Did you mean a.txt?"),
    ],
)
def test_a_mistake_names_the_nearest_good_one(repo, arguments, hint):
    assert hint in read(repo, **{"path": "a.txt"} | arguments)


@pytest.mark.parametrize("name", [".env", "private/notes.txt", "old.log", "gone/notes.txt"])
def test_a_hidden_path_is_hidden_in_every_revision(repo, name):
    commit(repo, "Add", {name: f"{CANARY}\n", "gone/.copilotignore": "notes.txt\n"})
    shutil.rmtree(repo.root / "gone")
    (repo.root / name).unlink(missing_ok=True)
    commit(repo, "Remove", {".copilotignore": "private/\n", ".gitignore": "*.log\n"})
    assert CANARY not in all_views(repo) + read(repo, name, revision="HEAD~1") + read(repo, name, git="show")


def test_a_rename_from_a_hidden_path_shows_nothing_of_the_old_file(repo):
    kept = "".join(f"line {n}\n" for n in range(30))
    commit(repo, "Add", {".env": f"{kept}{CANARY}\n"})
    (repo.root / ".env").unlink()
    commit(repo, "Rename", {"example.txt": kept})
    assert CANARY not in all_views(repo)


def test_a_file_moved_to_a_hidden_path_is_not_shown_as_deleted(repo):
    commit(repo, "Add", {"keys.txt": f"{CANARY}\n"})
    repo.git("mv", "keys.txt", ".env")
    assert CANARY not in read(repo, git="diff")


@pytest.mark.parametrize("view", [None, "diff", "log", "blame", "show"])
def test_only_a_commit_is_a_revision(repo, view):
    commit(repo, "Add", {".env": f"{CANARY}\n"})
    blob = repo.git("rev-parse", "HEAD:.env").decode().strip()
    for revision in ("HEAD:.env", ":.env", blob, "HEAD^{tree}", "--output=ran", "HEAD..--all", "HEAD^{/Add}", "^HEAD"):
        assert read(repo, "a.txt", git=view, revision=revision).startswith("Error:")


def test_a_path_is_no_pathspec(repo):
    commit(repo, "Add", {".env": f"{CANARY}\n"})
    assert all(read(repo, path, git="show").startswith("Error:") for path in (":/", ".en?", ":(top).env"))


def test_a_link_is_not_followed(repo):
    repo.write({".env": f"{CANARY}\n"})
    (repo.root / "link").symlink_to(".env")
    assert CANARY not in read(repo, git="diff")


def test_a_root_below_the_top_sees_only_itself(repo):
    commit(repo, "Add", {"app/a.txt": "inside\n", "outside.txt": f"{CANARY}\n"})
    repo.write({"app/a.txt": "edited\n", "outside.txt": f"{CANARY} again\n"})
    app = Folder(repo.root / "app")
    assert CANARY not in all_views(app)
    assert "--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-inside\n+edited" in read(app, git="diff")


def test_a_submodule_has_its_own_history(repo):
    inner = Folder(repo.root / "lib")
    inner.git("init")
    commit(inner, "Inner work", {"x.txt": "x\n"})
    commit(repo, "Add the library")
    assert "+Submodule at " in read(repo, git="show")
    assert read(repo, "lib/x.txt", git="log").endswith("Inner work")


def test_a_hunk_inside_a_key_block_is_masked(repo):
    body = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(21)]

    def key(lines):
        return "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *lines, "-----END RSA PRIVATE KEY-----\n"])

    commit(repo, f"Add\n\n{key(body[:20])}", {"a.txt": key(body[:20])})
    repo.write({"a.txt": key([*body[:10], body[20], *body[11:20]])})
    shown = all_views(repo) + read(repo, "a.txt", git="blame", start_line=9, end_line=12)
    assert [line for line in body if line[:20] in shown] == []


def test_nothing_is_run_or_written_on_a_repositorys_say_so(repo):
    commit(repo, "Add", {".gitattributes": "* filter=x diff=x\nb.txt filter=a=b\n", "b.txt": "b\n"})
    header, _, message = repo.git("cat-file", "commit", "HEAD").partition(b"\n\n")
    signed = header + b"\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n" + message
    repo.git("update-ref", "HEAD", repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=signed).strip())
    program = repo.root.parent / "program"
    program.write_text(f"#!/bin/sh\ntouch {repo.root.parent}/ran\n")
    program.chmod(0o755)
    keys = "filter.x.clean filter.x.smudge filter.a=b.process diff.x.textconv diff.x.command diff.external"
    for key in f"{keys} core.fsmonitor core.pager pager.log gpg.program".split():
        repo.git("config", key, program)
    repo.git("config", "log.showSignature", "true")
    repo.git("config", "filter.x.required", "true")
    repo.write({"a.txt": "one\nTWO\n", "b.txt": "b\n"})

    def stored():
        return {path: path.read_bytes() for path in (repo.root / ".git").rglob("*") if path.is_file()}

    before = stored()
    assert "Error:" not in all_views(repo)
    assert not (repo.root.parent / "ran").exists()
    assert stored() == before


def test_a_partial_clone_fetches_nothing(repo):
    commit(repo, "Edit", {"a.txt": "new\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", f"file://{repo.root}", repo.root.parent / "clone")
    clone = Folder(repo.root.parent / "clone")
    all_views(clone)
    assert "nothing is fetched" in read(clone, "a.txt", revision="HEAD~1")


def test_the_working_state_names_visible_files(repo):
    repo.write({"a.txt": "edited\n", "new/b.txt": "", ".env": ""})
    assert working_state(Workspace(repo.root)) == ("main", ["a.txt"], ["new/b.txt"])


@pytest.fixture
def forked(repo):
    repo.git("checkout", "-b", "work")
    commit(repo, "Theirs", {"b.txt": "theirs\n"})
    repo.git("checkout", "main")
    commit(repo, "Ours", {"c.txt": "ours\n"})
    return repo


@pytest.mark.parametrize(("revision", "expected"), [("main..work", ["+theirs", "-ours"]), ("main...work", ["+theirs"])])
def test_diff_of_a_range(forked, revision, expected):
    assert changed_lines(read(forked, git="diff", revision=revision)) == expected


def test_a_merge_is_compared_with_its_first_parent(forked):
    forked.git("merge", "work", "-m", "Merge")
    assert changed_lines(read(forked, git="show")) == ["+theirs"]


def test_diff_sees_edits_that_are_held_in_memory(repo):
    context, tools = Context(Workspace(repo.root), CancelToken()), toolbox(envelope=False)
    tools["apply_patch"].call(context, {"path": "a.txt", "old_text": "two", "new_text": "2"})
    assert changed_lines(tools["read_file"].call(context, {"path": ".", "git": "diff"}).content) == ["-two", "+2"]


def test_an_added_folder_has_its_own_history(repo):
    library = Folder(repo.root.parent / "library")
    library.git("init")
    commit(library, "Library work", {"x.txt": "x\n", ".env": CANARY})
    context = Context(Workspace(repo.root, added=[library.root]), CancelToken())
    result = toolbox(envelope=False)["read_file"].call(context, {"path": str(library.root), "git": "show"})
    assert changed_lines(result.content) == ["+x"]
