"""What a patch keeps of a file, the ways that it may be written, and the slips that are refused."""

import json
import shutil
import subprocess
import unicodedata

import pytest

from copilot.tools.apply_patch import ENVELOPE_TOOL, REPLACING_TOOL

BODY = "function pay() {\n  check();\n  charge();\n  log(1);\n}\n"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def as_hunk(old, new):
    lines = [f"-{line}" for line in old.split("\n")] + [f"+{line}" for line in new.split("\n")]
    return "\n".join(["*** Update File: f", *lines])


@pytest.mark.parametrize("form", ["replacement", "hunk"])
@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a('L’essai dure 14')\n", "a('L'essai dure 14')", "a('L'essai dure 30')", "a('L’essai dure 30')\n"),
        ("1\u00a0km – far\n", "1 km - far", "2 km - far, isn't it", "2\u00a0km – far, isn't it\n"),
        ("“a” b\n“c” d\n", '"a" b\n"c" d', '"a" x\nnew\n"c" y', "“a” x\nnew\n“c” y\n"),
        (decomposed("été = 1\n"), "été = 1", "été = 2", decomposed("été = 2\n")),
        ("été = 1\n", decomposed("été = 1"), decomposed("été = 2"), "été = 2\n"),
        (decomposed("이름 = 1\n"), "이름 = 1", "이름 = 2", decomposed("이름 = 2\n")),
        ("one line  \nnext\n", "one line\nnext", "a line\nlast", "a line  \nlast\n"),
        ("\tsay(“a”, 1)\n\tb\n", '    say("a", 1)\n    b', '    say("a", 2)\n    b', "\tsay(“a”, 2)\n\tb\n"),
        ("a\r\nb\nc\r\n", "a\nb\nc", "x\nb\nz", "x\r\nb\nz\r\n"),
        ("it’s\n", "it’s", "it's", "it's\n"),
    ],
)
def test_what_old_and_new_text_share_stays_as_the_file_has_it(project, form, before, old, new, after):
    project.write({"f": before})
    arguments = {"patch": as_hunk(old, new)} if form == "hunk" else {"path": "f", "old_text": old, "new_text": new}
    result = project.tool("apply_patch", **arguments)
    assert project.files() == {"f": after.encode()}, result


def test_a_match_after_decomposed_accents_lands_on_its_own_columns(project):
    project.write({"f": decomposed("été, café, thé\n")})
    project.tool("apply_patch", path="f", old_text="café", new_text="eau")
    assert project.files()["f"].decode() == decomposed("été, eau, thé\n")


def test_a_match_never_parts_a_letter_from_its_accent(project):
    project.write({"f": decomposed("café cafe\n")})
    project.tool("apply_patch", path="f", old_text="cafe", new_text="bar")
    assert project.files()["f"].decode() == decomposed("café bar\n")


ELISIONS = [
    "// ... no changes in this part", "// no changes here", "# ... snip ...", "/* ... */", "// existing code",
    "# (unchanged)", "// same as before", "<!-- rest of the file -->", "// … le reste", "... rest of the body ...",
    "[rest of the function unchanged]", "// keep the existing logic", "// checks omitted for brevity",
    "if (x) { /* unchanged */ }", "% ... as above", '"""... other methods ..."""', "// this part remains the same",
]  # fmt: skip


@pytest.mark.parametrize("remark", ELISIONS)
def test_a_remark_in_the_place_of_code_is_refused(project, remark):
    project.write({"f": BODY})
    new = f"function pay() {{\n  {remark}\n  log(2);\n}}\n"
    assert "real code" in project.tool("apply_patch", path="f", old_text=BODY, new_text=new)


@pytest.mark.parametrize(
    "new",
    [
        "  // ... and only then charge\n  bill();",
        "  // The total is unchanged when the card is refused, so nothing is charged twice.",
        "  bill(...rest);",
        "  ...rest",
        "  if (due) { // same as before\n    charge();\n  }",
        "  // No changes yet\n  charge(0);",
    ],
)
def test_a_remark_in_earnest_is_written(project, new):
    project.write({"f": BODY})
    project.tool("apply_patch", path="f", old_text="  charge();", new_text=new)
    assert project.files()["f"].decode() == BODY.replace("  charge();", new)


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "new.yaml", "new_text": "1\tname: shop\n2\t\n3\tport: 80\n"},
        {"path": "new.go", "new_text": "   11→func f() {\n   12→\tg()\n   13→}\n"},
        {"patch": "*** Add File: new.py\n+7\tx = 1\n+8\ty = 2"},
        {"path": "f", "old_text": "  check();", "new_text": "2\t  verify();"},
        {"path": "f", "old_text": "  check();\n  charge();", "new_text": "2\t  check();\n3\t  bill();\n  more();"},
        {"patch": "*** Update File: f\n-  check();\n+12\t  a();\n+13\t  b();"},
    ],
)
def test_a_reads_line_numbers_are_refused(project, arguments):
    project.write({"f": BODY})
    assert "line numbers" in project.tool("apply_patch", **arguments)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("ids.tsv", "1\tone\n2\ttwo\n"),
        ("ids.txt", "id\tname\n1\tone\n2\ttwo\n"),
        ("ids.txt", "1\tone\tun\n2\ttwo\tdeux\n"),
        ("ids.txt", "1\n2\n3\n"),
        ("ids.txt", "1\tone\n"),
    ],
)
def test_numbered_data_is_written(project, path, text):
    project.tool("apply_patch", path=path, new_text=text)
    assert project.files() == {path: text.encode()}


def test_numbered_lines_may_join_their_like(project):
    project.write({"f": "1\tone\n"})
    project.tool("apply_patch", path="f", old_text="one\n", new_text="one\n2\ttwo\n3\tthree\n")
    assert project.files() == {"f": b"1\tone\n2\ttwo\n3\tthree\n"}


@pytest.mark.parametrize(
    "patch",
    [
        "*** Update File: f\n-a\n+A\n*** End Patch\n@@\n-c\n+C\n*** End Patch",
        "*** Update File: f\n-a\n+A\n*** End Patch\n-c\n+C",
        "*** Add File: g\n+one\n*** End Patch\n+two\n*** End Patch",
        "*** Update File: f\n-a\n+A\n*** End Patch\n--- a/g\n+++ b/g\n@@\n+x",
        "--- a/f\n+++ b/f\n@@\n-a\n+A\n*** End Patch\n-c\n+C",
        "--- a/f\n+++ b/f\n@@\n-a\n+A\n*** End Patch\n*** Delete File: f",
        "```\n--- a/f\n+++ b/f\n@@\n-a\n+A\n```\n@@\n-c\n+C",
        "*** Edit File: f\n-a\n+A\n*** Add File: g\n+x",
        "*** Remove File: f\n*** Add File: g\n+x",
        "*** Add File: g\n*** Move to: h\n+x",
        "*** Add File: g\n+x\n@@count = 1",
        "*** Add File: g\n+x\n\\section{y}",
        "*** Add File: g\n+x\n*** Update File: f",
        "--- /dev/null\n+++ b/g\n@@\n+x\n--- a/f\n+++ b/f",
    ],
)
def test_no_part_of_a_patch_is_dropped(project, patch):
    project.write({"f": "a\nb\nc\n"})
    assert project.tool("apply_patch", patch=patch).startswith("Error:")


@pytest.mark.parametrize(
    "patch",
    [
        "*** Begin Patch\n  *** Update File: f\n@@\n a\n-b\n+B\n  *** End Patch",
        "    *** Begin Patch\n    *** Update File: f\n    @@\n     a\n    -b\n    +B\n    *** End Patch\n",
        "*** Begin Patch\n*** Update File: f\n a\n-b\n+B\n *** End Patch \n",
        "  ```diff\n  --- a/f\n  +++ b/f\n  @@ -2 +2 @@\n  -b\n  +B\n  ```",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update file: f\n-b\n+B\n*** End Patch\nEOF",
        "Plan:\n- raise b\n\n*** Update File: f\n-b\n+B\n*** End Patch\n---\n- `b` is now `B`",
        "--- old/f\t2024-01-01 10:00:00\n+++ new/f\t2024-01-01 10:00:01\n@@ -2 +2 @@\n-b\n+B",
        "diff --git i/f w/f\nindex 1..2 100644\n--- i/f\n+++ w/f\n@@ -2 +2 @@\n-b\n+B",
        "diff --git a/f b/f\n-b\n+B",
    ],
)
def test_the_ways_to_write_a_patch(project, patch):
    project.write({"f": "a\nb\n"})
    result = project.tool("apply_patch", patch=patch)
    assert project.files() == {"f": b"a\nB\n"}, result


def test_an_envelopes_marker_can_be_a_line_of_context(project):
    project.write({"f": "*** Add File: x\n*** End Patch\nb\n"})
    project.tool("apply_patch", patch="*** Update File: f\n *** Add File: x\n *** End Patch\n-b\n+B\n*** End Patch")
    assert project.files() == {"f": b"*** Add File: x\n*** End Patch\nB\n"}


OLD_TREE = {"src/kept": b"1\n2\n", "src/gone": b"x\n"}
NEW_TREE = {"src/kept": b"1\n3\n", "src/made": b"y\n"}


@pytest.mark.parametrize("zone", ["UTC0", "EST5", "IST-5:30"])
@pytest.mark.parametrize("tops", [("a", "b"), ("shop-1.0", "shop-1.1")])
def test_a_diff_of_two_folders_applies_at_the_root(project, env, tmp_path, zone, tops):
    for top, tree in zip(tops, (OLD_TREE, NEW_TREE), strict=True):
        type(project)(tmp_path / top, env).write(tree)
    patch = subprocess.run(["diff", "-ruN", *tops], cwd=tmp_path, env=env | {"TZ": zone}, capture_output=True).stdout
    project.write(OLD_TREE)
    result = project.tool("apply_patch", patch=patch.decode())
    assert project.files() == NEW_TREE, result


def test_a_diff_against_a_backup_applies_to_the_folder_in_the_project(project):
    project.write(NEW_TREE)
    type(project)(project.root / "backup", {}).write({"kept": OLD_TREE["src/kept"], "gone": OLD_TREE["src/gone"]})
    patch = subprocess.run(["diff", "-ruN", "backup", "src"], cwd=project.root, capture_output=True).stdout
    shutil.rmtree(project.root / "src")
    (project.root / "backup").rename(project.root / "src")
    result = project.tool("apply_patch", patch=patch.decode())
    assert project.files() == NEW_TREE, result


def test_two_folders_that_may_mean_a_move_are_refused(project):
    project.write({"src/f": "a\n", "f": "a\n"})
    assert "two files" in project.tool("apply_patch", patch="--- src/f\n+++ lib/f\n@@\n-a\n+b")


def test_a_hunk_from_nothing_creates_its_file(project):
    project.tool("apply_patch", patch="--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+a\n")
    assert project.files() == {"f": b"a\n"}


@pytest.mark.parametrize(
    "path", ["~/x", "~me/x", "$HOME/x", "%APPDATA%/x", "C:/x", "src\\x.py", "file:///x", "`x.py`", "x.py\n", "x "]
)
def test_a_path_meant_for_another_program_makes_nothing(project, path):
    project.tool("apply_patch", path=path, new_text="x\n")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("path", ["routes/$id/edit.tsx", "$schema.json", "app/[slug]/a b.tsx", "notes~"])
def test_an_odd_name_can_be_made(project, path):
    project.tool("apply_patch", path=path, new_text="x\n")
    assert project.files() == {path: b"x\n"}


def test_other_tools_names_for_the_parameters_work(project):
    project.write({"f": "a\n"})
    project.tool("apply_patch", file_path="f", old_string="a", new_string="b")
    assert project.files() == {"f": b"b\n"}


@pytest.mark.parametrize("tool", [REPLACING_TOOL, ENVELOPE_TOOL])
def test_the_schema_is_small(tool):
    assert len(json.dumps(tool.schema("apply_patch"))) < 1350


@pytest.mark.parametrize(
    "remark", ["The original list is unchanged", "Other users stay the same", "Existing rows here"]
)
def test_a_comment_on_what_a_test_checks_is_written(project, remark):
    project.write({"a.py": "assert total == 1\n"})
    new = f"assert total == 2\n# {remark}\nassert items == before\n"
    project.tool("apply_patch", path="a.py", old_text="assert total == 1\n", new_text=new)
    assert project.files() == {"a.py": new.encode()}


@pytest.mark.parametrize("remark", ["rest unchanged", "other cases stay the same", "existing code here", "..."])
def test_a_remark_about_the_code_is_refused_even_if_no_line_is_lost(project, remark):
    project.write({"a.py": "a = 1\n"})
    assert "real code" in project.tool("apply_patch", path="a.py", old_text="a = 1", new_text=f"a = 2\n# {remark}")


def test_an_example_in_a_manual_may_leave_code_out(project):
    project.write({"README.md": "run(1)\n"})
    project.tool("apply_patch", path="README.md", old_text="run(1)", new_text="run(2)\n// ...")
    assert project.files() == {"README.md": b"run(2)\n// ...\n"}


def test_a_remark_cannot_replace_a_manuals_text(project):
    project.write({"README.md": "One.\nTwo.\n"})
    result = project.tool(
        "apply_patch", path="README.md", old_text="One.\nTwo.", new_text="1.\n<!-- rest unchanged -->"
    )
    assert "real code" in result


def test_a_placeholder_never_becomes_a_files_name(project):
    project.tool("apply_patch", path="REDACTED_" + "a1" * 6 + ".json", new_text="{}")
    assert project.files() == {}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", "el, $el, el$, `${el}`", "node, $el, el$, `${node}`"),
        ("a.sh", "el=1; echo $el", "node=1; echo $node"),
        ("a.css", ".el, .el-wide {}", ".node, .el-wide {}"),
        ("a.py", "el-1", "node-1"),
    ],
)
def test_a_whole_word_is_a_whole_name_in_the_files_language(project, path, before, after):
    project.write({path: before})
    project.tool("apply_patch", glob="a.*", old_text="el", new_text="node", whole_word=True)
    assert project.files() == {path: after.encode()}


def test_a_name_with_decomposed_accents_is_reached_as_it_is_typed(project):
    project.write({decomposed("été/café.txt"): "1\n"})
    project.tool("apply_patch", path="été/café.txt", old_text="1", new_text="2")
    assert project.files() == {decomposed("été/café.txt"): b"2\n"}


def test_a_link_with_decomposed_accents_is_judged_by_its_target(project):
    project.write({".env": "A=1\n"})
    (project.root / decomposed("café")).symlink_to(".env")
    assert "is hidden" in project.tool("read_file", path="café")
