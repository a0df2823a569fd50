"""Asking git about one file or folder.

Git only ever gives names, ids, messages and raw blobs. The texts are masked whole, and then compared by us.
"""

import os
from collections.abc import Sequence

from copilot.cancel import CancelToken
from copilot.errors import Refusal
from copilot.workspace.disk import MAX_FILE_BYTES
from copilot.workspace.files import Workspace
from copilot.workspace.git.repository import Repository, Result, top_of

_MAX_SECONDS = 60
_BATCH_BYTES = 8 << 20


class GitFailed(Refusal):
    """Git's own message is never passed on, as it may quote any file that the repository's settings name."""


class Checkout:
    """The repository nearest to a resolved `path`. A *name* is git's path, from the top; a *path* is the model's."""

    def __init__(self, workspace: Workspace, path: str, cancel: CancelToken) -> None:
        location = workspace.root / path
        top = top_of(location)
        if top is None:
            raise Refusal(f"{path or 'the project'} is not in a git repository.")
        self.workspace, self.path, self.cancel = workspace, path, cancel
        self.name = "/".join(location.relative_to(top).parts)
        self.pathspec = ("--", self.name) if self.name else ("--",)
        self._repository = Repository(top, workspace.visibility.top)
        self._read_ahead: dict[str, bytes] = {}

    def path_of(self, name: str) -> str:
        """The model's path for a name at or below ours."""
        return _rebased(name, self.name, self.path)

    def name_of(self, path: str) -> str:
        """Git's name for a path at or below ours."""
        return _rebased(path, self.path, self.name)

    def run(self, *arguments: str) -> bytes:
        result = self._result(*arguments)
        if result.is_cut:
            raise Refusal(f"git's answer is over {MAX_FILE_BYTES >> 20} MB. Name a narrower path.")
        if result.code is None:  # it did not start or did not end, so the words are ours
            raise Refusal(f"{result.failure}.")
        if result.code:
            raise GitFailed(
                "git cannot read that: the repository is damaged or another user's, or this partial clone lacks "
                "the objects, and nothing is fetched."
            )
        return result.output

    def answer(self, *arguments: str) -> str:
        """A command's output as text, or nothing if git says no."""
        try:
            return os.fsdecode(self.run(*arguments)).removesuffix("\n")
        except GitFailed:
            return ""

    def blob(self, object_id: str) -> bytes:
        """A stored file's raw bytes."""
        if object_id in self._read_ahead:
            return self._read_ahead[object_id]
        result = self._result("cat-file", "blob", object_id)
        if result.is_cut:
            raise Refusal(f"it is over the limit of {MAX_FILE_BYTES >> 20} MB.")
        if result.failure:
            raise Refusal("this clone does not hold that version, and nothing is fetched.")
        self._read_ahead[object_id] = result.output
        return result.output

    def read_ahead(self, object_ids: Sequence[str]) -> None:
        """Get the blobs that are needed next with one process, and forget earlier ones."""
        self._read_ahead = {}
        asked = "".join(f"{object_id}\n" for object_id in object_ids).encode()
        output = self._result("cat-file", "--batch", stdin=asked, limit=_BATCH_BYTES).output if asked else b""
        at = 0
        while start := output.find(b"\n", at) + 1:
            object_id, kind, *size = output[at:start].decode().split()
            at = start + int(size[0]) + 1 if size else start  # a missing object has neither size nor content
            if kind == "blob" and at <= len(output):
                self._read_ahead[object_id] = output[start : at - 1]

    def _result(self, *arguments: str, stdin: bytes = b"", limit: int = MAX_FILE_BYTES) -> Result:
        self.cancel.raise_if_cancelled()
        return self._repository.run("--literal-pathspecs", *arguments, stdin=stdin, limit=limit, seconds=_MAX_SECONDS)


def _rebased(path: str, old_start: str, new_start: str) -> str:
    return "/".join(part for part in (new_start, path.removeprefix(old_start).lstrip("/")) if part)
