"""The quick way to read a command line agrees with typer's."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot import cli
from copilot.frontends import quick_start
from copilot.frontends.options import OF_ASK, Options

NAMES = [name for field in OF_ASK for name in Options.__annotations__[field].__metadata__[0].names]
WORDS = ["", "0", "7", "0.5", "two words", "é", "-", "--", "-x", "--json=1", "-nq", "--help"]


def comparable(options, words):
    return [list(map(Path, value)) if isinstance(value, list) else value for value in options], words


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(WORDS[:6]) | st.sampled_from(WORDS)), max_size=4))
def test_whatever_is_read_quickly_is_read_as_typer_would(pairs):
    arguments = [word for pair in pairs for word in pair]
    if quick := quick_start.parse(arguments, OF_ASK):
        slow = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("copilot.frontends.script.ask.ask", lambda *given: slow.extend(given))
            cli.dispatch(["ask", *arguments])
        assert comparable(*quick) == comparable(*slow)


def test_a_usual_command_line_is_read_quickly():
    options, words = quick_start.parse(["-f", "a", "why", "--max-steps", "3", "-f", "b", "-y"], OF_ASK)
    assert (options, words) == (Options(files=[Path("a"), Path("b")], max_steps=3, yes=True), ["why"])


def test_options_may_come_before_the_commands_name(project):
    assert project.run(*project.serve().flags(), "--max-steps=2", "ask", "-nq", "go").out == "done\n"
