"""One version of one file: whether the model may see it, and its text."""

import os
import posixpath
import stat

from copilot.errors import Refusal
from copilot.named_tuple import NamedTuple
from copilot.workspace.git.checkout import Checkout
from copilot.workspace.git.hiding import DeletedRules, is_visible
from copilot.workspace.git.revisions import STAGED
from copilot.workspace.shown import Shown, from_bytes

SUBMODULE = 0o160000


class Version(NamedTuple):
    path: str
    mode: int
    object_id: str | None  # None: as it is in the working tree


def stored_version(checkout: Checkout, commit: str, name: str) -> Version | None:
    """What `name` is in a commit, or in the index if `commit` is STAGED."""
    if commit == STAGED:
        listing, id_field = checkout.run("ls-files", "--stage", "-z", "--", name), 1
    else:
        listing, id_field = checkout.run("ls-tree", "-z", commit, "--", name), 2
    for entry in os.fsdecode(listing).split("\0"):
        facts, _, listed = entry.partition("\t")
        if listed == name:
            if commit == STAGED and facts.split()[2] != "0":
                raise Refusal("the file is in conflict, so the index holds no one version. Try HEAD or MERGE_HEAD.")
            return Version(checkout.path_of(name), int(facts.split()[0], 8), facts.split()[id_field])
    return None


def file_at(checkout: Checkout, commit: str, revision: str) -> Version:
    """The checkout's own file in `commit`, which the model called `revision`."""
    path = checkout.path
    version = stored_version(checkout, commit, checkout.name) if checkout.name else None
    if stat.S_ISDIR(version.mode) if version else checkout.workspace.is_folder(path):
        raise Refusal(f'{path or "."} is a folder. Name a file, or use git="show" or git="diff" to see what changed.')
    if version is None:
        raise Refusal(f"{path} does not exist in {revision}. {_nearest(checkout, commit)}")
    if commit != STAGED and DeletedRules(checkout, commit).hide(path):
        raise Refusal(f"{path} is hidden: an ignore file in its folder hid it in {revision}.")
    return version


def _nearest(checkout: Checkout, commit: str) -> str:
    from difflib import get_close_matches

    workspace = checkout.workspace
    # Only names below the root can be offered, and a nested repository's top is below it.
    above = checkout.name.removesuffix(checkout.path) if checkout.name.endswith(checkout.path) else ""
    lead = checkout.path.removesuffix(checkout.name) if not above else ""
    command = ("ls-files", "-z") if commit == STAGED else ("ls-tree", "-r", "-z", "--name-only", commit)
    names = checkout.answer(*command, "--", above or ".").split("\0")
    wanted = posixpath.basename(checkout.name)
    folder = posixpath.dirname(checkout.name)
    alike = [name for name in names if posixpath.basename(name) == wanted or posixpath.dirname(name) == folder]
    paths = [lead + name.removeprefix(above) for name in alike[:2000] if name]
    visible = [path for path in paths if is_visible(workspace, path)]
    near = [path for path in visible if posixpath.basename(path) == wanted][:3]
    near = near or get_close_matches(checkout.path, visible, 3, 0.7)
    if near:
        return f"Did you mean {' or '.join(near)}?"
    return 'git="log" shows when it came.' if workspace.exists(checkout.path) else 'git="log" shows if it ever did.'


def data_of(checkout: Checkout, version: Version) -> bytes:
    if version.object_id:
        return checkout.blob(version.object_id)
    try:
        node = checkout.workspace.node(version.path)
    except OSError as error:
        raise Refusal(f"{error.strerror}.") from None
    return node.data if node else b""


def text_of(checkout: Checkout, version: Version) -> Shown:
    """Masked whole, so that no later cut can split a secret. A refusal says why there is no text."""
    if version.mode == SUBMODULE:
        return Shown(f"Submodule at {version.object_id or 'another commit; name its folder as the path'}\n")
    data = data_of(checkout, version)
    if stat.S_ISLNK(version.mode):
        target = os.fsdecode(data)
        folder = posixpath.dirname(checkout.workspace.absolute(version.path))
        is_shown = checkout.workspace.is_visible(posixpath.join(folder, target))
        return Shown(f"A link to {target if is_shown else 'a path that is hidden or outside the project'}\n")
    if shown := from_bytes(checkout.workspace.masker, version.path, data):
        return shown
    raise Refusal("it is a binary file.")
