"""Staged changes, as the tools see them before they are written."""

from hypothesis import given
from hypothesis import strategies as st

from copilot.workspace.disk import Change, Node
from copilot.workspace.staged import Staged

PATHS = ["top", "a/one", "a/two", "a/b/deep", "ab/one"]


@given(st.lists(st.tuples(st.sampled_from(PATHS), st.sampled_from([Node(b"", 0o100644), None, "forget"]))))
def test_the_folders_follow_the_files_that_are_staged(steps):
    staged = Staged({})
    for path, after in steps:
        if after == "forget":
            staged.pop(path, None)
        else:
            staged[path] = Change(path, None, after)
    below = [path.removeprefix("a/") for path, change in staged.items() if change.after and path.startswith("a/")]
    assert set(staged.entries("a/")) == {path.removesuffix("deep") for path in below}
    assert staged.has_files_below("a") == bool(below)
