"""read_file and list_dir."""

import json
import os

import pytest

from copilot.cancel import CancelToken
from copilot.text import weight_of
from copilot.tools import toolbox
from copilot.tools.tool import Context
from copilot.workspace.files import Workspace
from copilot.workspace.tree import tree

CART = "class Cart:\n    @cached\n    def total(self):\n        return 1\n\n    def empty(self):\n        return 2\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def call(workspace, name, arguments, **context):
    return toolbox(envelope=False)[name].call(Context(workspace, CancelToken(), **context), arguments)


def numbers_in(result):
    return [int(line.partition("\t")[0]) for line in result.split("\n") if "\t" in line]


def test_the_three_schemas_fit_their_share_of_the_first_request():
    tools = toolbox(envelope=False)
    assert len(json.dumps([tools[name].schema(name) for name in ("read_file", "list_dir", "grep")])) <= 2450


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"symbol": "Cart.total"}, [2, 3, 4]),
        ({"symbol": "Cart::empty"}, [6, 7]),
        ({"symbol": "def empty()"}, [6, 7]),
        ({"offset": 3, "limit": 2}, [3, 4]),
        ({"limit": 1}, [1]),
        ({"start_line": -2}, [6, 7]),
        ({"start_line": 6, "end_line": -1}, [6, 7]),
    ],
)
def test_choosing_lines(project, arguments, expected):
    project.write({"cart.py": CART})
    assert numbers_in(project.tool("read_file", path="cart.py", **arguments)) == expected


def test_a_name_that_is_defined_twice_gives_both(project):
    project.write({"a.py": "class A:\n    def run(self): ...\nclass B:\n    def run(self): ...\n"})
    assert numbers_in(project.tool("read_file", path="a.py", symbol="run")) == [2, 4]


@pytest.mark.parametrize(
    ("symbol", "hint"), [("totl", "Cart.total"), ("Basket.total", "Cart.total"), ("cached", "line 2"), ("zzz", "Cart")]
)
def test_a_wrong_symbol_names_the_nearest(project, symbol, hint):
    project.write({"cart.py": CART})
    assert hint in project.tool("read_file", path="cart.py", symbol=symbol).partition(f"{symbol}. ")[2]


def test_an_end_past_the_file_is_named(project):
    project.write({"cart.py": CART})
    assert "ends at line 7" in project.tool("read_file", path="cart.py", end_line=90)


def test_paging_reaches_every_line_once(project):
    lines = [f"line {n} " + "é" * (n % 90) for n in range(1, 5001)]
    project.write({"long.txt": "\r\n".join(lines)})
    seen = []
    while len(seen) < len(lines):
        page = project.tool("read_file", path="long.txt", start_line=len(seen) + 1)
        seen += [line.partition("\t")[2] for line in page.split("\n") if "\t" in line]
    assert seen == lines


def test_a_long_file_opens_with_an_outline(project):
    project.write({"big.py": "".join(f"def step_{n}():\n" + "    pass\n" * 99 for n in range(60))})
    assert "5901: def step_59():" in project.tool("read_file", path="big.py")


@pytest.mark.parametrize("budget", [1500, 40_000])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read_file", {"path": "名前0.py"}),
        ("read_file", {"path": "名前0.py", "start_line": 2, "end_line": 2}),
        ("read_file", {"path": ".", "git": "diff"}),
        ("read_file", {"path": "名前0.py", "git": "blame"}),
        ("list_dir", {}),
        ("list_dir", {"glob": "*.py"}),
        ("grep", {"pattern": "名", "context": 99}),
        ("grep", {"pattern": "名"}),
        ("grep", {"pattern": "名", "files_only": True}),
    ],
)
def test_a_budget_is_spent_in_tokens(project, name, arguments, budget):
    project.git("init")
    text = f"def 名():\n    '{'名' * 30_000}'\n" + f"    x = '{'名前' * 150}'\n" * 100
    project.write({f"名前{n}.py": "名\n" for n in range(300)} | {"名前0.py": text})
    assert weight_of(call(Workspace(project.root), name, arguments, budget=budget).content) <= budget


@pytest.mark.parametrize(("line", "encoding"), [("Привет, мир", "cp1251"), ("名前を受け取って", "cp932")])
@pytest.mark.parametrize(("name", "arguments"), [("read_file", {"path": "a.py"}), ("grep", {"pattern": "# .+"})])
def test_a_legacy_encoding_is_read_and_named_as_a_guess(project, name, arguments, line, encoding):
    project.write({"a.py": ("def handle(request):\n    return the_response\n" * 200 + f"# {line}\n").encode(encoding)})
    result = project.tool(name, **arguments)
    assert f"# {line}" in result
    assert f"read as {encoding}, which is a guess" in result


def test_a_file_past_the_limit_is_refused(project):
    project.write({"huge.log": ""})
    os.truncate(project.root / "huge.log", 5 << 30)
    assert "limit is 64 MB" in project.tool("read_file", path="huge.log")


def test_a_ring_of_links_is_an_error(project):
    (project.root / "ring").symlink_to("ring")
    assert project.tool("read_file", path="ring").startswith("Error:")


def test_an_editors_buffer_is_read_and_masked(project):
    project.write({"a.py": "saved\n"})
    workspace = Workspace(project.root)
    workspace.unsaved_text = lambda _: "typed = 'ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6" + "'\n"
    assert call(workspace, "read_file", {"path": "a.py"}).content.startswith("1\ttyped = 'REDACTED_")


def test_an_image_goes_to_a_model_that_sees(project):
    project.write({"logo.png": PNG})
    [image] = call(Workspace(project.root), "read_file", {"path": "logo.png"}, sees_images=True).images
    assert image.startswith("data:image/png;base64,iVBOR")


def test_an_image_is_refused_to_a_model_that_does_not(project):
    project.write({"logo.png": PNG})
    assert "cannot see images" in project.tool("read_file", path="logo.png")


def test_grep_numbers_a_notebook_as_read_file_does(project):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": ["x = 1\n", 'print("é")']}
    project.write({"a.ipynb": json.dumps({"cells": [cell], "nbformat": 4}, indent=1)})
    assert '3\tprint("é")' in project.tool("read_file", path="a.ipynb")
    assert '3: print("é")' in project.tool("grep", pattern=r'print\("é')


def test_list_dir_counts_what_it_leaves_out(project):
    project.write({f"data/{n:05}.txt": "" for n in range(3000)} | {"src/a.py": "", ".env": ""})
    listed = project.tool("list_dir")
    assert f"(+{3000 - listed.count('.txt '):,} more, mostly .txt)" in listed
    assert "1 hidden" in listed


def test_a_short_tree_spends_its_room_on_source(project):
    others = (".github/workflows", "docs/guide", "assets/icons", "examples/basic")
    project.write({f"{folder}/page_{n}.md": "" for folder in others for n in range(60)})
    project.write({"src/shop/cart.py": "", "src/shop/pay/card.py": "", "src/setup.py": ""})
    assert "src/shop/: pay/ cart.py" in tree(Workspace(project.root), "", 3, 500)


def test_a_chain_of_lone_folders_is_one_level(project):
    project.write({"src/main/java/com/shop/Cart.java": ""})
    assert "src/main/java/com/shop/: Cart.java" in project.tool("list_dir")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"glob": "*cart*"}, "src/carts/\nsrc/deep/er/cart.py"),
        ({"glob": "*.py", "path": "src/carts"}, "src/carts/a.py"),
        ({"path": "src/**/cart.py"}, "src/deep/er/cart.py"),
    ],
)
def test_a_glob_finds_names_at_any_depth(project, arguments, expected):
    project.write({"src/deep/er/cart.py": "", "src/carts/a.py": "", "cart.pem": ""})
    assert project.tool("list_dir", **arguments) == expected


@pytest.mark.parametrize("name", ["list_dir", "grep"])
@pytest.mark.parametrize("path", ["src/componets", "components"])
def test_a_wrong_folder_names_the_nearest(project, name, path):
    project.write({"src/components/a.js": "x\n"})
    assert "Did you mean src/components" in project.tool(name, path=path, **{"pattern": "x"} if name == "grep" else {})
