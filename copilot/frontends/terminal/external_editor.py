"""Texts edited in the user's own editor."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from copilot.cancel import CancelToken
from copilot.errors import UsageError
from copilot.frontends.terminal.display import Display


def edited(texts: Mapping[str, str], display: Display, cancel: CancelToken) -> dict[str, str]:
    """Those of `texts`, by relative path, that the user changed. Raises UsageError if the editor fails."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="copilot-") as folder:
            copies = {path: Path(folder, path) for path in texts}
            for path, copy in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(texts[path].encode(errors="surrogateescape"))
            # As with git, the variable is a piece of shell, such as `code --wait`.
            ran = display.run_program(["/bin/sh", "-c", f'{editor} "$@"', editor, *map(str, copies.values())], cancel)
            if not ran.passed:
                raise UsageError(f"The editor, {editor}, {ran.ending}, so nothing was taken from it.")
            saved = {path: copy.read_bytes().decode(errors="surrogateescape") for path, copy in copies.items()}
    except OSError as error:
        raise UsageError(f"Cannot edit a copy: {error.strerror}.") from None
    return {path: text for path, text in saved.items() if text != texts[path]}
