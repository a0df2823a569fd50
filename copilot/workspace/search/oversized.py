"""A file that is too large to search, in which rg has found a pattern's literal text.

To name it as skipped would tell the model that its raw bytes hold that text, which may be a guess at a secret.
"""

import os

from copilot.encoding import detect
from copilot.workspace.disk import MAX_FILE_BYTES
from copilot.workspace.files import Workspace
from copilot.workspace.search.prefilter import Prefilter

_BLOCK_BYTES = 4 << 20
_OVERLAP_BYTES = 1 << 20
_EDGE_CHARS = 20_000  # of a block, where a secret may be cut and so go unmasked. Another block has them whole.


def matches_only_in_secrets(workspace: Workspace, path: str, prefilter: Prefilter) -> bool:
    """Whether the file is over the limit, and `prefilter` rules out its masked text."""
    place = workspace.absolute(path)
    try:
        if (size := os.path.getsize(place)) <= MAX_FILE_BYTES:
            return False
        with open(place, "rb") as file:
            encoding = detect(file.read(4))
            codec = encoding.codec if encoding and encoding.mark else "utf-8"
            for start in range(0, size, _BLOCK_BYTES):
                file.seek(start)
                text = file.read(_BLOCK_BYTES + _OVERLAP_BYTES).decode(codec, "replace")
                if not prefilter.admits(text.encode()):
                    continue
                inner = slice(_EDGE_CHARS if start else 0, -_EDGE_CHARS if file.tell() < size else None)
                if prefilter.admits(workspace.masker.mask(text)[inner].encode()):
                    return False
    except OSError:
        return False
    return True
