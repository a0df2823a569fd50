"""`--diff` against the real `git apply`."""

import pytest

from copilot.context.prompt import Prompt
from copilot.turn import TurnOptions
from tests.editing import Editing, envelope, replace

TEXT = "a é\r\nb\r\nc\r\n"


def diff_for(root, *patches):
    user = Editing(root)
    user.model.replies = [patches]
    *_, done = user.conversation.send(Prompt("go"), TurnOptions(in_memory=True))
    return done.diff


def commit(project, files, *options):
    project.git("init", "-q", *options)
    project.write(files)
    project.git("add", "-A")
    project.git("commit", "-qm", "start")


@pytest.mark.parametrize(
    ("attributes", "text", "encoding"),
    [
        ("text working-tree-encoding=UTF-16LE-BOM eol=crlf", "\ufeff" + TEXT, "utf-16-le"),
        ("working-tree-encoding=UTF-16", TEXT, "utf-16"),
        ("working-tree-encoding=ISO-8859-1", "Größe für das Café\nb\n", "latin-1"),
        ("text eol=crlf", TEXT, "utf-8"),
        ("text eol=lf", TEXT, "utf-8"),
        ("text=auto", TEXT, "utf-8"),
        ("text=auto eol=crlf", "a\nb\r\nc\r\n", "utf-8"),
        ("-text", TEXT, "utf-8"),
        ("binary", TEXT, "utf-8-sig"),
        ("", TEXT, "utf-16"),
        ("", TEXT * 200 + "z", "utf-32"),
        ("", "a\rb\rc", "utf-8"),
    ],
)
@pytest.mark.parametrize("autocrlf", ["false", "true", "input"])
def test_git_applies_an_edit(project, attributes, text, encoding, autocrlf):
    commit(project, {".gitattributes": f"f {attributes}\n", "sub/f": text.encode(encoding)})
    project.git("config", "core.autocrlf", autocrlf)
    project.git("apply", stdin=diff_for(project.root / "sub", replace("f", "b", "B") | {"replace_all": True}))
    written = project.files()["sub/f"].decode(encoding)
    if "\n" in text.replace("\r\n", ""):  # git itself may give a bare LF the ending that it is told to
        written, text = written.replace("\r\n", "\n"), text.replace("\r\n", "\n")
    assert written == text.replace("b", "B")


def test_a_patch_for_a_crlf_checkout_applies_to_the_index_too(project):
    commit(project, {".gitattributes": "f text eol=crlf\n", "f": TEXT})
    project.git("apply", "--index", stdin=diff_for(project.root, replace("f", "b", "B")))
    assert project.files()["f"] == TEXT.replace("b", "B").encode()


def test_git_applies_an_edit_beside_an_expanded_ident(project):
    commit(project, {".gitattributes": "f ident\n", "f": "$Id: 0123 $\nold\n"})
    project.git("apply", stdin=diff_for(project.root, replace("f", "old", "new")))
    assert project.files()["f"].endswith(b"$\nnew\n")


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_git_moves_and_deletes_binary_files(project, hashing):
    commit(project, {"a": bytes(range(256)), "b": b"\0\1"}, f"--object-format={hashing}")
    patch = diff_for(project.root, envelope("*** Update File: a", "*** Move to: c d", "*** Delete File: b"))
    project.git("apply", stdin=patch)
    assert project.files() == {"c d": bytes(range(256))}
    assert b"\0" not in patch


def test_new_and_moved_files_get_their_working_tree_encoding(project):
    commit(project, {".gitattributes": "*.ps1 working-tree-encoding=UTF-16LE-BOM\n", "a.ps1": "ab\n".encode("utf-16")})
    patch = envelope("*** Update File: a.ps1", "*** Move to: b.ps1", "*** Add File: c.ps1", "+abc")
    project.git("apply", stdin=diff_for(project.root, patch))
    assert [project.files()[name].decode("utf-16") for name in ("b.ps1", "c.ps1")] == ["ab\n", "abc\n"]


def test_no_filter_of_the_repository_runs(project):
    commit(project, {".gitattributes": "f filter=x\n", "f": "a\n"})
    project.git("config", "filter.x.clean", "touch ran; cat")
    diff_for(project.root, replace("f", "a", "b"))
    assert "ran" not in project.files()
