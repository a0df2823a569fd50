"""What is promised of a write: on a full disk, under a kill, and beside other runs."""

import errno
import os
import subprocess
import sys
import threading

import pytest

from copilot.agent import gate
from copilot.errors import CopilotError
from copilot.events import Notice
from copilot.system.locks import locked_tree
from copilot.workspace.changes import store
from copilot.workspace.changes.undo import redo, undo
from tests.editing import NO, YES, Editing, envelope, replace

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
START = dict.fromkeys("abc", b"1\n")
EDITS = [replace(name, "1", "2") for name in START]
PATCH_LINES = [line for name in START for line in (f"*** Update File: {name}", "-1", "+2")]


def fail_once(monkeypatch, function, number):
    """The `number`th call of `os.function` finds the disk full."""
    real, calls = getattr(os, function), iter(range(1, 1000))

    def failing(*arguments):
        if next(calls) == number:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


@pytest.mark.parametrize(("function", "number"), [("replace", 1), ("replace", 3), *(("fsync", n) for n in range(1, 8))])
def test_a_full_disk_changes_nothing(project, monkeypatch, function, number):
    project.write(START)
    fail_once(monkeypatch, function, number)
    assert "No space left" in project.tool("apply_patch", **envelope("*** Add File: new/d", "+x", *PATCH_LINES))
    assert project.files() == START
    assert not (project.root / "new").exists()
    with pytest.raises(CopilotError, match="nothing to undo"):
        undo(project.root)


@pytest.mark.parametrize(
    ("later", "answer", "exit_code"),
    [(EDITS[0], YES, 0), (EDITS[1], YES, 1), (replace("a", "1", "3"), YES, 1), (EDITS[0], NO, 1)],
)
def test_only_the_same_change_makes_up_for_a_failed_write(project, monkeypatch, later, answer, exit_code):
    project.write(START)
    fail_once(monkeypatch, "replace", 1)
    assert Editing(project.root).turn([EDITS[0]], [later], answers=[YES, answer]).done.exit_code == exit_code


def test_a_disk_that_fails_for_good_halfway_is_not_said_to_be_unchanged(project, monkeypatch):
    project.write(START)
    with monkeypatch.context() as broken:
        fail_once(broken, "replace", 3)
        fail_once(broken, "replace", 2)
        fail_once(broken, "replace", 2)
        turn = Editing(project.root).turn(EDITS)
    assert "only some of the files" in turn.done.error
    undo(project.root)
    assert project.files() == START


AS_FOLDER = {
    "delete first": ["*** Delete File: a", "*** Add File: a/deep/x", "+1"],
    "add first": ["*** Add File: a/deep/x", "+1", "*** Delete File: a"],
    "move": ["*** Update File: a", "*** Move to: a/deep/x"],
}
WITH_FOLDER = {"a/deep/x": b"1\n", "b": b"1\n", "c": b"1\n"}


@pytest.mark.parametrize("form", AS_FOLDER)
def test_a_file_can_become_a_folder_and_be_undone_and_redone(project, form):
    project.write(START)
    Editing(project.root).turn([envelope(*AS_FOLDER[form])])
    assert project.files() == WITH_FOLDER
    undo(project.root)
    assert project.files() == START
    redo(project.root)
    assert project.files() == WITH_FOLDER


def test_the_conversations_diff_shows_a_file_that_became_a_folder(project):
    project.write(START)
    editing = Editing(project.root)
    editing.turn([envelope("*** Delete File: a")], [envelope("*** Add File: a/x", "+2")])
    assert [diff.path for diff in editing.conversation.changes().files] == ["a", "a/x"]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_full_disk_leaves_the_file_that_was_to_become_a_folder(project, monkeypatch, number):
    project.write(START)
    fail_once(monkeypatch, "replace", number)
    patch = envelope(*AS_FOLDER["move"], "*** Add File: a/y", "+y", *PATCH_LINES[3:])
    assert "No space left" in project.tool("apply_patch", **patch)
    assert project.files() == START


def test_undo_spares_a_users_file_in_the_folder_that_replaced_a_file(project):
    project.write(START)
    Editing(project.root).turn([envelope(*AS_FOLDER["move"])])
    project.write({"a/deep/.mine": "mine\n"})
    with pytest.raises(CopilotError, match="Move that away"):
        undo(project.root, force=True)
    assert project.files() == WITH_FOLDER | {"a/deep/.mine": b"mine\n"}


def test_a_folder_in_place_of_a_deleted_link_is_not_made_through_the_link(project):
    project.write({"real/x": "1\n"})
    (project.root / "a").symlink_to("real")
    assert "is a link" in project.tool("apply_patch", **envelope("*** Delete File: a", "*** Add File: a/y", "+y"))
    assert not (project.root / "real/y").exists()


def test_a_file_that_stays_cannot_be_a_folder_too(project):
    project.write(START)
    patch = envelope(*AS_FOLDER["delete first"], "*** Add File: a", "+2")
    assert "a is a file" in project.tool("apply_patch", **patch)


def test_a_save_while_the_new_files_are_prepared_is_not_overwritten(project, monkeypatch):
    project.write(START)
    real = os.fchmod
    monkeypatch.setattr(os, "fchmod", lambda *arguments: project.write({"a": "mine\n"}) or real(*arguments))
    Editing(project.root).turn(EDITS)
    assert project.files() == START | {"a": b"mine\n"}


DYING = """
import os, sys
from pathlib import Path
from copilot.workspace.changes.journal import Journal
from copilot.workspace.changes.undo import redo, undo
from copilot.workspace.disk import Change, node_at
root, real, allowed = Path.cwd(), os.replace, iter([True] * int(sys.argv[1]))
os.replace = lambda *paths: real(*paths) if next(allowed, False) else os._exit(9)
"""
WRITE = "Journal(root).write([Change(n, old := node_at(root / n), old._replace(data=b'2')) for n in 'abc'])"


def kill(project, statement, survived):
    died = subprocess.run([sys.executable, "-c", DYING + statement, str(survived)], cwd=project.root, check=False)
    assert died.returncode == 9


@pytest.mark.parametrize("survived", [1, 2])
def test_undo_mends_a_kill_halfway_through_writing(project, survived):
    project.write(START)
    kill(project, WRITE, survived)
    undo(project.root)
    assert project.files() == START


def test_undo_removes_what_a_kill_left_before_any_file_changed(project):
    project.write(START)
    kill(project, WRITE, 0)
    with pytest.raises(CopilotError, match="already"):
        undo(project.root)
    assert project.files() == START


def test_a_killed_forced_undo_loses_nothing(project):
    project.write(START)
    Editing(project.root).turn(EDITS)
    project.write(mine := dict.fromkeys(START, b"mine\n"))
    kill(project, "undo(root, force=True)", 1)
    undo(project.root, force=True)
    assert project.files() == START
    kill(project, "redo(root)", 1)
    redo(project.root)
    assert project.files() == mine


def owner(path):
    return path.lstat().st_uid, path.lstat().st_gid, path.lstat().st_mode & 0o7777


@needs_root
@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (["*** Update File: a", "-1", "+2"], "a"),
        (["*** Update File: a", "*** Move to: b"], "b"),
        (["*** Update File: a", "*** Move to: b", "-1", "+2"], "b"),
        (["*** Delete File: a"], None),
    ],
)
def test_owner_group_and_mode_are_kept(project, lines, name):
    project.write({"a": "1\n"})
    os.chown(project.root / "a", 1234, 1235)
    (project.root / "a").chmod(0o2750)
    Editing(project.root).turn([envelope(*lines)])
    assert not name or owner(project.root / name) == (1234, 1235, 0o2750)
    undo(project.root)
    assert owner(project.root / "a") == (1234, 1235, 0o2750)


@needs_root
def test_a_file_whose_owner_cannot_be_set_is_written_in_place(project, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    project.write({"a": "1 and more\n"})
    os.chown(project.root / "a", 1234, 1235)
    monkeypatch.setattr(os, "chown", refuse)
    Editing(project.root).turn([replace("a", "1 and more", "2")])
    assert project.files() == {"a": b"2\n"}
    assert owner(project.root / "a")[:2] == (1234, 1235)


def test_extended_attributes_survive_an_edit_and_an_undone_delete(project):
    project.write({"a": "1\n"})
    try:
        os.setxattr(project.root / "a", "user.note", b"\xffkept")
    except (OSError, AttributeError):
        pytest.skip("no extended attributes here")
    user = Editing(project.root)
    user.turn([replace("a", "1", "2")])
    user.turn([envelope("*** Delete File: a")])
    undo(project.root)
    assert os.getxattr(project.root / "a", "user.note") == b"\xffkept"


@pytest.mark.parametrize(("held", "exit_code"), [("sub", 1), ("", 1), ("sub/deep", 1), ("beside", 0)])
def test_a_run_that_is_stuck_on_an_overlapping_root_is_named_and_not_awaited(project, monkeypatch, held, exit_code):
    project.write({"sub/deep/a": "1\n", "beside/b": ""})
    monkeypatch.setattr(store, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(gate, "_SILENT_SECONDS", 0.05)
    with locked_tree(project.root / held, lambda _: None):
        turn = Editing(project.root / "sub").turn([replace("deep/a", "1", "2")])
    assert turn.done.exit_code == exit_code
    assert any(isinstance(event, Notice) and "another run" in event.text for event in turn.events) == bool(exit_code)


def test_runs_with_nested_roots_lose_no_edit(project):
    project.write({"sub/f": "".join(f"line {n};\n" for n in range(20_000))})
    together, turns = threading.Barrier(2), {}

    def run(root, path, number):
        patch = replace(path, f"line {number};", f"EDIT{number}")
        turns[number] = Editing(root).turn([patch], answers=[lambda _: (together.wait(), YES)[1]])

    jobs = [(project.root, "sub/f", 1), (project.root / "sub", "f", 2)]
    threads = [threading.Thread(target=run, args=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    reported = [number for number in (1, 2) if turns[number].done.changed]
    assert reported == [number for number in (1, 2) if b"EDIT%d" % number in project.files()["sub/f"]]
    assert reported
