import pytest

TWINS = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"
NEC = b"# " + "名前を受け取って挨拶を返します".encode("cp932") + b" \x87\x90 x = 1\n"  # cp932 spells this sign two ways


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nd\ne", b"a\r\nb\nd\r\ne\r\n"),
        (b"a\nb", "b\n", "b\nc\n", b"a\nb\nc"),
        (b"a\nb\nc\n", "b\n", "", b"a\nc\n"),
        (b"\xfe\xff" + "a\n".encode("utf-16-be"), "a", "é", b"\xfe\xff" + "é\n".encode("utf-16-be")),
        (NEC, "x = 1", "x = 2", NEC.replace(b"= 1", b"= 2")),
        (b"if a:\n        b()\n", "    b()", "    c()\n    d()", b"if a:\n        c()\n        d()\n"),
        (b"a:\n  b\n  c\n", "      b\n      c", "      b\n        x\n      c", b"a:\n  b\n    x\n  c\n"),
        (b"    a\n        b\n", "\ta\n\t\tb", "\ta\n\t\tc", b"    a\n        c\n"),
        ("say(“hi”) — x\n".encode(), '"hi"', '"ho"', "say(“ho”) — x\n".encode()),
        (b"", "", "x\n", b"x\n"),
        (b"        a()\n        b()\n", "    a()\n", "", b"        b()\n"),
        (b"        a()\n        b()\n", "a()\n", "", b"        b()\n"),
        (b"        a()\n", "    a()\n", "    a()\n    c()\n", b"        a()\n        c()\n"),
        ("say it’s  \n".encode(), "it's", "it is", b"say it is  \n"),
        (b"x = 1\n", "x = 1", "# Wait for the other workers...\nx = 2", b"# Wait for the other workers...\nx = 2\n"),
    ],
)
def test_a_replacement_forgives_form(project, before, old, new, after):
    project.write({"f": before})
    result = project.tool("apply_patch", path="f", old_text=old, new_text=new)
    assert project.files() == {"f": after}, result


@pytest.mark.parametrize(
    ("before", "patch", "after"),
    [
        (TWINS, "*** Update File: f\n@@\n+end\n*** End of File", TWINS + "end\n"),
        ("x\ny\nx\n", "*** Update File: f\n-x\n+z\n*** End of File", "x\ny\nz\n"),
        (
            "class A\n f\n  1\nclass B\n f\n  1\n",
            "*** Update File: f\n@@ class B\n@@ f\n-  1\n+  2",
            "class A\n f\n  1\nclass B\n f\n  2\n",
        ),
        (
            TWINS.replace("1", "1 ", 1),
            "*** Update File: f\n@@ def a():\n-    return 1\n+    pass",
            TWINS.replace("return 1", "pass", 1),
        ),
        ("f\n  x\n  x\n", "*** Update File: f\n@@ f\n-  x\n+  1\n@@ f\n-  x\n+  2", "f\n  1\n  2\n"),
        ("f\n x\n x\n x\n", "*** Update File: f" + "\n@@ f\n- x\n+ y" * 3, "f\n y\n y\n y\n"),
        ("x\nfoo \ny\nfoo\n", "--- f\n+++ b/f\n@@ -2 +2 @@\n-foo\n+bar", "x\nbar\ny\nfoo\n"),
        ("x\n" + "\n" * 20 + "x\n", "--- f\n+++ f.new\n@@ -21 +21 @@\n-x\n+y", "x\n" + "\n" * 20 + "y\n"),
        ("\ufeffa\r\nb\r\n", "*** Delete File: f\n*** Add File: f\n+a\n+c", "\ufeffa\r\nc\r\n"),
        ("x\n", "--- /dev/null\n+++ b/g\n@@ -0,0 +1 @@\n+y\n--- a/f\n+++ /dev/null\n--- a/g\n+++ b/f\n", "y\n"),
        ("a\nb\nc\n", "--- f\n+++ f\n@@\n-c\n+3\n@@\n-a\n+1\n", "1\nb\n3\n"),
        ("a\n", "--- a/f\r\n+++ b/f\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n", "b\n"),
        ("a\n", "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n", "a"),
        ("a", "--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+b\n", "a\nb"),
        ("```\nx\n```\n", "Here:\n```diff\n--- f\n+++ f\n@@\n ```\n-x\n+y\n ```\n```\nDone.", "```\ny\n```\n"),
    ],
)
def test_a_patch_lands_in_its_place(project, before, patch, after):
    project.write({"f": before})
    result = project.tool("apply_patch", patch=patch)
    assert project.files() == {"f": after.encode()}, result


@pytest.mark.parametrize(
    ("before", "arguments", "hint"),
    [
        (TWINS, {"patch": "--- f\n+++ f\n@@ -5 +5 @@\n-    return 1\n+    return 2\n"}, "lines 2, 6"),
        (TWINS, {"patch": "*** Update File: f\n@@ def\n-    return 1\n+    return 2\n"}, "lines 2, 6"),
        (TWINS, {"patch": "*** Update File: f\n@@ def c():\n+    x\n"}, "anchor"),
        (TWINS, {"patch": "--- f\n+++ f\n@@\n+x\n"}, "no context"),
        (TWINS, {"patch": "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-def a():\n"}, "holds more"),
        (TWINS, {"old_text": "def a():\nreturn 1", "new_text": "x"}, "spacing"),
        (TWINS, {"old_text": "def  b():", "new_text": "x"}, "5\tdef b():"),
        (TWINS, {"old_text": "def a():\n    return 1", "new_text": "def a():\n    ...  # rest unchanged"}, "real code"),
        (TWINS, {"patch": "*** Delete File: f\n*** Add File: f\n+def a():\n+    # ... rest unchanged"}, "real code"),
        (TWINS, {"patch": "--- f\n+++ g\n@@\n-def a():\n+def c():"}, "two files"),
        ("a\nx\nb\nc\nx\n", {"patch": "--- f\n+++ f\n@@ -4 +4 @@\n-b\n@@ -2 +2 @@\n-x\n"}, "lines 2, 5"),
        (TWINS, {"old_text": "def a", "new_text": "def a"}, "changes nothing"),
        (
            TWINS,
            {"old_text": "def a():\n    return 1", "new_text": "def a():\n    // ... existing code ..."},
            "real code",
        ),
        ("Größe für das Café\n".encode("cp1252"), {"old_text": "das", "new_text": "日本"}, "encoding"),
        (bytes(range(256)), {"old_text": "abc", "new_text": "x"}, "binary"),
    ],
)
def test_a_doubtful_patch_is_refused_with_a_way_forward(project, before, arguments, hint):
    project.write({"f": before})
    files = project.files()
    result = project.tool("apply_patch", path="f", **arguments)
    assert result.startswith("Error:")
    assert hint in result
    assert project.files() == files


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.py", "if a:\n    b\n", "if a:\nb\n"),
        ("a.json", '{"a": 1}', '{"a": 1,}'),
        ("a.yaml", "a: [1]", "a: [1"),
        ("a.php", "<?php f(1);", "<?php f(1;"),
        ("a.xml", "<a></a>", "<a></b>"),
        ("a.toml", "a = 1", "a = "),
        ("a.c", "int f() { return 1; }", "int f() { return 1 }"),
        ("a.go", "package a\nfunc f() {}\n", "package a\nfunc f() {\n"),
        ("a.ts", "let a: number = f(1);", "let a: number = f(1;"),
        ("a.rs", "fn f() { g(1); }", "fn f() { g(1; }"),
    ],
)
@pytest.mark.parametrize("padding", [0, 120_000])
def test_only_breaking_the_syntax_is_flagged(project, name, good, bad, padding):
    project.write({name: good + "\n" * padding})
    assert "Warning" not in project.tool("apply_patch", path=name, old_text=good, new_text=f"\n{good}")
    assert "does not parse" in project.tool("apply_patch", path=name, old_text=good, new_text=bad)
    assert "Warning" not in project.tool("apply_patch", path=name, old_text=bad, new_text=f"\n{bad}")


def test_a_break_deep_in_a_long_file_is_flagged(project):
    project.write({"a.py": "".join(f"def f{n}():\n    return {n}\n" for n in range(6000))})
    assert "line 6002" in project.tool("apply_patch", path="a.py", old_text="return 3000\n", new_text="return (\n")


def test_a_diff_sets_the_executable_bit(project):
    project.write({"f": "x\n"})
    project.tool("apply_patch", patch="diff --git a/f b/f\nold mode 100644\nnew mode 100755\n")
    assert (project.root / "f").stat().st_mode & 0o100
