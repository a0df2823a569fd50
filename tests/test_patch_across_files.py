import os

import pytest

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.tools.apply_patch import REPLACING_TOOL
from copilot.tools.tool import Context
from copilot.workspace.disk import MAX_FILE_BYTES
from copilot.workspace.files import Workspace

RENAME = {"old_text": "load", "new_text": "fetch", "whole_word": True}


def test_a_rename_reaches_every_visible_text_file_that_fits(project):
    spared = {".env": b"load\n", "a.md": b"load\n", "image.py": b"\0load", "out/b.py": b"load\n", ".gitignore": b"out/"}
    project.write(spared | {"a.py": "load(load)\r\n", "lib/b.py": "load\n".encode("utf-16")})
    project.tool("apply_patch", glob="*.py,.env", **RENAME)
    assert project.files() == spared | {"a.py": b"fetch(fetch)\r\n", "lib/b.py": "fetch\n".encode("utf-16")}


def test_the_result_counts_by_file(project):
    project.write({"a.py": "load(load)\n", "b.py": "load\n", "c.py": "reload\n"})
    assert project.tool("apply_patch", glob="*.py", **RENAME) == "Replaced 3 places in 2 files.\na.py: 2\nb.py: 1"


@pytest.mark.parametrize("longer", ["reload", "load_all", "load2", "éload", "load\u0301", "load値"])
def test_whole_word_spares_longer_names(project, longer):
    project.write({"f": f"{longer} x.load()\n"})
    project.tool("apply_patch", path="f", **RENAME)
    assert project.files()["f"].decode() == f"{longer} x.fetch()\n"


def test_whole_word_says_when_it_spared_all(project):
    project.write({"f": "reload\n"})
    assert "longer names" in project.tool("apply_patch", path="f", **RENAME)


def test_a_path_beside_a_glob_is_the_folder_to_look_in(project):
    project.write({"a.py": "load\n", "lib/b.py": "load\n"})
    project.tool("apply_patch", glob="*.py", path="lib", **RENAME)
    assert project.files() == {"a.py": b"load\n", "lib/b.py": b"fetch\n"}


def test_a_file_is_edited_once_however_many_links_lead_to_it(project):
    project.write({"a.py": "load\n"})
    (project.root / "b.py").symlink_to("a.py")
    project.tool("apply_patch", glob="*.py", old_text="load", new_text="reload")
    assert project.files()["a.py"] == b"reload\n"


def test_one_file_that_cannot_be_changed_stops_all(project):
    project.write({"a.py": "load\n", "b.py": "load\n"})
    (project.root / "b.py").chmod(0o444)
    workspace = Workspace(project.root)
    with pytest.raises(Refusal, match=r"b\.py: it is read-only"):
        REPLACING_TOOL.call(Context(workspace, CancelToken()), {"glob": "*.py", **RENAME})
    assert workspace.staged == {}


def test_a_dependency_is_never_changed(project):
    project.write({".gitignore": "node_modules/\n", "node_modules/p/a.js": "load\n"})
    assert project.tool("apply_patch", glob="node_modules/p/*.js", **RENAME).startswith("Error:")


def test_a_file_that_could_not_be_searched_is_named(project):
    project.write({"a.py": "load\n", "huge.py": ""})
    os.truncate(project.root / "huge.py", MAX_FILE_BYTES + 1)
    assert "unreadable: huge.py" in project.tool("apply_patch", glob="*.py", **RENAME)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ({"glob": "*.rs"}, "fits no visible file"),
        ({"old_text": "save"}, "not found as a whole word in the 1 file"),
        ({"old_text": ""}, "needs an old_text"),
        ({"path": "a.py"}, "must be a folder"),
        ({"replace_all": False}, "lines 1, 2"),
    ],
)
def test_a_rename_that_cannot_be_made_says_why(project, arguments, hint):
    project.write({"a.py": "load\nload\n"})
    assert hint in project.tool("apply_patch", **{"glob": "*.py", **RENAME, **arguments})


def test_a_long_result_keeps_to_its_budget(project):
    project.write({f"file{n}.txt": "load\n" for n in range(200)})
    result = REPLACING_TOOL.call(Context(Workspace(project.root), CancelToken(), 500), {"glob": "*", **RENAME})
    assert len(result.content) <= 500
    assert result.content.endswith("more lines left out]")
