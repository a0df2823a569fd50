"""What all tools share: the checking of arguments, and globs."""

import pytest

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.tools.tool import Context, FlatTool, Parameter, Result
from copilot.workspace.files import Workspace
from copilot.workspace.globs import Glob

ECHO = FlatTool(
    "Echo.",
    {
        "path": Parameter("string", "A path.", aliases=("file_path",)),
        "count": Parameter("integer", "How many.", minimum=1, maximum=9),
        "view": Parameter("string", "Which.", choices=("diff", "log")),
        "limit": Parameter("integer", listed=False),
    },
    ("path",),
    lambda _, **values: Result(repr(values), ""),
)


def echo(project, **arguments):
    return ECHO.call(Context(Workspace(project.root), CancelToken()), arguments).content


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"file_path": "a"}, {"path": "a"}),
        ({"filePath": "a"}, {"path": "a"}),
        ({"path": "a", "count": "3"}, {"path": "a", "count": 3}),
        ({"path": "a", "count": None, "view": "", "other": None}, {"path": "a"}),
        ({"path": 7, "view": "Diff", "limit": 2.0}, {"path": "7", "view": "diff", "limit": 2}),
    ],
)
def test_harmless_slips_pass_without_remark(project, arguments, expected):
    assert echo(project, **arguments) == repr(expected)


def test_an_ignored_key_is_named(project):
    assert "Ignored: why." in echo(project, path="a", why="x")


def test_an_alias_that_contradicts_the_real_name_is_ignored(project):
    assert echo(project, file_path="b", path="a").startswith("[Ignored: file_path.")


def test_a_clamped_value_is_named(project):
    assert "count was 50, out of range; 9 was used" in echo(project, path="a", count=50)


def test_an_error_names_ignored_keys_too(project):
    with pytest.raises(Refusal, match=r"(?s)path is required.*Ignored: pth"):
        echo(project, pth="a")


def test_a_wrong_choice_lists_the_right_ones(project):
    with pytest.raises(Refusal, match="one of diff, log"):
        echo(project, path="a", view="push")


def test_an_unlisted_parameter_is_not_advertised():
    assert list(ECHO.schema("echo")["function"]["parameters"]["properties"]) == ["path", "count", "view"]


NAMES = "a.c src/b.h src/c.py src/deep/d.py app/[slug]/p.tsx app/s/p.tsx app/[id].tsx {{name}}/x.js chart.js/y.md"


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*.{c,h}", "a.c src/b.h"),
        ("*.c, *.h", "a.c src/b.h"),
        ("*.[ch]", "a.c src/b.h"),
        ("**/*.py", "src/c.py src/deep/d.py"),
        ("src/*", "src/b.h src/c.py"),
        ("src/**/*.py", "src/c.py src/deep/d.py"),
        ("deep", "src/deep/d.py"),
        ("deep/", "src/deep/d.py"),
        ("*.py,!deep", "src/c.py"),
        ("./*.?", "a.c"),
        ("app/[slug]/*.tsx", "app/[slug]/p.tsx"),
        (r"app/\[slug\]/*", "app/[slug]/p.tsx"),
        ("[id].tsx", "app/[id].tsx"),
        ("{{name}}/*", "{{name}}/x.js"),
        ("*.js", "{{name}}/x.js"),
        ("[z-a", ""),
    ],
)
def test_globs(project, glob, expected):
    project.write(dict.fromkeys(NAMES.split(), ""))
    assert sorted(Glob(glob, Workspace(project.root)).files()) == expected.split()


@pytest.mark.parametrize("glob", ["deep/*.py", "src/deep/*.py", "ROOT/src/deep/*.py"])
def test_a_glob_is_read_from_the_root_or_the_folder(project, glob):
    project.write(dict.fromkeys(NAMES.split(), ""))
    found = Glob(glob.replace("ROOT", str(project.root)), Workspace(project.root), "src").files()
    assert list(found) == ["src/deep/d.py"]


def test_a_glob_that_explodes_is_refused(project):
    with pytest.raises(Refusal, match="alternatives"):
        Glob("{a,b}" * 40, Workspace(project.root))
