"""The grep tool."""

import os
import shutil

import pytest
import re2
from hypothesis import assume, given
from hypothesis import strategies as st

from copilot.masking.masker import PLACEHOLDER, PLACEHOLDER_PREFIX
from copilot.workspace import disk, files
from copilot.workspace.search import oversized, ripgrep, scope
from copilot.workspace.search.pattern import Pattern
from copilot.workspace.search.prefilter import Prefilter

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
TWO = "def one():\n    a = 1\n    return a\n\ndef two():\n    b = 2\n    return b\n"


@pytest.fixture
def grep(project):
    return lambda pattern, **arguments: project.tool("grep", pattern=pattern, **arguments)


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [
        ("a.py", "class Outer:\n  async def wanted(self):", ""),
        ("a.js", "exports.wanted = function () {", "}"),
        ("a.ts", "class Outer { private wanted(a: number): void {", "}}"),
        ("a.go", "package a\nfunc (s *S) wanted() {", "}"),
        ("a.rs", "impl Outer { pub fn wanted(&self) {", "}}"),
        ("A.java", "class Outer { @Override\n void wanted() {", "}}"),
        ("a.c", "static char *\nwanted(void) {", "}"),
        ("a.cpp", "namespace n { int Outer::wanted() const {", "}}"),
    ],
)
def test_a_hit_is_under_its_definition(project, grep, name, opening, closing):
    project.write({name: f"{opening}\n    other();\n    needle();\n{closing}\n"})
    assert "wanted" in grep("needle").split("\n")[1]


def test_a_long_c_file_gives_the_same_range(project, grep):
    project.write({"a.c": "".join(f"int step{n}(void)\n{{\n\treturn {n}000;\n}}\n" for n in range(300))})
    assert grep("return 200000").split("\n")[1] == "  in int step200(void) (lines 801-804)"


def test_a_hit_on_a_definitions_own_line_gets_its_range(project, grep):
    project.write({"a.py": TWO})
    assert grep("return a|def two").split("\n")[3:] == ["  in two (lines 5-7)", "5: def two():"]


def test_a_heading_comes_before_its_context(project, grep):
    project.write({"a.py": TWO})
    assert [line.split()[0] for line in grep("return", context=2).split("\n")] == [
        *("a.py", "in", "1-", "2-", "3:", "4-"),
        *("in", "5-", "6-", "7:"),
    ]


@pytest.mark.parametrize("pattern", [r"two\(\):\n\s+b", "two():\n    b", r"two\(\):\r\n +b", r"(?s)two.*?b"])
def test_a_pattern_across_lines(project, grep, pattern):
    project.write({"a.py": TWO.replace("\n", "\r\n")})
    assert grep(pattern).endswith("5: def two():\n6:     b = 2")


@pytest.mark.parametrize("pattern", ["caf\u00e9", "cafe\u0301"])
def test_accents_match_composed_or_not(project, grep, pattern):
    project.write({"a.txt": "caf\u00e9\ncafe\u0301\ncafe\n"})
    assert grep(pattern, files_only=True).startswith("a.txt: 2\n")


def test_files_only_counts_by_file(project, grep):
    project.write({"a.py": TWO, "b.py": "return\n", "c.py": ""})
    assert grep("return", files_only=True) == "a.py: 2\nb.py: 1\n[In all, 3 hits in 2 files.]"


def test_a_cut_result_ends_with_the_totals(project, grep):
    project.write({f"{n}.txt": "x\n" * 50 for n in range(40)})
    assert grep("x").split("\n")[-1].startswith("[Cut: 200 shown, of 2,000 hits in 40 files.")


def test_totals_that_would_be_slow_are_a_lower_bound(project, grep):
    project.write({"a.txt": "x\n" * 30_000})
    assert "of at least 20,001 hits" in grep("x")


def test_all_hits_are_shown_if_they_fit(project, grep):
    project.write({"a.txt": "x\n" * 80, "b.txt": "x\n"})
    assert grep("x").count(": x") == 81


def test_each_hit_in_a_minified_line_gets_a_window(project, grep):
    project.write({"min.js": ";".join(f"{'var a=1;' * 50_000}findMe({n})" for n in range(3))})
    result = grep("findMe")
    assert [f"findMe({n})" in result for n in range(3)] == [True] * 3
    assert len(result) < 1000


@pytest.mark.parametrize(
    ("pattern", "line", "how"),
    [
        (r"load\|save", "save()", "grep's"),
        (r"load(\|save(", "save()", "split at each |"),
        (r"\(load\|save\)_user", "save_user", "basic syntax"),
        (r"\<save\>", "save()", "grep's"),
        ("save(x", "save(x)", "not a valid RE2 regex"),
        ("save(x)", "save(x)", "plain text"),
        ("items[0]", "items[0]", "plain text"),
        ("$total", "$total = 1", "plain text"),
        (r'"hi\n"', r'puts("hi\n")', "plain text"),
        (r"\bÉtat\b", "État", "ASCII"),
    ],
)
def test_a_pattern_in_another_syntax_is_found_and_explained(project, grep, pattern, line, how):
    project.write({"a.txt": f"other\n{line}\n"})
    note, *hits = grep(pattern).split("\n")
    assert hits == ["a.txt", f"2: {line}"]
    assert how in note


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"glob": "*.rs"}, "fits no visible file"),
        ({"glob": "deep/*.py"}, "**/deep/*.py fits src/deep/a.py"),
        ({"glob": "*.pdf"}, "binary"),
        ({"path": "keys"}, "holds no visible file"),
        ({"pattern": "(?<=a)b"}, "no lookaround"),
        ({"pattern": r"\r$"}, "cannot match"),
    ],
)
def test_a_search_that_could_not_match_says_why(project, arguments, reason):
    project.write({"src/deep/a.py": "ab\r\n", "a.pdf": b"\0\1ab", "keys/id_rsa": "ab"})
    result = project.tool("grep", **{"pattern": "ab"} | arguments)
    assert reason in result
    assert "No matches" not in result


def test_a_skipped_file_is_named_and_is_no_proof_of_absence(project, grep):
    project.write({"huge.log": "needle\n"})
    os.truncate(project.root / "huge.log", 5 << 30)
    result = grep("needle")
    assert "too large or unreadable to search: huge.log" in result
    assert "No matches" not in result


def test_no_hits_offers_near_names(project, grep):
    project.write({"a.py": "def load_config(): pass\n"})
    assert "load_config (a.py)" in grep("def loadConfiguration")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_wide_text_is_searched(project, grep, encoding):
    project.write({"wide": "some words\nand the needle\n".encode(encoding)})
    assert grep("needle") == "wide\n2: and the needle"


@pytest.mark.parametrize("shape", ["{}", PLACEHOLDER_PREFIX + "|{}", r"= '\w{{21}}'|{}", "{}zz"])
@pytest.mark.parametrize("files_only", [False, True])
def test_a_right_guess_at_a_secret_gets_what_a_wrong_one_does(project, grep, shape, files_only):
    project.write({"a.py": f"token = '{TOKEN}'\n"})
    right, wrong = (grep(shape.format(guess), files_only=files_only) for guess in (TOKEN[:12], "ghp_xxxxxxxx"))
    assert right == wrong


def test_a_placeholder_can_be_searched_for(project, grep):
    project.write({"a.py": f"token = '{TOKEN}'\n"})
    [placeholder] = PLACEHOLDER.findall(project.tool("read_file", path="a.py"))
    assert grep(placeholder).startswith("a.py\n1: token")


@pytest.mark.parametrize("arguments", [{"path": "node_modules/send"}, {"glob": "node_modules/send/**"}])
def test_a_dependency_is_searched_if_named(project, grep, arguments):
    project.write({".gitignore": "node_modules/\n", "node_modules/send/lib/a.js": "etag\n"})
    assert grep("etag", **arguments) == "node_modules/send/lib/a.js\n1: etag"


@pytest.mark.skipif(not shutil.which("rg"), reason="rg is not installed")
@pytest.mark.parametrize("arguments", [{}, {"glob": "*.txt"}, {"path": "sub"}, {"path": "node_modules"}])
@pytest.mark.parametrize("pattern", ["needle", "NEEDLE$|nope", "Größe", r"\bneedle(", r"e\nthe", "ö", r"x\|needle"])
def test_rg_changes_no_result(project, grep, monkeypatch, pattern, arguments):
    text = "Die Größe für das Café\nthe needle\nthe needle(x)\n" + r"\bneedle("
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"):
        for n, ending in enumerate(["\n", "\r\n", "\r"]):
            project.write({f"-{encoding}{n}.txt": text.replace("\n", ending).encode(encoding)})
    project.write({".gitignore": "node_modules/\nsub/made/\n", "binary": b"needle\0\1\2\0\0", "sub/huge.txt": ""})
    project.write(dict.fromkeys([".env", "sub/a.pem", "sub/build/.b", "sub/made/a.txt", "node_modules/a/b.js"], text))
    os.truncate(project.root / "sub/huge.txt", 1 << 30)
    monkeypatch.setattr(scope, "_UNAIDED_FILES", 0)
    monkeypatch.setattr(ripgrep, "_JUDGED_FOLDERS", 0)
    aided = grep(pattern, ignore_case=True, **arguments)
    monkeypatch.setattr(scope, "find_program", lambda *_: None)
    assert aided == grep(pattern, ignore_case=True, **arguments)
    assert "Nothing found" not in aided


@pytest.fixture
def oversized_source(project, monkeypatch):
    """A source file over the limit, in a folder that rg reaches only after its first batch."""
    if not shutil.which("rg"):
        pytest.skip("rg is not installed")
    monkeypatch.setattr(scope, "_UNAIDED_FILES", 0)
    monkeypatch.setattr(ripgrep, "_FIRST_BATCH_FOLDERS", 1)
    for module in (ripgrep, oversized):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(files, "read_regular", lambda path, _: disk.read_regular(path, 1000))
    for name, size in (("_BLOCK_BYTES", 400), ("_OVERLAP_BYTES", 400), ("_EDGE_CHARS", 100)):
        monkeypatch.setattr(oversized, name, size)
    project.write({"a.txt": "small\n", "deep/big.py": f"x = '{TOKEN}'\n" * 100 + "needle\n" + "pass\n" * 300})


@pytest.mark.usefixtures("oversized_source")
@pytest.mark.parametrize("shape", ["{}", "{}|small"])
def test_an_oversized_file_tells_nothing_of_its_secrets(grep, shape):
    assert grep(shape.format(TOKEN[9:20])) == grep(shape.format("K9zz8Zz7zZ6"))


@pytest.mark.usefixtures("oversized_source")
@pytest.mark.parametrize("beside", [{}, {"deep/a.ipynb": "{}"}, {"deep/dump.sql": "x" * 2000}])
def test_an_oversized_file_that_may_match_is_named(project, grep, beside):
    project.write(beside)
    assert "deep/big.py" in grep("needle|small")


@pytest.mark.parametrize("left_out", ["!db/*", "!*migr*", "!**/migrations/*"])
def test_to_leave_out_a_folder_leaves_out_all_in_it(project, grep, left_out):
    project.write({"a.py": "needle\n", "db/migrations/old/b.py": "needle\n"})
    assert grep("needle", glob=f"*.py,{left_out}") == "a.py\n1: needle"


def test_a_glob_is_not_matched_against_the_folders_above_the_path(project, grep):
    project.write({"tests/unit/a.py": "needle\n", "tests/unit/test_a.py": "needle\n"})
    assert grep("needle", path="tests/unit", glob="!test*") == "tests/unit/a.py\n1: needle"


@pytest.mark.parametrize("pattern", [r"lib\\react", r"end\r?\nnext"])
def test_a_miss_is_not_blamed_on_a_return_that_the_pattern_does_not_need(project, grep, pattern):
    project.write({"a.py": "text\n"})
    assert grep(pattern).startswith("No matches")


ATOMS = [
    *"axyé.^$*+?|() ",
    "(?i)",
    "(?:",
    "{2}",
    "{0,1}",
    r"\b",
    r"\W",
    r"\pL",
    r"\xe9",
    r"\n",
    "[^a]",
    r"\.",
    "ED_",
    "R",
]
PLACEHOLDER_TEXT = PLACEHOLDER_PREFIX + "a1a1a1a1a1aa"


@given(
    st.lists(st.sampled_from(ATOMS), min_size=1, max_size=6).map("".join),
    st.lists(st.sampled_from([*"axyXé .\n", PLACEHOLDER_TEXT]), max_size=8).map("".join),
)
def test_the_prefilter_rules_out_no_match_in_the_masked_text(source, masked):
    try:
        pattern = Pattern(source)
    except re2.error:
        assume(False)
    prefilter, raw = Prefilter([pattern]), masked.replace(PLACEHOLDER_TEXT, "#").replace("\n", "\r\n")
    if pattern.regex.search(masked.encode()):
        assert all(prefilter.admits(raw.encode(codec)) for codec in ("utf-8", "cp1252", "utf-16"))


def test_a_miss_of_foreign_text_names_a_file_that_may_be_misread(project, grep):
    project.write({"stray.py": "# 日本語のコメント\n".encode() + b"# \xa9\n"})
    assert "stray.py" in grep("日本語")
