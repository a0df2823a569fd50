"""Patches meet only masked text, and write only real text."""

import json
import random
import string
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.masking.masker import PLACEHOLDER
from copilot.tools.apply_patch import REPLACING_TOOL
from copilot.tools.tool import Context
from copilot.workspace.files import Workspace
from tests.conftest import Folder


def token(seed):
    return "ghp_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))


SECRET, OTHER_SECRET = token(1), token(2)


class Session:
    """One run on files that hold `secret`. In arguments and results, {} stands for its placeholder."""

    def __init__(self, root, secret=SECRET):
        line = f'token = "{secret}"'
        cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": [f"{line}\n", "a = 1"]}
        holders = {"a.py": f"{line}\r\na = 1\r\n", "n.ipynb": json.dumps({"cells": [cell]})}
        Folder(root).write(holders | {"plain.txt": "a = 1\n"})
        self.workspace = Workspace(root)
        self.placeholder = self.workspace.masker.mask(secret)

    def patch(self, **arguments):
        arguments = {
            name: value.replace("{}", self.placeholder) if isinstance(value, str) else value
            for name, value in arguments.items()
        }
        try:
            result = REPLACING_TOOL.call(Context(self.workspace, CancelToken()), arguments).content
        except Refusal as refusal:
            result = f"Error: {refusal}"
        return result.replace(self.placeholder, "{}")

    def staged(self):
        return {path: change.after.data.decode() for path, change in self.workspace.staged.items() if change.after}


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"path": "a.py", "old_text": 'token = "{}"', "new_text": 'key = "{}"'}, "a.py"),
        ({"path": "n.ipynb", "old_text": 'token = "{}"', "new_text": 'key = "{}"'}, "n.ipynb"),
        ({"glob": "*.py", "old_text": '"{}"', "new_text": "'{}'"}, "a.py"),
        ({"patch": "*** Update File: a.py\n*** Move to: b.py\n-a = 1\n+a = '{}'"}, "b.py"),
        ({"patch": "*** Delete File: a.py\n*** Add File: a.py\n+key = '{}'"}, "a.py"),
    ],
)
def test_a_placeholder_turns_back_in_the_file_that_holds_its_secret(project, arguments, path):
    session = Session(project.root)
    session.patch(**arguments)
    assert SECRET in session.staged()[path]


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "new.txt", "new_text": "{}"},
        {"path": "new.ipynb", "new_text": "# [new cell: code]\n{}"},
        {"path": "plain.txt", "old_text": "1", "new_text": "{}"},
        {"glob": "*", "old_text": "a = 1", "new_text": "a = '{}'"},
        {"patch": "*** Delete File: a.py\n*** Add File: b.py\n+{}"},
    ],
)
def test_a_placeholder_is_refused_in_any_other_file(project, arguments):
    assert Session(project.root).patch(**arguments).startswith("Error:")


def test_a_secret_that_the_user_supplied_may_go_in_any_file(project):
    session = Session(project.root)
    placeholder = session.workspace.masker.mask(OTHER_SECRET, supplied=True)
    session.patch(path="new.txt", new_text=placeholder)
    assert session.staged() == {"new.txt": OTHER_SECRET}


def test_a_secret_may_come_back_after_a_staged_patch_took_it_out(project):
    session = Session(project.root)
    session.patch(path="a.py", old_text='"{}"', new_text="None")
    session.patch(path="a.py", old_text="a = 1", new_text='a = "{}"')
    assert SECRET in session.staged()["a.py"]


def test_a_replacement_never_reaches_into_a_placeholder(project):
    session = Session(project.root)
    results = [session.patch(path="a.py", old_text=session.placeholder[n : n + 3], new_text="x") for n in (0, 5, 10)]
    assert all("is not in the file" in result for result in results)


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "b.txt", "old_text": "use Zq8xT3vLm9Rw2Kp7 now", "new_text": "use Zq8xT3vLm9Rw2Kp7 later"},
        {"patch": "*** Update File: b.txt\n-use Zq8xT3vLm9Rw2Kp7 now\n+use Zq8xT3vLm9Rw2Kp7 later"},
    ],
)
def test_a_value_read_before_it_was_known_as_a_secret_still_matches(project, arguments):
    project.write({"b.txt": "use Zq8xT3vLm9Rw2Kp7 now\n"})
    session = Session(project.root)
    assert PLACEHOLDER.search(session.workspace.masker.mask('api_key = "Zq8xT3vLm9Rw2Kp7"'))
    session.patch(**arguments)
    assert session.staged() == {"b.txt": "use Zq8xT3vLm9Rw2Kp7 later\n"}


def test_a_syntax_warning_tells_nothing_of_a_secret(tmp_path):
    results = []
    for name, secret in (("digits", "4f8a15c16b23e42d08a1547b1109c3de"), ("letters", "Zq8xT3vLm9Rw2Kp7Hs4N")):
        session = Session(tmp_path / name)
        Folder(tmp_path / name).write({"b.py": f'api_key = "{secret}"\n'})
        session.placeholder = PLACEHOLDER.search(session.workspace.read_text("b.py"))[0]
        results.append(session.patch(path="b.py", old_text="api_key", new_text="x = 0x{}\napi_key"))
    assert results[0] == results[1]


FRAGMENTS = ["{}", "{}", '"', "a", "1", "= ", "token", "\n", "SECRET", "_", "ghp_", SECRET[4:8], SECRET[-3:], "0x"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=3).map("".join)
paths = st.sampled_from(["a.py", "n.ipynb", "plain.txt", "new.py"])
targets = st.one_of(paths.map(lambda path: {"path": path}), st.just({"glob": "*"}))
replacements = st.builds(
    lambda target, old, new, everywhere: target | {"old_text": old, "new_text": new, "replace_all": everywhere},
    targets, texts, texts, st.booleans(),
)  # fmt: skip
old_lines = st.one_of(texts, st.sampled_from(['token = "{}"', "a = 1"]))
hunks = st.builds(lambda *parts: {"patch": "*** Update File: {}\n-{}\n+{}".format(*parts)}, paths, old_lines, texts)
calls = st.lists(st.one_of(replacements, hunks), min_size=1, max_size=3)


def played(secret, turn):
    with tempfile.TemporaryDirectory() as scratch:
        session = Session(Path(scratch).resolve(), secret)
        return [session.patch(**arguments) for arguments in turn], session.staged()


@settings(max_examples=150)
@given(calls)
def test_no_result_depends_on_what_the_secret_is(turn):
    assert played(SECRET, turn)[0] == played(OTHER_SECRET, turn)[0]


@settings(max_examples=150)
@given(calls)
def test_no_placeholder_is_written_and_no_secret_spreads(turn):
    _, staged = played(SECRET, turn)
    assert not PLACEHOLDER.search("\n".join(staged.values()))
    assert {path for path, text in staged.items() if SECRET in text} <= {"a.py", "n.ipynb"}
