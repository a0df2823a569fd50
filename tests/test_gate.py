"""Each answer to the question, and what the gate makes of it."""

import base64
import random

import pytest

from copilot.events import Action, Decision, Outcome, Verdict
from tests.editing import NO, YES, Editing, envelope, replace

LINES = "".join(f"line {n};\n" for n in range(1, 41))
TWO_HUNKS = [replace("f", "line 2;", "TWO"), replace("f", "line 30;", "THIRTY")]
JAPANESE = "# 名前を受け取って挨拶を返します\n" * 3
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
ALL = Decision(Verdict.APPROVED_FOR_TURN)


def picked(*kept):
    return Decision(Verdict.PICKED, kept=frozenset(kept))


def editing(old, new):
    """The user replaces `old` in the first file, in an editor that saves LF."""

    def answer(proposal):
        file = proposal.files[0]
        return Decision(Verdict.EDITED, texts={file.path: file.new_text.replace("\r\n", "\n").replace(old, new)})

    return answer


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LINES, "utf-8"),
        (LINES.replace("\n", "\r\n"), "utf-8-sig"),
        (LINES.replace("\n", "\r"), "utf-8"),
        (LINES.replace("5;\n", "5;\r\n").rstrip(), "utf-16"),
        (JAPANESE + LINES, "cp932"),
    ],
)
@pytest.mark.parametrize(("index", "old", "new"), [(0, "line 2;", "TWO"), (1, "line 30;", "THIRTY")])
def test_only_the_picked_hunk_is_written(project, text, encoding, index, old, new):
    project.write({"f": text.encode(encoding)})
    Editing(project.root).turn(TWO_HUNKS, answers=[picked(("f", index))])
    assert project.files() == {"f": text.replace(old, new).encode(encoding)}


@pytest.mark.parametrize(
    "start", ["é".encode() * 30 + b"\xff\n", b"caf\xe9 \x81\n", JAPANESE.encode("cp932") + b"\x87\x90\n"]
)
@pytest.mark.parametrize("answers", [[picked(("f", 0))], [editing("THIRTY", "line 30;"), YES]])
def test_bytes_that_do_not_decode_and_encode_alike_survive_a_review(project, start, answers):
    project.write({"f": start + LINES.encode()})
    Editing(project.root).turn(TWO_HUNKS, answers=answers)
    assert project.files() == {"f": start + LINES.replace("line 2;", "TWO").encode()}


def test_an_edit_inside_a_private_key_shows_none_of_it(project):
    body = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(12)]
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *body, "-----END " + "PRIVATE KEY-----", ""])
    project.write({"f": LINES + key})
    user = Editing(project.root)
    user.turn(TWO_HUNKS, answers=[editing(body[5] + "\n", ""), YES])
    assert "The user changed" in str(user.model.requests)
    assert body[5] not in str(user.model.requests)


def test_the_model_is_told_which_hunks_were_written(project):
    project.write({"f": LINES})
    turn = Editing(project.root).turn(TWO_HUNKS, answers=[picked(("f", 1))])
    written, declined = turn.results[0].content.split("Declined")
    assert "+THIRTY" in written
    assert "TWO" not in written
    assert "+TWO" in declined
    assert turn.done.exit_code == 0


def test_a_call_whose_file_is_not_picked_is_declined(project):
    project.write({"a": "1\n"})
    patches = [replace("a", "1", "2"), replace("b", "", "new\n")]
    turn = Editing(project.root).turn(patches, answers=[picked(("a", 0))])
    assert [result.outcome for result in turn.results] == [Outcome.OK, Outcome.DECLINED]
    assert project.files() == {"a": b"2\n"}


def test_picking_nothing_is_a_decline(project):
    project.write({"f": LINES})
    assert Editing(project.root).turn(TWO_HUNKS, answers=[picked()]).done.exit_code == 4


def test_a_move_with_edits_is_one_hunk(project):
    project.write({"f": LINES})
    user = Editing(project.root)
    move = envelope("*** Update File: f", "*** Move to: g", "@@", "-line 2;", "+TWO", "@@", "-line 30;", "+THIRTY")
    user.turn([move], answers=[picked(("g", 0))])
    assert [(file.path, file.action) for file in user.questions[0].files] == [("g", Action.MOVE)]
    assert project.files() == {"g": LINES.replace("line 2;", "TWO").replace("line 30;", "THIRTY").encode()}


def test_a_pick_that_breaks_the_syntax_is_flagged(project):
    project.write({"f.py": "x = [\n" + "    1,\n" * 20 + "]\n"})
    patches = [replace("f.py", "[", "("), replace("f.py", "]", ")")]
    turn = Editing(project.root).turn(patches, answers=[picked(("f.py", 0))])
    assert "does not parse" in turn.results[0].content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_an_edit_takes_the_encoding_and_endings_of_the_file(project, encoding):
    project.write({"f": (JAPANESE + "a\r\nb\r\nc").encode(encoding)})
    Editing(project.root).turn([replace("f", "b", "B")], answers=[editing("B", "名\nmore"), YES])
    assert project.files() == {"f": (JAPANESE + "a\r\n名\r\nmore\r\nc").encode(encoding)}


def test_an_edit_is_asked_about_again(project):
    user = Editing(project.root)
    user.turn([replace("f.py", "", "x = 1\n")], answers=[editing("1", "("), NO])
    assert user.questions[1].files[0].new_text == "x = (\n"
    assert "does not parse" in user.questions[1].warnings[0]
    assert project.files() == {}


def test_the_model_is_told_of_an_edit_without_its_secrets(project):
    project.write({"f": "x = 1\n"})
    user = Editing(project.root)
    turn = user.turn([replace("f", "1", "2")], answers=[editing("2", f"mine('{TOKEN}')"), YES])
    assert "-x = 2\n+x = mine(" in turn.results[0].content
    assert TOKEN not in str(user.model.requests)
    assert TOKEN.encode() in project.files()["f"]


def test_an_edit_that_the_encoding_cannot_hold_is_offered_again(project):
    project.write({"f": (JAPANESE + "a\n").encode("cp932")})
    user = Editing(project.root)
    user.turn([replace("f", "a", "b")], answers=[editing("b", "😀"), NO])
    assert "Your edit of f is not in this diff" in user.questions[1].warnings[0]
    assert "😀" in user.questions[1].files[0].new_text


def test_editing_the_change_away_is_a_decline(project):
    project.write({"f": "1\n"})
    assert Editing(project.root).turn([replace("f", "1", "2")], answers=[editing("2", "1")]).done.exit_code == 4


def test_a_guessed_encoding_is_named(project):
    project.write({"f": (JAPANESE + "a\n").encode("cp932")})
    user = Editing(project.root)
    user.turn([replace("f", "a", "b")])
    assert "encoding guessed" in user.questions[0].files[0].notes[0]


def test_a_decline_shows_once_for_a_batch(project):
    project.write({"f": LINES})
    turn = Editing(project.root).turn(TWO_HUNKS, answers=[NO])
    assert [bool(result.summary) for result in turn.results] == [True, False]


def test_approving_the_turn_ends_with_the_turn(project):
    user = Editing(project.root)
    user.turn([replace("a", "", "1")], [replace("b", "", "1")], answers=[ALL])
    user.turn([replace("c", "", "1")], answers=[NO])
    assert sorted(project.files()) == ["a", "b"]


def test_approving_the_turn_does_not_cover_loosening_an_ignore_file(project):
    project.write({".gitignore": "private\nother\n"})
    Editing(project.root).turn([replace("a", "", "1")], [replace(".gitignore", "private\n", "")], answers=[ALL, NO])
    assert project.files()[".gitignore"] == b"private\nother\n"


def saving(project, files):
    """The user saves `files` while the question waits, and says yes."""
    return lambda _: project.write(files) or YES


@pytest.mark.parametrize("patch", [replace("f", "1", "2"), replace("new", "", "2"), envelope("*** Delete File: f")])
def test_nothing_is_written_if_a_file_changes_during_the_question(project, patch):
    project.write({"f": "1\n"})
    mine = {"f": b"1 mine\n", "new": b"mine\n"}
    turn = Editing(project.root).turn([replace("other", "", "x"), patch], answers=[saving(project, mine)])
    assert project.files() == mine
    assert turn.done.exit_code == 1


def test_a_new_patch_makes_up_for_one_that_was_overtaken(project):
    project.write({"f": "1\n"})
    patch = [replace("f", "1", "2")]
    turn = Editing(project.root).turn(patch, patch, answers=[saving(project, {"f": "1 mine\n"}), YES])
    assert turn.done.exit_code == 0


def test_unsaved_work_is_refused_before_the_question(project):
    project.write({"f": "1\n"})
    user = Editing(project.root, unsaved_text={"f": "1\nunsaved\n"}.get)
    assert "unsaved changes" in user.turn([replace("f", "1", "2")]).results[0].content
    assert not user.questions


def test_work_typed_during_the_question_is_not_overwritten(project):
    project.write({"f": "1\n"})
    buffers = {}
    user = Editing(project.root, unsaved_text=buffers.get)
    user.turn([replace("f", "1", "2")], answers=[lambda _: buffers.update(f="1\nunsaved\n") or YES])
    assert project.files() == {"f": b"1\n"}


def test_a_buffer_that_differs_only_in_endings_and_mark_is_saved(project):
    project.write({"f": "\ufeff1\r\n"})
    Editing(project.root, unsaved_text={"f": "1\n"}.get).turn([replace("f", "1", "2")])
    assert project.files() == {"f": "\ufeff2\r\n".encode()}
