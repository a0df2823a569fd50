"""read_file, list_dir and grep."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from copilot.workspace.search import ripgrep
from copilot.workspace.search.pattern import Pattern


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [
        ("a.py", "class Outer:\n  async def wanted(self):", ""),
        ("a.js", "export const wanted = async () => {", "}"),
        ("a.ts", "class Outer { private wanted(a: number): void {", "}}"),
        ("a.go", "package a\nfunc (s *S) wanted() {", "}"),
        ("a.rs", "impl Outer { pub fn wanted(&self) {", "}}"),
        ("A.java", "class Outer { @Override\n void wanted() {", "}}"),
        ("a.c", "static char *\nwanted(void) {", "}"),
        ("a.cpp", "namespace n { int Outer::wanted() const {", "}}"),
    ],
)
def test_grep_names_the_enclosing_definition(project, name, opening, closing):
    project.write({name: f"{opening}\n    other();\n    needle();\n{closing}\n"})
    heading = project.tool("grep", pattern="needle").split("\n")[1]
    assert heading.startswith("  in ")
    assert "wanted" in heading


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("© 2020", "cp1252"), ("naïve", "latin-1"), ("'5 €'", "cp1252"), ("Привет, мир", "cp1251"),
     ("名前を受け取って", "cp932"),
     ("你好世界", "gbk"), ("Příliš žluťoučký kůň", "cp1250")],
)  # fmt: skip
def test_one_legacy_line_among_much_code_reads_right(project, line, encoding):
    project.write({"a.py": ("def handle(request):\n    return the_response\n" * 200 + f"# {line}\n").encode(encoding)})
    assert project.tool("read_file", path="a.py").endswith(f"# {line}")
    assert "401" in project.tool("grep", pattern=line)


def test_paging_reaches_every_line_once(project):
    lines = [f"line {n} " + "é" * (n % 90) for n in range(1, 5001)]
    project.write({"long.txt": "\r\n".join(lines)})
    seen = []
    while len(seen) < len(lines):
        page = project.tool("read_file", path="long.txt", start_line=len(seen) + 1)
        assert len(page) <= 40_000
        seen += [line.partition("\t")[2] for line in page.split("\n") if "\t" in line]
    assert seen == lines


def test_huge_and_endless_things_get_short_answers(project):
    project.write({"one-line.txt": "x" * 10_000_000 + "needle", "huge.log": "needle\n"})
    os.truncate(project.root / "huge.log", 5 << 30)
    (project.root / "ring").symlink_to("ring")
    assert "limit is 64 MB" in project.tool("read_file", path="huge.log")
    assert project.tool("read_file", path="ring").startswith("Error:")
    found = project.tool("grep", pattern="needle")
    assert "xneedle" in found
    assert "too large or unreadable to search: huge.log" in found
    assert len(found) < 500


def test_list_dir_counts_what_it_leaves_out(project):
    project.write({f"data/{n:05}.txt": "" for n in range(3000)} | {"src/a.py": "", ".env": ""})
    tree = project.tool("list_dir")
    assert f"(+{3000 - tree.count('.txt'):,} more)" in tree
    assert "src/: a.py" in tree
    assert "1 hidden" in tree


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.{c,h}", ["a.c", "src/b.h"]),
        ("src/**", ["src/b.h", "src/c.py"]),
        ("!*.py", ["a.c", "src/b.h"]),
        ("**/*.py", ["src/c.py"]),
    ],
)
def test_globs(project, glob, expected):
    project.write(dict.fromkeys(["a.c", "src/b.h", "src/c.py"], "x\n"))
    assert project.tool("grep", pattern="x", glob=glob).split("\n")[::2] == expected


@pytest.mark.parametrize(
    "pattern", ["needle", "NEEDLE|nope", "needle$", "^the", "Größe", "Gr..e", r"\bneedle\b", "needle(", r"e\s+n"]
)
def test_rg_changes_no_result(project, monkeypatch, pattern):
    if not shutil.which("rg"):
        pytest.skip("rg is not installed")
    text = "Die Größe für das Café\nthe needle\nthe needle(x)\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        project.write(
            {
                f"-{encoding}{n}": text.replace("\n", ending).encode(encoding)
                for n, ending in enumerate(["\n", "\r\n", "\r"])
            }
        )
    project.write(
        {"none": "nothing\n", ".env": text, "sub/a.pem": text, "sub/dir/.b": text, "binary": b"needle\0\1\2\0\0"}
    )
    alone = project.tool("grep", pattern=pattern, ignore_case=True)
    monkeypatch.setattr(ripgrep, "_UNAIDED_FILES", 0)
    assert project.tool("grep", pattern=pattern, ignore_case=True) == alone
    assert alone.count("\n-") == 11


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_searched_even_without_a_mark(project, encoding):
    project.write({"wide": "some words\nand the needle\n".encode(encoding)})
    assert project.tool("grep", pattern="needle") == "wide\n2: and the needle"


ATOMS = [
    "a",
    "é",
    ".",
    "^",
    "$",
    r"\b",
    r"\W",
    r"\S",
    r"\pL",
    r"\xe9",
    "[^a]",
    "[aé]",
    "[[:^alpha:]]",
    "*",
    "+",
    "|",
    " ",
]


@given(st.lists(st.sampled_from(ATOMS), min_size=1, max_size=5).map("".join), st.text("aé €\n", max_size=8))
def test_the_loose_pattern_rules_out_no_match(source, text):
    pattern = Pattern(source)
    if pattern.regex.search(text.encode()):
        assert all(pattern.loose.search(text.replace("\n", "\r\n").encode(codec)) for codec in ("utf-8", "cp1252"))


def test_no_hits_offers_near_names(project):
    project.write({"a.py": "def load_config(): pass\n"})
    assert "load_config (a.py)" in project.tool("grep", pattern="def loadConfiguration")
