import contextlib
import difflib
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from copilot.masking.masker import Masker
from copilot.patch.diff import changed_spans, unified
from copilot.patch.operations import PatchError, Replacement
from copilot.patch.parse import parse
from copilot.workspace.changes.editing import Editable
from copilot.workspace.changes.undo import undo
from tests.conftest import Folder

TRICKY = ["", " ", "x", "x ", "  x", "\tx", "y", "-- a", "++ b", "@@", "\\", "```", "*** End Patch", "é", "\f", "“q”"]
lines = st.lists(st.sampled_from(TRICKY), max_size=14)
endings = st.sampled_from(["\n", "\r\n", "\r"])
JAPANESE, GERMAN = "名前を受け取って挨拶を返します", "Die Größe der Datei für das „Café“ ist überprüft (“q”)"
# Each with a first line from which the encoding can be told.
encodings = st.sampled_from(
    [("utf-8", ""), ("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), ("utf-32-le", "\ufeff"),
     ("cp1252", GERMAN), ("cp932", JAPANESE)]
)  # fmt: skip


def apply_edit(data, edit, verbatim=False):
    editable = Editable("f", data, Masker(enabled=False))
    return editable.to_bytes(editable.edited(edit, verbatim=verbatim))


def as_patch(hunks):
    marked = (line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in hunks)
    return "--- a/f\n+++ b/f\n" + "".join(marked)


def applied(data, patch):
    (operation,) = parse(patch)
    return apply_edit(data, operation.edit, verbatim=operation.verbatim)


@given(lines, lines, endings, encodings, st.booleans(), st.booleans(), st.booleans())
def test_a_diff_of_two_files_gives_the_second(old, new, ending, encoding, old_ends, new_ends, ours):
    codec, head = encoding
    mark, head = head[: head == "\ufeff"], head.removeprefix("\ufeff")
    texts = ["\n".join([head, "top", *body]) + "\n" * ends for body, ends in ((old, old_ends), (new, new_ends))]
    texts = [text.encode(codec, "ignore").decode(codec) for text in texts]
    assume(texts[0] != texts[1])
    before, after = ((mark + text.replace("\n", ending)).encode(codec) for text in texts)
    sides = [
        [line + "\n" for line in text.split("\n")[:-1]] + [text.rpartition("\n")[2]] * (text[-1] != "\n")
        for text in texts
    ]
    hunks = unified(*sides) if ours else list(difflib.unified_diff(*sides))[2:]
    assert applied(before, as_patch(hunks)) == after


@given(
    st.lists(st.tuples(st.sampled_from(TRICKY), st.sampled_from(["\n", "\r\n"])).map("".join), max_size=12), st.data()
)
def test_a_programs_diff_of_mixed_endings_is_exact(old, data):
    new = data.draw(st.permutations(old))[: data.draw(st.integers(0, 12))]
    assume(old != new)
    assert applied("".join(old).encode(), as_patch(unified(old, new))) == "".join(new).encode()


@given(st.binary(max_size=40), st.binary(max_size=40), endings, st.text("xy \n", max_size=8))
def test_bytes_outside_an_edit_never_change(head, tail, ending, new):
    head, tail = (b"some words " + head + ending.encode(), b" more words" + tail)
    try:
        after = apply_edit(head + b"NEEDLE" + tail, Replacement("NEEDLE", f"<{new}>"))
    except PatchError:
        assume(False)
    assert after.startswith(head + b"<")
    assert after.endswith(b">" + tail)


@given(st.text("ab \n", max_size=30), st.text("ab\n", min_size=1, max_size=4), st.text("abc\n", max_size=5))
def test_an_exact_replacement_agrees_with_pythons(text, old, new):
    assume(old in text and (new or f" {old}" not in text))  # a deleted line takes its indentation along
    assert apply_edit(text.encode(), Replacement(old, new, True)) == text.replace(old, new).encode()


@given(lines, lines)
def test_changed_spans_rebuild_the_second(old, new):
    rebuilt = list(old)
    for a, b, c, d in reversed(list(changed_spans(old, new))):
        rebuilt[a:b] = new[c:d]
    assert rebuilt == new


FRAGMENTS = [
    "*** Begin Patch", "*** End Patch", "*** Update File: a", "*** Update File: d/b", "*** Add File: n/c",
    "*** Add File:",
    "*** Delete File: a", "*** Delete File: link", "*** Move to: m", "*** Move to: d", "*** End of File", "@@", "@@ x",
    "@@ -1 +1 @@", "@@ -0,0 +1,9 @@", "@@ -0 +0 @@", "--- a/a", "+++ b/a", "--- /dev/null", "+++ /dev/null",
    '--- "a\\x"',
    "diff --git a/a b/m", "diff --git ", "rename from a", "rename to m", "new mode 100755", "new file mode 100644",
    "\\ No newline", "```", "-x", "+y", " x", "+", "-", "", "\r", "+a\rb", "--- a/a\n+++ b/a", "*** Update File: link",
]  # fmt: skip
patches = st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("\n".join)


@given(st.one_of(st.text(), patches), st.sampled_from([b"", b"x", b"x\n", b"x\r\nx\r\n"]))
def test_no_text_raises_anything_but_a_patch_error(text, data):
    with contextlib.suppress(PatchError):
        for operation in parse(text):
            assert isinstance(apply_edit(data, operation.edit), bytes)


STEPS = [
    "*** Update File: a\n-x\n+y", "*** Update File: link\n+z", "*** Delete File: a", "*** Delete File: link",
    "*** Add File: a\n+new", "*** Add File: n/e/w\n+x", "*** Add File: a/below\n+x",
    "*** Update File: d/b\n*** Move to: m",
    "*** Update File: link\n*** Move to: d/moved", "*** Update File: d/b\n-absent\n+x", "*** Add File: link\n+x",
]  # fmt: skip


def snapshot(root):
    def content(path):
        return path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    return {path: (content(path), path.lstat().st_mode) for path in root.rglob("*")}


@settings(max_examples=150)
@given(st.lists(st.one_of(patches, st.lists(st.sampled_from(STEPS), max_size=3).map("\n".join)), max_size=5))
def test_a_refusal_changes_nothing_and_undo_restores_everything(turns):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(Path(scratch).resolve())
        folder.write({"a": b"x\r\n", "d/b": b"\xef\xbb\xbfx"})
        (folder.root / "d/b").chmod(0o750)
        (folder.root / "link").symlink_to("a")
        states = [snapshot(folder.root)]
        for patch in turns:
            if folder.tool("apply_patch", patch=patch).startswith("Error:"):
                assert snapshot(folder.root) == states[-1]
            else:
                states.append(snapshot(folder.root))
        for state in reversed(states[:-1]):
            undo(folder.root)
            assert snapshot(folder.root) == state


@given(lines, lines)
def test_no_diff_is_smaller(old, new):
    assert sum(b - a + d - c for a, b, c, d in changed_spans(old, new)) == Indel.distance(old, new)


def test_an_added_block_is_not_split_at_lines_that_the_file_already_had():
    old = ["a {", "}", "", "z {", "}", "", "end"]
    new = ["first", "a {", "}", "", "b {", "}", "", "c {", "}", "", "z {", "}", "", "last"]
    assert list(changed_spans(old, new)) == [(0, 0, 0, 1), (3, 3, 4, 10), (6, 7, 13, 14)]


@pytest.mark.parametrize("kinds", [5, 10**9])
def test_a_huge_diff_stays_small(kinds):
    chance = random.Random(0)
    old = [str(chance.randrange(kinds)) for _ in range(25_000)]
    new = list(old)
    for _ in range(100):
        new.insert(chance.randrange(len(new)), new.pop(chance.randrange(len(new))))
    spans = list(changed_spans(old, new))
    assert sum(b - a + d - c for a, b, c, d in spans) <= 200
    for a, b, c, d in reversed(spans):
        old[a:b] = new[c:d]
    assert old == new
