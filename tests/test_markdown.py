"""Replies and diffs as lines for the terminal."""

import io
import os

import pytest

from copilot.events import Action, FileDiff, Proposal
from copilot.frontends.terminal import screen
from copilot.frontends.terminal.diff import proposal_lines
from copilot.frontends.terminal.markdown import Markdown

SOURCE = """\
# Title
Call `f(**kw)` with *args, **kwargs, a * b, __init__, t[0](x) and **Vec<String>**.

1. a list item that is long enough to be wrapped at this width, twice over
   ```py
   if a:
   \tb = "a line of code that is longer than the screen and must not be wrapped"
   ```
| name | n |
|---|--:|
| `a` | 1 |
"""


@pytest.fixture(autouse=True)
def sixty_columns(monkeypatch):
    monkeypatch.setattr(screen, "size_of", lambda _: os.terminal_size((60, 24)))


def rendered(source, piece=999):
    markdown = Markdown(screen.Screen(io.StringIO()))
    lines = [line for at in range(0, len(source), piece) for line in markdown.feed(source[at : at + piece])]
    return [line.plain for line in lines + markdown.close()]


@pytest.mark.parametrize("piece", [1, 7, 999])
def test_markdown_is_the_same_however_it_arrives(piece):
    assert rendered(SOURCE, piece) == [
        "Title",
        "Call f(**kw) with *args, **kwargs, a * b, __init__, t[0](x)",
        "and Vec<String>.",
        "",
        "1. a list item that is long enough to be wrapped at this",
        "   width, twice over",
        "",
        "if a:",
        '\tb = "a line of code that is longer than the screen and must not be wrapped"',
        "",
        "name   n",
        "────────",
        "a      1",
    ]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("See [the guide](https://example.com/a_(b)).", "See the guide (https://example.com/a_(b))."),
        ("In [`src/a.py`](src/a.py)", "In src/a.py"),
        ("handlers[name](event.data)", "handlers[name](event.data)"),
        ("`[a](b.c)`", "[a](b.c)"),
    ],
)
def test_a_link_shows_its_words_and_its_target(source, shown):
    assert rendered(source) == [shown]


@pytest.mark.parametrize("depth", [1, 4, 12])
def test_a_table_keeps_a_path_whole(depth):
    path = "folder/" * depth + "name.py"
    lines = rendered(f"| file | why |\n|---|---|\n| `{path}` | {'a reason in words ' * 6}|\n")
    assert any(path in line for line in lines)
    assert " ".join(lines).split().count("reason") == 6


def test_a_long_word_is_left_for_the_terminal_to_wrap():
    address = "https://example.com/" + "a" * 80
    assert rendered(f"See {address} now") == ["See", address, "now"]


def test_text_without_spaces_is_wrapped():
    assert [len(line) for line in rendered("字" * 40)] == [29, 11]


def diff_of(*lines):
    file = FileDiff("a.py", Action.EDIT, [f"{line}\n" for line in ("@@ -1,3 +1,3 @@", *lines)], [])
    return list(proposal_lines(Proposal([file], [])))


def marked(lines):
    return [line.plain[span.start : span.end] for line in lines for span in line.spans if "underline" in span.style]


def test_changed_words_are_marked_in_each_of_several_lines():
    lines = diff_of("-x = load(path, 1)", "-return cache[x]", "+x = read(path, 2)", "+# new", "+return store[x]")
    assert marked(lines) == ["load", "1", "cache", "read", "2", "store"]


def test_a_rewritten_line_has_no_marks():
    assert marked(diff_of("-import os", "+total = sum(prices)")) == []


def test_a_diff_ends_with_a_count_for_each_file():
    assert diff_of("-a", "+b", "+c")[-1].plain == "  a.py  +2 -1"
