"""Undo and redo."""

import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copilot.errors import CopilotError
from copilot.folders import project_state
from copilot.workspace.changes import contents, store
from copilot.workspace.changes.undo import redo, undo
from tests.editing import Editing, envelope, replace

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def user(project):
    project.write({"a": "1\r\n", "b": "1\n"})
    return Editing(project.root, yes=True)


def counting(user, name, *numbers):
    """A turn for each number, which raises the file's to it."""
    for number in numbers:
        user.turn([replace(name, str(number - 1), str(number))])


def stored_files(project):
    return [path for path in project_state(project.root, "undo").rglob("*") if path.is_file()]


def test_undo_and_redo_walk_through_the_turns(project, user):
    states = [project.files()]
    for patch in (replace("a", "1", "2"), envelope("*** Update File: a", "*** Move to: new/c", "*** Delete File: b")):
        user.turn([patch])
        states.append(project.files())
    for step, expected in ((undo, 1), (undo, 0), (redo, 1), (redo, 2), (undo, 1)):
        step(project.root)
        assert project.files() == states[expected]
    assert not (project.root / "new").exists()


def test_a_link_comes_back_as_a_link(project, user):
    (project.root / "link").symlink_to("a")
    user.turn([envelope("*** Delete File: link")])
    undo(project.root)
    assert (project.root / "link").readlink() == Path("a")


def test_undo_after_an_edit_by_the_user_changes_nothing(project, user):
    user.turn([replace("a", "1", "2"), replace("b", "1", "2")])
    project.write({"b": "mine\n"})
    with pytest.raises(CopilotError, match=r"b changed since.*--force"):
        undo(project.root)
    assert project.files() == {"a": b"2\r\n", "b": b"mine\n"}


def test_an_edit_by_the_user_between_two_writes_of_a_turn_is_spared(project, user):
    user.turn([replace("b", "1", "2")], lambda: project.write({"b": "2 mine\n"}) or [replace("b", "2", "3")])
    with pytest.raises(CopilotError, match="changed since"):
        undo(project.root)


@pytest.mark.parametrize("mine", [{"a": b"wholly \0 different"}, {}])
def test_a_forced_undo_gives_the_old_bytes_and_redo_the_users(project, user, mine):
    counting(user, "a", 2)
    (project.root / "a").unlink()
    project.write(mine)
    undo(project.root, force=True)
    assert project.files()["a"] == b"1\r\n"
    redo(project.root)
    assert project.files() == {"b": b"1\n"} | mine


def test_redo_spares_an_edit_since_the_undo_and_a_forced_one_can_be_undone(project, user):
    counting(user, "b", 2)
    undo(project.root)
    project.write({"b": "mine\n"})
    with pytest.raises(CopilotError, match="changed since the undo"):
        redo(project.root)
    redo(project.root, force=True)
    assert project.files()["b"] == b"2\n"
    undo(project.root)
    assert project.files()["b"] == b"mine\n"


def test_a_later_turn_does_not_take_redo_away(project, user):
    counting(user, "a", 2)
    undo(project.root)
    counting(user, "b", 2)
    assert redo(project.root) == ["a"]
    assert undo(project.root) == ["a"]


def test_undo_never_skips_a_turn_unasked(project, user):
    counting(user, "a", 2)
    counting(user, "b", 2)
    project.write({"b": "1\n"})
    with pytest.raises(CopilotError, match="already"):
        undo(project.root)
    assert undo(project.root) == ["a"]


def test_a_conversation_undoes_and_redoes_only_its_own_turns(project, user):
    other = Editing(project.root, yes=True)
    counting(user, "a", 2)
    counting(other, "b", 2)
    assert user.conversation.undo() == ["a"]
    with pytest.raises(CopilotError, match="nothing to undo in this conversation"):
        user.conversation.undo()
    with pytest.raises(CopilotError, match="nothing to redo in this conversation"):
        other.conversation.redo()


def test_a_turn_goes_on_after_another_run_has_undone_its_start(project, user):
    user.turn([replace("a", "1", "2")], lambda: undo(project.root) and [replace("b", "1", "2")])
    assert undo(project.root) == ["b"]


def test_what_a_check_reformats_is_undone_with_the_turn(project, user):
    user.conversation.set_check("echo formatted >> b")
    counting(user, "b", 2)
    undo(project.root)
    assert project.files()["b"] == b"1\n"
    redo(project.root)
    assert project.files()["b"] == b"2\nformatted\n"


def test_a_check_does_not_make_an_edit_by_the_user_the_turns(project, user):
    user.conversation.set_check("echo formatted >> b")
    user.turn([replace("b", "1", "2")], lambda: project.write({"b": "mine\n"}) or [])
    with pytest.raises(CopilotError, match="changed since"):
        undo(project.root)


def test_a_rewind_is_redone_a_turn_at_a_time(project, user):
    counting(user, "b", 2, 3, 4)
    user.conversation.rewind(2)
    assert project.files()["b"] == b"2\n"
    redo(project.root)
    assert project.files()["b"] == b"3\n"
    redo(project.root)
    assert project.files()["b"] == b"4\n"


def test_a_rewind_takes_back_all_turns_or_none(project, user):
    counting(user, "a", 2)
    counting(user, "b", 2)
    project.write({"a": "mine"})
    with pytest.raises(CopilotError, match="a changed since"):
        user.conversation.rewind(2)
    assert project.files()["b"] == b"2\n"


def test_a_forced_rewind_keeps_an_edit_between_its_turns_for_redo(project, user):
    counting(user, "b", 2)
    project.write({"b": "2 mine\n"})
    counting(user, "b", 3)
    user.conversation.rewind(2, force=True)
    redo(project.root)
    assert project.files()["b"] == b"2 mine\n"


def test_the_changes_of_a_conversation_span_its_turns(project, user):
    counting(user, "b", 2, 3)
    counting(Editing(project.root, yes=True), "a", 2)
    assert [(file.old_text, file.new_text) for file in user.conversation.changes().files] == [("1\n", "3\n")]


def test_even_a_forced_undo_does_not_write_through_a_new_link(project, user, tmp_path):
    user.turn([replace("sub/c", "", "1")])
    (project.root / "sub").rename(tmp_path / "outside")
    (project.root / "sub").symlink_to(tmp_path / "outside")
    with pytest.raises(CopilotError, match="has become a link"):
        undo(project.root, force=True)
    assert (tmp_path / "outside/c").exists()


@pytest.mark.parametrize("damage", [b"{", b"[]\n", b'{"format":2}\n', b"\xff\n"])
@pytest.mark.parametrize("part", ["record", "content"])
def test_damage_can_be_set_aside(project, user, damage, part):
    counting(user, "a", 2)
    counting(user, "b", 2)
    folder = project_state(project.root, "undo")
    damaged = max(folder.glob("*.jsonl")) if part == "record" else folder / "contents" / contents.digest_of(b"1\n")
    damaged.write_bytes(damage)
    with pytest.raises(CopilotError, match=r"set aside|already"):
        undo(project.root, force=True)
    assert undo(project.root) == ["a"]


def test_a_record_of_a_later_format_is_left_alone(project, user):
    counting(user, "a", 2)
    max(project_state(project.root, "undo").glob("*.jsonl")).write_text('{"format":3}\n')
    with pytest.raises(CopilotError, match="Upgrade"):
        undo(project.root, force=True)


def test_records_are_private(project, user):
    counting(user, "a", 2)
    assert {path.stat().st_mode & 0o077 for path in stored_files(project)} == {0}


def test_many_turns_on_a_large_file_share_one_base(project, user):
    noise = random.Random(0)
    start = "".join(f"row {n}: {noise.randbytes(8).hex()}\n" for n in range(10_000)).encode()
    project.write({"big": start})
    for number in range(10):
        user.turn([replace("big", f"row {number}:", "ROW"), replace("big", f"row 900{number}:", "ROW")])
        project.write({"big": project.files()["big"] + b"by the user\n"})
    assert sum(path.stat().st_size for path in stored_files(project)) < len(start)
    for _ in range(10):
        undo(project.root, force=True)
    assert project.files()["big"] == start


@pytest.mark.parametrize(("limit", "value"), [("MAX_TURNS", 4), ("MAX_BYTES", 2000)])
def test_the_oldest_records_go_first(project, user, monkeypatch, limit, value):
    monkeypatch.setattr(store, limit, value)
    counting(user, "b", *range(2, 14))
    assert len(stored_files(project)) < 20
    with pytest.raises(CopilotError, match="no longer on record"):
        user.conversation.rewind(12)
    user.conversation.rewind(2)
    assert project.files()["b"] == b"11\n"


BYTES = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"a longer line\n", b"\0\xff", b"\r"])).map(b"".join)


@given(BYTES, BYTES)
def test_a_delta_gives_the_exact_bytes(base, data):
    assert contents._joined(contents._delta(base, data), base) == data


@pytest.mark.parametrize("sample", ["undo-1.jsonl", "undo-2"])
def test_stored_records_undo_and_redo(project, sample):
    folder = project_state(project.root, "undo")
    folder.mkdir(parents=True)
    if (SAMPLES / sample).is_dir():
        shutil.copytree(SAMPLES / sample, folder, dirs_exist_ok=True)
    else:
        shutil.copy(SAMPLES / sample, folder)
    project.write(written := {"a.py": b"LIMIT = 4\n", "new/b": b"b\n"})
    for name in written:
        (project.root / name).chmod(0o644)
    undo(project.root)
    assert project.files() == {"a.py": b"LIMIT = 3\r\n"}
    redo(project.root)
    assert project.files() == written
