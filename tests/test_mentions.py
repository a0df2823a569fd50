"""`@path` in a message."""

import os

import pytest

from copilot.context.prompt import Prompt
from copilot.frontends.terminal.completion import PathIndex
from copilot.frontends.terminal.draft import Entry
from copilot.frontends.terminal.mentions import with_mentions
from tests.editing import Editing


@pytest.fixture
def attach(project):
    project.write({"src/cart.py": "one\ntwo\nthree\n", "a name.txt": "spaced\n", ".env": "KEY=canary\n"})

    def attach(text):
        conversation = Editing(project.root).conversation
        return with_mentions(Prompt(text), Entry(text, text), conversation, PathIndex(conversation.workspace))

    return attach


@pytest.mark.parametrize(
    "text",
    [
        "@src/cart.py",
        "(see @src/cart.py).",
        "is it @src/cart.py?",
        "`@src/cart.py`",
        "@src/cart.py's loop",
        "@src/cart.py...",
        "请看@src/cart.py，然后",
        "「@src/cart.py」を",
        "@src/cart.py的内容",
        "«@src/cart.py»",
        "@src/cart.py؟",
        "@nobody,@src/cart.py and @src/cart.py",
    ],
)
def test_a_path_is_found_next_to_punctuation(attach, text):
    assert attach(text).notes == ["Attached src/cart.py"]


@pytest.mark.parametrize(
    "text", ["@property", "me@src/cart.py", "@/lib", "@types/node", "a @ b", "@.", "@" + "x" * 999, "@a\0b", "@src/été"]
)
def test_any_other_word_is_text(attach, text):
    assert attach(text) == (Prompt(text), [])


def test_a_quoted_name(attach):
    assert "spaced" in attach('see @"a name.txt"').prompt.attached[0]


def test_a_folder_is_listed(attach):
    assert "cart.py" in attach("see @src/").prompt.attached[0]


@pytest.mark.parametrize(("lines", "text"), [("2", "two"), ("2-3", "two\nthree"), ("3-99", "three")])
def test_a_range_of_lines(attach, lines, text):
    assert attach(f"@src/cart.py:{lines}.").prompt.attached[0].endswith(f">\n{text}\n</file>")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_range_of_a_file_as_others_save_it(project, attach, encoding, ending):
    project.write({"a.txt": ending.join(["un", "le café est très chaud", "trois"]).encode(encoding)})
    assert attach("@a.txt:2").prompt.attached[0].splitlines()[1:-1] == ["le café est très chaud"]


@pytest.mark.parametrize("text", ["@src/crat.py", "@cart.py", "@lib/cart.py:1-2"])
def test_a_near_miss_is_pointed_out(attach, text):
    prompt, (note,) = attach(text)
    assert note.endswith("Did you mean @src/cart.py?")
    assert prompt == Prompt(text)


@pytest.mark.parametrize("name", ["blob", "fifo", "huge", "link", "../outside", ".env", ".env:1", "src/cart.py:9"])
def test_what_cannot_be_attached_is_left_off_with_a_note(project, attach, name):
    project.write({"blob": bytes(100), "huge": "word " * 200_000, "../outside": "private"})
    os.mkfifo(project.root / "fifo")
    (project.root / "link").symlink_to(".env")
    prompt, (note,) = attach(f"@{name}")
    assert note.startswith("Sent without")
    assert prompt == Prompt(f"@{name}")
