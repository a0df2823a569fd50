"""Where the code in a small model's free reply goes."""

import pytest

from copilot.assist.draft import Draft
from copilot.assist.sketch import Sketch
from copilot.workspace.files import Workspace

CART = '''LIMIT = 4
RATE = 2


class Cart:
    kind = "web"

    @property
    def size(self):
        return 1

    def total(self, tax=0):
        """The sum."""
        net = self.net
        net += tax
        return net


def empty():
    return Cart()


if __name__ == "__main__":
    print(empty())
'''
TEXT = "function slug(text) {\n  return text;\n}\n\nmodule.exports = { slug };\n"
FILES = {"text.js": TEXT, "cart.py": CART}


def placed(project, *blocks, shown=CART + TEXT):
    project.write(FILES)
    draft = Draft(Workspace(project.root))
    Sketch(list(FILES), shown).fill(draft, "".join(f"So:\n```\n{block}\n```\n" for block in blocks))
    return draft.texts


@pytest.mark.parametrize(
    ("block", "old", "new"),
    [
        ("# cart.py\nRATE = 3", "RATE = 2", "RATE = 3"),
        (CART.replace("RATE = 2", "RATE = 3"), "RATE = 2", "RATE = 3"),
        ("import os\nLIMIT = os.sep", "LIMIT = 4", "import os\nLIMIT = os.sep"),
        ("return Cart(1)", "return Cart()", "return Cart(1)"),
        ('kind = "shop"', '"web"', '"shop"'),
        ("def empty():\n    return None", "return Cart()", "return None"),
        ("def size(self):\n    return 2", "return 1", "return 2"),
        ("    @cache\n    def size(self):\n        return 1", "@property", "@cache"),
        ("class Cart:\n    # ...\n    def size(self):\n        return 2", "return 1", "return 2"),
        ("def total(self, tax=0):\n    # ...\n    net = self.gross\n    # ...\n    return net", ".net", ".gross"),
        ('class Cart:\n    kind = "shop"\n    ...', '"web"', '"shop"'),
        ("def total(self, tax=5):\n    ...", "tax=0", "tax=5"),
        (
            "class Cart:\n    def clear(self):\n        pass",
            "return net\n",
            "return net\n\n    def clear(self):\n        pass\n",
        ),
        ("RATE = 2\ndef full():\n    return 9", "return Cart()\n", "return Cart()\n\n\ndef full():\n    return 9\n"),
    ],
)
def test_code_with_one_clear_place_goes_there(project, block, old, new):
    assert placed(project, block) == FILES | {"cart.py": CART.replace(old, new)}


def test_a_definition_that_is_copied_from_another_file_is_not_added(project):
    other = "def other():\n    pass\n"
    assert placed(project, f"RATE = 3\n{other}", shown=CART + other)["cart.py"] == CART.replace("2", "3")


def test_each_block_goes_to_its_own_file(project):
    added = "function trim(text) {\n  return text.trim();\n}\n"
    exports = "module.exports = { slug, trim };\n"
    assert placed(project, "LIMIT = 5", added + exports) == {
        "cart.py": CART.replace("4", "5"),
        "text.js": f"function slug(text) {{\n  return text;\n}}\n\n{added}\n{exports}",
    }


@pytest.mark.parametrize(
    "block",
    [
        "RATES = 3",
        "RATE = 3\nprint(RATE)",
        "def total(self, tax=0):\n    net = self.net + tax\n    return net",
        'class Cart:\n    colour = "red"',
        "class Box:\n    pass\nBox().open()",
    ],
)
def test_code_whose_place_is_in_doubt_is_left_out_whole(project, block):
    assert placed(project, block, "LIMIT = 5") == FILES | {"cart.py": CART.replace("4", "5")}


@pytest.mark.parametrize(
    ("unseen", "block"),
    [
        ("RATE = 2", "RATE = 3"),
        ("return Cart()", "def empty():\n    return 0"),
        ("def empty", "def empty():\n    pass"),
    ],
)
def test_lines_that_the_model_has_not_seen_are_never_replaced(project, unseen, block):
    assert placed(project, block, shown=CART.replace(unseen, "")) == FILES
